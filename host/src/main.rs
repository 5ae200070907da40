fn main() -> std::process::ExitCode {
    toolbay::compile_if_asked();
    toolbay::command_line()
}
