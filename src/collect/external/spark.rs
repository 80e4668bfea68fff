//! A checkpoint of Spark Structured Streaming.
//!
//! `offsets/N` is written before batch N runs, and `commits/N` after it. So the newest `offsets` file is only a plan.

use std::io::ErrorKind;
use std::path::Path;

use super::CHECK_PATH;
use super::json::{self, Flaw, Offsets};
use crate::config::{read_text, shown_path};
use crate::model::Problem;

/// Spark keeps 100 batches by default.
const MOST_FILES: usize = 100_000;
const MOST_SOURCES: usize = 1000;
const WHOLE_FOLDER: &str =
    "Give the whole folder of one query's checkpointLocation, which holds offsets and commits";

pub(super) fn read(folder: &Path) -> Result<Offsets, Problem> {
    // Spark may delete a batch between our listing and our reading.
    read_once(folder).or_else(|_| read_once(folder))
}

fn read_once(folder: &Path) -> Result<Offsets, Problem> {
    let invalid = |cause, fix| Problem::new(shown_path(folder), cause, fix);
    let last = |part| {
        Ok::<_, Problem>(
            names_in(&folder.join(part))?.iter().filter_map(|it| it.parse::<u64>().ok()).max(),
        )
    };
    // In this order, a running job cannot seem to have planned a second batch without committing the first.
    let (planned, committed, sources) =
        (last("offsets")?, last("commits")?, names_in(&folder.join("sources"))?);
    let (mut offsets, unstarted) = match (committed, planned) {
        (Some(batch), _) => {
            let [path, commit] =
                ["offsets", "commits"].map(|part| folder.join(part).join(batch.to_string()));
            check_commit(&text_of(&commit)?).map_err(|flaw| flaw.at(shown_path(&commit)))?;
            parse_batch(&text_of(&path)?, &sources).map_err(|flaw| flaw.at(shown_path(&path)))?
        }
        (None, Some(1..)) => {
            return Err(invalid(
                "it has planned several batches, but holds no commit",
                WHOLE_FOLDER,
            ));
        }
        (None, None) if sources.is_empty() => {
            return Err(invalid(
                "it is not the checkpoint of a Spark query that has started",
                WHOLE_FOLDER,
            ));
        }
        (None, _) => (Offsets::new(), sources),
    };
    if unstarted.len() > MOST_SOURCES {
        return Err(invalid(
            &format!("it passes the limit of {MOST_SOURCES} sources"),
            WHOLE_FOLDER,
        ));
    }
    for path in unstarted
        .iter()
        .map(|source| folder.join("sources").join(source).join("0"))
        .filter(|it| it.exists())
    {
        add_start(&mut offsets, &text_of(&path)?).map_err(|flaw| flaw.at(shown_path(&path)))?;
    }
    let none = || {
        invalid("the query has no Kafka source", "Give the checkpoint of a query that reads Kafka")
    };
    Some(offsets).filter(|it| !it.is_empty()).ok_or_else(none)
}

/// Also gives those of the `sources` folder that have no offsets in this batch.
pub(crate) fn parse_batch(text: &str, sources: &[String]) -> Result<(Offsets, Vec<String>), Flaw> {
    let (mut offsets, mut unstarted) = (Offsets::new(), Vec::new());
    let mut lines = text.lines();
    let has_names = version(lines.next(), &["v1", "v2"])? == "v2";
    let lines = Vec::from_iter(lines.skip(1));
    let is_left_out = |source: &String| {
        !has_names && source.parse().is_ok_and(|index: usize| index >= lines.len())
    };
    if lines.is_empty() || sources.iter().any(is_left_out) {
        return Err(Flaw::half_written());
    }
    for (index, &line) in lines.iter().enumerate() {
        let index = index.to_string();
        let (source, line) = if has_names {
            line.split_once(':').ok_or_else(Flaw::half_written)?
        } else {
            (&*index, line)
        };
        match line {
            "-" => unstarted.extend(sources.iter().find(|it| *it == source).cloned()),
            line => add_source(&mut offsets, line)?,
        }
    }
    Ok((offsets, unstarted))
}

/// Only that it is whole matters. Its version says how a job keeps its state.
fn check_commit(text: &str) -> Result<(), Flaw> {
    json::value(text.split_once('\n').unwrap_or_default().1).map(drop)
}

/// Kafka's source starts this file with a zero byte.
fn add_start(offsets: &mut Offsets, text: &str) -> Result<(), Flaw> {
    let Some(mut lines) = text.strip_prefix('\0').map(str::lines) else {
        return if text.is_empty() { Err(Flaw::half_written()) } else { Ok(()) };
    };
    version(lines.next(), &["v1"])?;
    add_source(offsets, lines.next().unwrap_or_default())
}

/// Other kinds of source write other shapes.
fn add_source(offsets: &mut Offsets, line: &str) -> Result<(), Flaw> {
    let document = json::value(line)?;
    if json::is_plain(&document) { json::add_plain(offsets, &document) } else { Ok(()) }
}

fn version<'a>(line: Option<&'a str>, known: &[&str]) -> Result<&'a str, Flaw> {
    match line.ok_or_else(Flaw::half_written)? {
        line if known.contains(&line) => Ok(line),
        _ => Err(Flaw::new(
            format!(
                "its first line is not {}, so it is of a version that lagprobe does not know",
                known.join(" or ")
            ),
            "Use a newer lagprobe, or have the job write its offsets as plain JSON",
        )),
    }
}

/// A folder that is not there yet holds nothing.
fn names_in(folder: &Path) -> Result<Vec<String>, Problem> {
    let names = folder.read_dir().and_then(|entries| {
        entries
            .take(MOST_FILES + 1)
            .map(|it| Ok(it?.file_name().to_string_lossy().into()))
            .collect::<Result<Vec<_>, _>>()
    });
    match names {
        Ok(names) if names.len() > MOST_FILES => Err(Problem::new(
            shown_path(folder),
            format!("it passes the limit of {MOST_FILES} files"),
            "Lower spark.sql.streaming.minBatchesToRetain",
        )),
        Ok(names) => Ok(names),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => {
            Err(Problem::new(shown_path(folder), format!("it cannot be read: {error}"), CHECK_PATH))
        }
    }
}

fn text_of(path: &Path) -> Result<String, Problem> {
    read_text(path)
        .map(|text| text.expose().clone())
        .map_err(|cause| Problem::new(shown_path(path), cause, WHOLE_FOLDER))
}
