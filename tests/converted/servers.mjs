// The servers that are converted, and what each is asked.
//
// flags       Those of `install`, and `grant` those of that command.
// unused      A package for `--unused`.
// calls       A row has a tool's name or a method, its arguments or parameters, and a text that the answer must have.
// repeated    The row that is called 2,000 times.
// api         For each host, what its mock answers.
// uncompared  The paths of requests that only the process sends, as it starts or in the background.
// files       What its granted folder holds.
// varying     What else differs between two runs, with a text to take its place.

export * from "./local.mjs";
export * from "./profiled.mjs";
export * from "./unprofiled.mjs";
