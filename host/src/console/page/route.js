// The page's places are fragments such as `#/plugins/notes/tools`.

/** @param {string[]} parts */
export function link(...parts) {
  return `#/${parts.map((part) => encodeURIComponent(part.toWellFormed())).join("/")}`;
}

/** @param {string[]} parts */
export function go(...parts) {
  location.hash = link(...parts);
}

export function currentPath() {
  try {
    return location.hash.slice(1).split("/").filter(Boolean).map(decodeURIComponent);
  } catch {
    return [];
  }
}
