export default console;
export const { assert, debug, dir, error, info, log, table, trace, warn } = console;
