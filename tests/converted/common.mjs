export const NOT_FOUND = [404, { message: "Not Found" }];
export const TEXT = "Ünïcödé, 日本語 and 🦀.";

/** The flags of `grant` that give a server the check's secret. */
export const withSecret = (variable) => ["--secret-env", `${variable}=SECRET`];
