//! `lagprobe completions` and `lagprobe man`, both made from the definition of the arguments.

use std::path::PathBuf;

use clap_complete::Shell;
use clap_mangen::Man;

use super::{Exit, output};

#[derive(clap::Args)]
#[command(after_help = COMPLETIONS_EXAMPLES)]
pub(super) struct Completions {
    /// The shell to write a script for
    shell: Shell,
}

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  source <(lagprobe completions bash)
  lagprobe completions zsh > ~/.zfunc/_lagprobe
  lagprobe completions fish > ~/.config/fish/completions/lagprobe.fish";

#[derive(clap::Args)]
#[command(after_help = MANUAL_EXAMPLES)]
pub(super) struct Manual {
    /// The command whose page to print [default: the overview]
    command: Option<String>,
    /// Write every page into this folder instead
    #[arg(long, value_name = "DIR", conflicts_with = "command")]
    dir: Option<PathBuf>,
}

const MANUAL_EXAMPLES: &str = "\
Examples:
  lagprobe man doctor | man -l -
  lagprobe man --dir /usr/local/share/man/man1";

pub(super) fn completions(arguments: &Completions, mut program: clap::Command) -> Exit {
    // Its generator panics on a closed pipe, so it is given memory to write to.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut program, "lagprobe", &mut script);
    Exit::of(output::results(|out, _| out.write_all(&script)))
}

pub(super) fn manual(arguments: &Manual, program: clap::Command) -> Exit {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    for page in program.get_subcommands_mut().filter(|page| page.get_overridden_usage().is_none()) {
        *page = page.clone().override_usage(synopsis(page));
    }
    if let Some(dir) = &arguments.dir {
        let written =
            std::fs::create_dir_all(dir).and_then(|()| clap_mangen::generate_to(program, dir));
        let complain = |cause| output::error(format_args!("{}: {cause}", dir.display()));
        return Exit::of(written.map_err(complain).is_ok());
    }
    let page =
        arguments.command.as_ref().map_or(Some(&program), |name| program.find_subcommand(name));
    let Some(page) = page else {
        let names: Vec<_> = program.get_subcommands().map(clap::Command::get_name).collect();
        output::error(format_args!("no such command; the commands are {}", names.join(", ")));
        return Exit::Usage;
    };
    Exit::of(output::results(|out, _| Man::new(page.clone()).render(out)))
}

/// The generator's own leaves out the names of values.
fn synopsis(command: &clap::Command) -> String {
    let mut flags = Vec::from_iter(command.get_arguments().filter(|flag| !flag.is_hide_set()));
    flags.sort_by_key(|flag| flag.is_positional());
    let words =
        flags.into_iter().map(|flag| match flag.is_positional() || flag.is_required_set() {
            true => format!(" {flag}"),
            false => format!(" [{flag}]"),
        });
    format!("lagprobe {}{}", command.get_name(), String::from_iter(words))
}
