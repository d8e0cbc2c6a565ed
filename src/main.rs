//! The `irisilo` command.

/// Simulations free and take large buffers all the time, and glibc hands each back to the kernel.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    irisilo::cli::main(irisilo::attack::Registry::default())
}
