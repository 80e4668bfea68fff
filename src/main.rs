//! The `lagprobe` executable.

use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(unix)]
    raise_open_file_limit();
    lagprobe::run_cli(std::env::args_os()).into()
}

/// A shell's soft limit may be 256, and each broker takes a connection. The library leaves its host's limits alone.
#[cfg(unix)]
fn raise_open_file_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    /// The most that macOS grants, whatever its hard limit says.
    const ENOUGH: u64 = 10_240;

    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.map_or(ENOUGH, |hard| hard.min(ENOUGH));
    if current.is_some_and(|soft| soft < wanted) {
        // If this is refused, fewer connections are open at a time.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}
