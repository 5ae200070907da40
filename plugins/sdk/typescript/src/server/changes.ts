/** Whether a call has changed anything outside its instance. One that has must not be run again from its top. */

import { Descriptor } from "wasi:filesystem/types@0.2.0";

export const changes = { areMade: false };

export function noteChange(): void {
  changes.areMade = true;
}

const { prototype } = Descriptor;
const WRITERS = [
  ...["write", "appendViaStream", "setSize", "setTimes", "setTimesAt"],
  ...["createDirectoryAt", "removeDirectoryAt", "unlinkFileAt", "renameAt", "linkAt", "symlinkAt"],
];

function watch(name: string, isChange: (args: unknown[]) => boolean): void {
  const method = Reflect.get(prototype, name);
  Reflect.set(prototype, name, function (this: unknown, ...args: unknown[]) {
    const result = method.apply(this, args);
    if (isChange(args)) noteChange();
    return result;
  });
}

for (const name of WRITERS) watch(name, () => true);
watch("openAt", ([, , how]) => Object.entries(how as object).some(([flag, isSet]) => isSet && flag !== "directory"));
