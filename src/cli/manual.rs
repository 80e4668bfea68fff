//! `lagprobe man`. The pages are made from the definition of the arguments.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Command;
use clap::builder::Resettable;
use clap_mangen::Man;

use super::{Exit, output};
use crate::config::shown_path;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The command whose page to print [default: the overview]
    command: Option<String>,
    /// Write every page into this folder instead
    #[arg(long, value_name = "DIR", conflicts_with = "command")]
    dir: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  lagprobe man doctor | man -l -
  lagprobe man --dir /usr/local/share/man/man1";

pub(super) fn run(arguments: &Arguments, program: Command) -> Exit {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    for page in program.get_subcommands_mut().filter(|page| page.get_overridden_usage().is_none()) {
        *page = page.clone().override_usage(synopsis(page));
    }
    if let Some(dir) = &arguments.dir {
        let complain = |cause| output::error(format_args!("{}: {cause}", shown_path(dir)));
        return Exit::of(install(&program, dir).map_err(complain).is_ok());
    }
    let page =
        arguments.command.as_ref().map_or(Some(&program), |name| program.find_subcommand(name));
    let Some(page) = page else {
        let names: Vec<_> = program.get_subcommands().map(Command::get_name).collect();
        output::error(format_args!("no such command; the commands are {}", names.join(", ")));
        return Exit::Usage;
    };
    Exit::of(output::results(|out, _| write_page(out, page)))
}

fn install(program: &Command, dir: &Path) -> io::Result<()> {
    fs::create_dir_all(dir)?;
    program.get_subcommands().chain([program]).try_for_each(|page| {
        let name = Man::new(page.clone()).get_filename();
        let path = dir.join(&name);
        // Opening a named pipe would wait for ever for a reader.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(io::Error::other(format!("{name} is not a regular file")));
        }
        write_page(&mut File::create(path)?, page)
    })
}

/// The generator would put the end of the help under "EXTRA", and wrap its commands.
fn write_page(out: &mut dyn Write, command: &Command) -> io::Result<()> {
    Man::new(command.clone().after_help(Resettable::Reset)).render(out)?;
    let ending = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let mut heading = "";
    for paragraph in ending.replace("\nExit status: ", "\n\nExit status: ").split("\n\n") {
        let paragraph = paragraph.trim().replace('\\', r"\e").replace('-', r"\-");
        let (under, text) = if let Some(commands) = paragraph.strip_prefix("Examples:") {
            ("EXAMPLES", format!(".nf{}\n.fi", commands.replace("\n  ", "\n")))
        } else if let Some(statuses) = paragraph.strip_prefix("Exit status: ") {
            ("EXIT STATUS", statuses.to_owned())
        } else {
            ("NOTES", paragraph)
        };
        match std::mem::replace(&mut heading, under) == under {
            true => writeln!(out, ".PP\n{text}")?,
            false => writeln!(out, ".SH \"{under}\"\n{text}")?,
        }
    }
    match command.has_subcommands() {
        true => Ok(()),
        false => writeln!(out, ".SH \"SEE ALSO\"\n.BR lagprobe (1)"),
    }
}

/// clap_mangen's own synopsis leaves out the names of values.
fn synopsis(command: &Command) -> String {
    let mut flags = Vec::from_iter(command.get_arguments().filter(|flag| !flag.is_hide_set()));
    flags.sort_by_key(|flag| flag.is_positional());
    let words =
        flags.into_iter().map(|flag| match flag.is_positional() || flag.is_required_set() {
            true => format!(" {flag}"),
            false => format!(" [{flag}]"),
        });
    format!("lagprobe {}{}", command.get_name(), String::from_iter(words))
}
