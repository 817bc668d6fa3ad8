use std::process::ExitCode;

fn main() -> ExitCode {
    larva::command(std::env::args_os())
}
