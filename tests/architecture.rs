//! The direction of imports, as docs/architecture.md gives it.
#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// A module imports only from those before it.
const LAYERS: &str = "model log config tls transport auth settings wire client collect findings analysis diagnose \
                      report store probe render compat monitor watch serve cli fuzzing";

#[test]
fn a_module_imports_only_from_those_before_it() {
    let rank = |name: &str| LAYERS.split(' ').position(|layer| layer == name);
    let import = Regex::new(r"\bcrate::\{?([a-z_]+)\b").unwrap();
    for (path, code) in sources() {
        let own = rank(&module_of(&path)).unwrap_or_else(|| panic!("{path:?} is in no layer"));
        for found in import.captures_iter(&code) {
            assert!(
                rank(&found[1]).is_none_or(|other| other <= own),
                "{path:?} imports {}",
                &found[1]
            );
        }
    }
}

#[test]
fn only_wire_sees_kafka_protocol() {
    for (path, _) in sources().filter(|(_, code)| code.contains("kafka_protocol")) {
        assert!(["wire", "fuzzing"].contains(&&*module_of(&path)), "{path:?}");
    }
}

/// They would otherwise decide for themselves what is exact.
#[test]
fn front_ends_never_read_the_snapshot_behind_a_report() {
    let access =
        Regex::new(r"analysis\s*\.snapshot|\.snapshot\(\)|group\.(group|total)\b").unwrap();
    for (path, code) in sources() {
        let is_front_end =
            ["render", "compat", "monitor", "watch", "serve", "cli"].contains(&&*module_of(&path));
        assert!(!is_front_end || !access.is_match(&code), "{path:?}");
    }
}

#[test]
fn no_files_of_the_core_import_each_other_in_a_circle() {
    for module in ["wire", "client", "collect"] {
        let files = BTreeMap::from_iter(sources().filter(|(path, _)| module_of(path) == module));
        let mut imports =
            BTreeMap::from_iter(files.keys().map(|path| (path, imported_by(path, &files))));
        assert!(imports.values().map(BTreeSet::len).sum::<usize>() > files.len());
        while let Some((&leaf, _)) = imports.iter().find(|(_, others)| others.is_empty()) {
            imports.remove(leaf);
            imports.values_mut().for_each(|others| _ = others.remove(leaf));
        }
        assert!(imports.is_empty(), "these are in a circle, or import one: {imports:#?}");
    }
}

/// The other files of its module that it imports, whole or by an item.
fn imported_by<'a>(path: &Path, files: &'a BTreeMap<PathBuf, String>) -> BTreeSet<&'a PathBuf> {
    let module = module_of(path);
    let import =
        Regex::new(&format!(r"(?m)^use (super|crate::{module})((?:::[a-z_]+)*?)::(\{{[^;]+|\w+);"))
            .unwrap();
    let item =
        Regex::new(r"(?m)^pub\S* (?:async )?(?:fn|struct|enum|trait|type|const) (\w+)").unwrap();
    let own = if path.ends_with("mod.rs") { path.parent().unwrap() } else { path };
    let mut others = BTreeSet::new();
    for (_, [root, middle, names]) in import.captures_iter(&files[path]).map(|it| it.extract()) {
        let root = if root == "super" { own.parent().unwrap() } else { Path::new(&module) };
        let place = root.join(middle.trim_start_matches(':').replace("::", "/"));
        let names = Vec::from_iter(names.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let is_meant = |file: &Path, code: &str| {
            file.starts_with(&place) && item.captures_iter(code).any(|it| names.contains(&&it[1]))
                || names.iter().any(|name| !name.is_empty() && file.starts_with(place.join(name)))
        };
        let meant = files.iter().filter(|(file, code)| is_meant(&file.with_extension(""), code));
        others.extend(meant.map(|(file, _)| file).filter(|&file| file != path));
    }
    others
}

fn module_of(path: &Path) -> String {
    path.with_extension("").iter().next().unwrap().to_string_lossy().into()
}

/// Each file's path within `src`, and its code without tests and comments.
fn sources() -> impl Iterator<Item = (PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut waiting, mut files) = (vec![root.clone()], Vec::new());
    while let Some(path) = waiting.pop() {
        let name = path.file_stem().unwrap().to_str().unwrap();
        if path.is_dir() && name != "tests" {
            waiting.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "rs")
            && !["lib", "main", "tests"].contains(&name)
        {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("mod tests {").next().unwrap().lines();
            let code = Vec::from_iter(code.filter(|line| !line.trim_start().starts_with("//")));
            files.push((path.strip_prefix(&root).unwrap().to_owned(), code.join("\n")));
        }
    }
    files.into_iter()
}
