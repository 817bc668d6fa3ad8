//! The command. It is an example so that `cargo install` finds only one executable in the repository.

fn main() -> std::process::ExitCode {
    larva_campaign::main()
}
