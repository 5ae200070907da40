/** `String.prototype.normalize`, which an engine without Unicode's tables lacks. Packages call it on every file name. */

import unorm from "unorm";

// The library has installed its own, which is slow even for text that no form changes.
if (unorm.shimApplied) {
  const { normalize } = String.prototype;
  String.prototype.normalize = function (form?: string): string {
    return /^[ -~]*$/.test(String(this)) && /^NFK?[CD]$/.test(form ?? "NFC") ? String(this) : normalize.call(this, form);
  };
}
