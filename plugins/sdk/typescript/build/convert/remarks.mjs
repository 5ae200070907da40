/** What the operator is told that a server loses as a component. */

/** @typedef {Exclude<import("../../src/server/snapshots.ts").Started, { lastWords: string }>} Started */

const ALWAYS = [
  "As a component it loses:",
  '  what it keeps in memory from one call to the next, unless it has `instances = "reused"`;',
  "  timers and other work in the background, which run only during a call;",
  "  questions to the client that it asks after it has written a file or sent a request that is no GET;",
  "  later changes to what it lists.",
];

const WHY_IT_STARTS_ANEW = {
  randomness: "draws random bytes, which no two instances may share",
  files: "writes to or lists one of its folders",
};

const MOST_NAMES = 8;

/** @param {string[]} names They come from the package, which may have chosen any text. */
function listed(names) {
  return names.filter((name) => /^[\w@/.-]{1,100}$/.test(name)).slice(0, MOST_NAMES).join(", ");
}

/**
 * @param {Started} started
 * @param {string[]} socketUsers
 */
export function remarksOn({ startsAnew, usedNetwork, soughtSecrets, standIns }, socketUsers) {
  const remarks = [ALWAYS.join("\n")];
  if (socketUsers.length > 0) remarks.push(`It has no sockets either, which ${listed(socketUsers)} may want. HTTP works.`);
  if (usedNetwork) remarks.push("It tried the network as it started, and went on without.");
  if (startsAnew) {
    remarks.push(`As it starts it ${WHY_IT_STARTS_ANEW[startsAnew]}, so each instance starts it anew. \`instances = "reused"\` makes that rare.`);
  } else if (soughtSecrets.length > 0 && Object.keys(standIns).length === 0) {
    remarks.push(`As it starts it looks for ${listed(soughtSecrets)}. To have one granted with no slower calls, convert it with --secret NAME.`);
  }
  return remarks;
}
