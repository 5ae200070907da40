//! One program for all the targets, so that the host is linked once. `TARGET` chooses among them.

#![cfg_attr(fuzzing, no_main)]

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    use toolbay::fuzz;
    static TARGET: std::sync::LazyLock<fn(&[u8])> =
        std::sync::LazyLock::new(|| match std::env::var("TARGET").as_deref() {
            Ok("message") => fuzz::message,
            Ok("template") => fuzz::template,
            Ok("manifest") => fuzz::manifest,
            Ok("values") => fuzz::values,
            other => panic!("there is no target {other:?}"),
        });
    TARGET(data);
});

#[cfg(not(fuzzing))]
fn main() -> Result<(), &'static str> {
    Err("run tests/fuzz/run, which builds this with coverage")
}
