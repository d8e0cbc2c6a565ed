//! The options of every command that simulates: threads, progress and traces.

use std::sync::Arc;

use indicatif::{ProgressBar, ProgressStyle};
use tracing_subscriber::EnvFilter;

use crate::attack::Registry;
use crate::protocol::Name;
use crate::scenario::{Actor, Options, Progress, TraceFilter};

#[derive(clap::Args)]
pub struct Engine {
    /// Threads [default: one for each core]. Results don't depend on it
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Print every event to stderr, in virtual time, as RUST_LOG=irisilo=debug does
    #[arg(long, help_heading = "Tracing")]
    trace: bool,
    /// Trace as JSON lines
    #[arg(long, help_heading = "Tracing")]
    trace_json: bool,
    /// Trace only what this actor sends and gets: Authority, Tally, Terminal, Attacker or 'Silo(3)'
    #[arg(long, value_name = "ACTOR", help_heading = "Tracing", value_parser = actor)]
    trace_actor: Option<Actor>,
    /// Trace only what is about this record
    #[arg(long, value_name = "N", help_heading = "Tracing")]
    trace_record: Option<u32>,
    /// Trace nothing before this virtual time
    #[arg(long, value_name = "MS", help_heading = "Tracing")]
    trace_from: Option<f64>,
    /// Trace nothing after this virtual time
    #[arg(long, value_name = "MS", help_heading = "Tracing")]
    trace_until: Option<f64>,
}

impl Engine {
    /// Starts tracing, if it is wanted, and gives the options.
    pub fn start(&self, registry: Registry) -> Options {
        let trace = TraceFilter {
            actor: self.trace_actor,
            record: self.trace_record,
            from_ms: self.trace_from,
            until_ms: self.trace_until,
        };
        let filter = if self.trace || self.trace_json || trace != TraceFilter::default() {
            EnvFilter::new("irisilo=debug")
        } else {
            EnvFilter::from_default_env()
        };
        let logger = tracing_subscriber::fmt()
            .with_env_filter(filter)
            .with_writer(std::io::stderr)
            .log_internal_errors(false);
        let logger = logger.without_time().with_level(false).with_target(false);
        // A program that calls this command line may have a subscriber already, and then keeps it.
        let _ = if self.trace_json {
            logger
                .json()
                .flatten_event(true)
                .with_span_list(false)
                .try_init()
        } else {
            logger.try_init()
        };
        let mut options = Options {
            registry,
            trace,
            ..Options::default()
        };
        options.jobs = self.jobs.map_or(options.jobs, usize::from);
        let _ = rayon::ThreadPoolBuilder::new()
            .num_threads(options.jobs)
            .build_global();
        if !tracing::enabled!(target: "irisilo::event", tracing::Level::DEBUG) {
            options.progress = progress();
        }
        options
    }
}

/// A bar on stderr that shows only on a terminal, and is gone at the end of each stage.
pub fn progress() -> Progress {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style);
    Arc::new(move |stage, done, total| {
        if done == total {
            return bar.finish_and_clear();
        }
        if bar.is_finished() || bar.length().is_none() {
            bar.reset();
            bar.set_length(total as u64);
            bar.set_message(stage.to_owned());
        }
        bar.set_position(done as u64);
    })
}

fn actor(name: &str) -> Result<Actor, String> {
    let (written, name) = (name, name.to_lowercase());
    let silo = name
        .strip_prefix("silo")
        .and_then(|number| number.trim_matches(['(', ')', ' ']).parse().ok())
        .map(Actor::Silo);
    let others = [
        Actor::Authority,
        Actor::Tally,
        Actor::Terminal,
        Actor::Attacker,
        Actor::World,
    ];
    let named = silo.or(others
        .into_iter()
        .find(|actor| actor.to_string().to_lowercase() == name));
    let own = written
        .chars()
        .all(char::is_alphabetic)
        .then(|| Actor::Named(Name::kept(written)));
    named.or(own).ok_or_else(|| "the actors are Authority, Tally, Terminal, Attacker, World, Silo(N), and a protocol's own, such as KeyHolder".into())
}
