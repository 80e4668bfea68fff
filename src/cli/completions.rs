//! `lagprobe completions`.

use std::collections::BTreeSet;

use clap::Arg;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;

use super::cluster_file::ClusterFile;
use super::{Exit, output};
use crate::analysis::Health;
use crate::findings::Code;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The shell to write a script for
    shell: Shell,
}

const EXAMPLES: &str = "\
Examples:
  source <(lagprobe completions bash)
  lagprobe completions zsh > ~/.zfunc/_lagprobe
  lagprobe completions fish > ~/.config/fish/completions/lagprobe.fish";

pub(super) fn run(arguments: &Arguments, program: clap::Command) -> Exit {
    // The real parser suggests a near miss instead of listing every code, so it offers a shell nothing.
    let words = Code::ALL.iter().map(|code| code.as_str()).chain(Health::ALL.map(Health::as_str));
    let codes = PossibleValuesParser::new(BTreeSet::from_iter(words));
    let mut program = program
        .mut_subcommand("explain", |explain| explain.mut_arg("code", |it| it.value_parser(codes)));
    let file = ClusterFile::find(None).ok().flatten();
    let names = Vec::from_iter(file.into_iter().flat_map(|file| file.clusters.into_keys()));
    let offer_names = |argument: Arg| match argument.get_id() == "cluster" && !names.is_empty() {
        true => argument.value_parser(PossibleValuesParser::new(names.clone())),
        false => argument,
    };
    program = program.mut_subcommands(|command| command.mut_args(offer_names));
    // Its generator panics on a closed pipe, so it writes to a buffer.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut program, "lagprobe", &mut script);
    Exit::of(output::results(|out, _| out.write_all(&script)))
}
