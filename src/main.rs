//! The `irisilo` command.

fn main() -> std::process::ExitCode {
    irisilo::cli::main(irisilo::attack::Registry::default())
}
