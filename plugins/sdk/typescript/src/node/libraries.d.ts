/** What the layer uses of a library that has no types. */

declare module "unorm" {
  const unorm: { shimApplied: boolean };
  export default unorm;
}
