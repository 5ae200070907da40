# The README starts in a checkout. `tests/run` has built the program there, and a second build would replace it
# under the other tests, so `cargo run` only runs it. `tests/check-installs` runs the real command.
# The other commands run in the home folder, so that they write nothing into the checkout.
cargo() {
    [[ ${*:1:3} == "run --release --" ]] && (cd "$REPOSITORY" && toolbay "${@:4}")
}
