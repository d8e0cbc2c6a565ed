//! The command line: arguments, exit codes and progress.

mod catalogue;
mod check;
mod compare;
mod encode;
mod engine;
mod explore;
mod export;
mod inspect;
mod merge;
mod pin;
mod replay;
mod run;
mod source;
mod submit;

use std::io::{self, ErrorKind, Write};

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::attack::Registry;
use crate::printable::{one_line, printable, shown};
use crate::scenario::Error;

/// Tells you what a breach of an iris recognition system costs.
#[derive(Parser)]
#[command(
    name = "irisilo",
    version,
    after_help = "\
Examples:
  irisilo run one-silo-breached            See what a breached silo costs
  irisilo list                             List the built-in scenarios
  irisilo new mine.ron                     Start a scenario of your own
  irisilo run mine.ron --out results       Run it, and save a report

Exit status: 0 all expectations hold, 1 one does not, 2 bad input or usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Check(check::Args),
    /// List the built-in scenarios
    List,
    New(catalogue::Args),
    Pin(pin::Args),
    Replay(replay::Args),
    Explore(explore::Args),
    Submit(submit::Args),
    Merge(merge::Args),
    Encode(encode::Args),
    Export(export::Args),
    Inspect(inspect::Args),
    Compare(compare::Args),
    /// Print a shell's completions
    #[command(
        after_help = "Example:\n  irisilo completions bash > ~/.local/share/bash-completion/completions/irisilo"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Whether everything that a command tested held.
type Held = bool;

/// The whole `irisilo` command. A program of your own can call it with attacks of its own.
pub fn main(registry: Registry) -> ExitCode {
    let Cli { command } = Cli::try_parse().unwrap_or_else(|error| {
        // The message may quote an argument, so it is made again from arguments that are safe to show.
        let again = Cli::try_parse_from(std::env::args_os().map(shown));
        again.err().unwrap_or(error).exit()
    });
    let outcome = match command {
        Command::Run(args) => run::run(args, registry),
        Command::Check(args) => check::run(args, registry),
        Command::List => catalogue::list().map(|()| true),
        Command::New(args) => catalogue::new(args).map(|()| true),
        Command::Replay(args) => replay::run(args, registry),
        Command::Pin(args) => pin::run(args, registry),
        Command::Explore(args) => explore::run(args, registry),
        Command::Submit(args) => submit::run(args, registry),
        Command::Merge(args) => merge::run(args),
        Command::Encode(args) => encode::run(args).map(|()| true),
        Command::Export(args) => export::run(args).map(|()| true),
        Command::Inspect(args) => inspect::run(args).map(|()| true),
        Command::Compare(args) => compare::run(args).map(|()| true),
        Command::Completions { shell } => completions(shell).map(|()| true),
    };
    match outcome {
        Ok(held) => ExitCode::from(u8::from(!held)),
        // As if killed by the signal, which is what other commands do.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::from(141)
        }
        Err(error) => {
            warn(&format!("error: {error:#}"));
            ExitCode::from(
                if matches!(error.downcast_ref(), Some(Error::Breakdown(_))) {
                    1
                } else {
                    2
                },
            )
        }
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "irisilo", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// To stdout, with no control codes.
fn print(text: &str) -> io::Result<()> {
    io::stdout().write_all(printable(text).as_bytes())
}

/// One line to stderr, with no control codes. If that is closed, there is nobody left to tell.
fn warn(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

/// A word as a shell needs it typed, on one line.
pub(crate) fn quoted(word: &str) -> String {
    if one_line(word) == word {
        return shlex::try_quote(word).map_or_else(|_| word.into(), Into::into);
    }
    format!("$'{}'", word.as_bytes().escape_ascii())
}
