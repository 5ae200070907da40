# The README starts in a checkout. `tests/run` has built the program there, and a second build would replace it
# under the other tests, so `cargo run` only runs it. `tests/check-installs` runs the real command.
cd "$REPOSITORY" || return

cargo() {
    [[ ${*:1:3} == "run --release --" ]] && toolbay "${@:4}"
}
