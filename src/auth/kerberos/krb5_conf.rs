//! `krb5.conf` and the files that it includes.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::Environment;
use crate::config::{Secret, file, shown_path};
use crate::model::Problem;

const DEFAULT_PATH: &str = "/etc/krb5.conf";
const MOST_FILES: usize = 200;
const DEEPEST_NESTING: usize = 8;
/// Each value is kept with the names that lead to it, so these two bound the memory.
const MOST_VALUES: usize = 20_000;
const LONGEST_NAME: usize = 255;
const MOST_MIB: usize = 4;

#[derive(Default)]
pub(crate) struct Krb5Conf {
    /// The files that were asked for, for messages.
    pub place: String,
    /// Each value under its section, any subsections, and its key. Where one value is wanted, the first wins.
    values: Vec<(Vec<String>, String)>,
    files_read: usize,
    bytes_read: usize,
}

impl Krb5Conf {
    pub fn load(environment: &Environment) -> Result<Self, Problem> {
        let property = |name| environment.system_property(&format!("java.security.krb5.{name}"));
        let named = property("conf").or_else(|| environment.get("KRB5_CONFIG").map(Into::into));
        let paths: Vec<_> =
            std::env::split_paths(named.as_deref().unwrap_or(DEFAULT_PATH)).collect();
        let shown: Vec<_> = paths.iter().map(|path| shown_path(path)).collect();
        let mut conf = Self { place: shown.join(":"), ..Self::default() };
        if let (Some(realm), Some(kdcs)) = (property("realm"), property("kdc")) {
            conf.set(&["libdefaults", "default_realm"], &realm);
            kdcs.split(':').for_each(|kdc| conf.set(&["realms", &realm, "kdc"], kdc));
        }
        let (present, absent): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.exists());
        // Missing files are skipped, unless the user named some and none of them exists.
        for path in if present.is_empty() && named.is_some() { absent } else { present } {
            conf.include(&path)?;
        }
        Ok(conf)
    }

    pub fn library_default(&self, key: &str) -> Option<&str> {
        self.all(&["libdefaults", key]).into_iter().next()
    }

    /// Whether a boolean of `[libdefaults]` is false, in any of MIT's spellings.
    pub fn is_off(&self, key: &str) -> bool {
        const FALSE: [&str; 6] = ["false", "no", "n", "off", "nil", "0"];
        self.library_default(key).is_some_and(|value| FALSE.contains(&&*value.to_lowercase()))
    }

    /// The realm's KDC entries, without any comment that follows them on the line.
    pub fn kdcs(&self, realm: &str) -> Vec<&str> {
        let values = self.all(&["realms", realm, "kdc"]).into_iter();
        values
            .flat_map(|value| {
                value.split_whitespace().take_while(|word| !word.starts_with(['#', ';']))
            })
            .collect()
    }

    /// The realm of the most specific `[domain_realm]` entry, or else the default one.
    pub fn realm_of(&self, host: &str) -> Option<&str> {
        let domains = host
            .match_indices('.')
            .flat_map(|(dot, _)| [host.get(dot..), host.get(dot + 1..)])
            .flatten();
        let mut names = std::iter::once(host).chain(domains);
        let mapped = names.find_map(|name| self.all(&["domain_realm", name]).into_iter().next());
        mapped.or_else(|| self.library_default("default_realm"))
    }

    fn all(&self, path: &[&str]) -> Vec<&str> {
        self.values.iter().filter(|(at, _)| at == path).map(|(_, value)| value.as_str()).collect()
    }

    fn set(&mut self, path: &[&str], value: &str) {
        self.values.push((path.iter().map(|&part| part.into()).collect(), value.into()));
    }

    pub fn include(&mut self, path: &Path) -> Result<(), Problem> {
        let text = self.read_within_limits(path)?;
        let mut scope = Vec::new();
        let lines = file::lines(text.expose()).map(str::trim);
        let following = lines.clone().skip(1).chain([""]);
        for (number, (line, next)) in (1..).zip(lines.zip(following)) {
            match line.split_once([' ', '\t']) {
                Some(("include", file)) => self.include(Path::new(file.trim()))?,
                Some(("includedir", folder)) => {
                    for file in included_files(Path::new(folder.trim()))? {
                        self.include(&file)?;
                    }
                }
                _ => self.read_line(line, next, &mut scope).map_err(|cause| {
                    let fix = "Write `key = value`, `name = {`, `}` or `[section]`";
                    Problem::new(file::line_of(path, number), cause, fix)
                })?,
            }
        }
        Ok(())
    }

    fn read_within_limits(&mut self, path: &Path) -> Result<Secret, Problem> {
        self.files_read += 1;
        if self.files_read > MOST_FILES {
            let cause = format!("the includes lead to more than {MOST_FILES} files");
            let fix = "Remove the include that leads back to an earlier file";
            return Err(Problem::new(&self.place, cause, fix));
        }
        let bytes = file::read_limited(path).map_err(|cause| unreadable(path, cause))?;
        self.bytes_read += bytes.expose().len();
        if self.bytes_read > MOST_MIB << 20 {
            let cause = format!("with it the files pass the limit of {MOST_MIB} MiB");
            return Err(unreadable(path, cause));
        }
        Ok(file::decode(bytes.expose()))
    }

    /// A `*` after a name or a brace marks it final, which changes nothing where the first value wins.
    fn read_line<'a>(
        &mut self,
        line: &'a str,
        next: &str,
        scope: &mut Vec<&'a str>,
    ) -> Result<(), &'static str> {
        if let Some((section, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            *scope = vec![section.trim()];
        } else if line.starts_with('}') && scope.len() > 1 {
            scope.pop();
        } else if !(line.is_empty()
            || line == "{"
            || line.starts_with(['#', ';'])
            || scope.is_empty())
        {
            let (key, value) = line.split_once('=').ok_or("the line has no `=`")?;
            let key = key.trim().trim_end_matches('*');
            match value.trim() {
                "" if next != "{" => {}
                "{" | "" if scope.len() >= DEEPEST_NESTING => {
                    return Err("it is nested too deeply");
                }
                "{" | "" => scope.push(key),
                _ if self.values.len() >= MOST_VALUES => {
                    return Err("it passes the limit of 20000 values");
                }
                _ if scope.iter().any(|name| name.len() > LONGEST_NAME) => {
                    return Err("its section's name passes the limit of 255 bytes");
                }
                value => self.set(&[scope.as_slice(), &[key]].concat(), value.trim_matches('"')),
            }
        }
        Ok(())
    }
}

/// The files of an `includedir`, without editors' backups and package managers' leftovers.
fn included_files(folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    let is_included = |name: &str| {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        is_plain || (name.ends_with(".conf") && !name.starts_with('.'))
    };
    let entries = fs::read_dir(folder)
        .map_err(|error| unreadable(folder, format!("it cannot be read: {error}")))?;
    let entries =
        entries.flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_included));
    let mut files: Vec<_> =
        entries.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    files.sort();
    Ok(files)
}

fn unreadable(path: &Path, cause: String) -> Problem {
    Problem::new(
        shown_path(path),
        cause,
        "Correct KRB5_CONFIG, -Djava.security.krb5.conf or the include line that names it",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Loads the first of the files. `DIR` in them stands for their folder.
    fn load(files: &[(&str, &str)]) -> Result<Krb5Conf, Problem> {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().to_str().unwrap();
        fs::create_dir(folder.path().join("d")).unwrap();
        for (name, text) in files {
            fs::write(folder.path().join(name), text.replace("DIR", root)).unwrap();
        }
        let paths = format!("{root}/absent:{root}/{}", files[0].0);
        Krb5Conf::load(&Environment::from_iter([("KRB5_CONFIG", paths)]))
    }

    #[test]
    fn follows_includes_and_keeps_the_first_value() {
        let conf = load(&[
            ("main", "includedir DIR/d\r\n[libdefaults]\r\ninclude DIR/more\r\n default_realm = LATE\n empty =\n rdns = false"),
            ("d/a.conf", "# c\n[libdefaults]\ndefault_realm = \"A\"\n[realms]\nA = {\n kdc = one\n v4 = {\n kdc = no\n }\n kdc* = two:89\n}*"),
            ("d/a.conf.rpmsave", "[realms]\nA = {\nkdc = stale\n}"),
            ("more", "[realms]\nA =\n{\nkdc = three\n}"),
        ])
        .unwrap();
        assert_eq!(conf.library_default("default_realm"), Some("A"));
        assert_eq!(conf.library_default("rdns"), Some("false"));
        assert_eq!(conf.kdcs("A"), ["one", "two:89", "three"]);
    }

    #[test]
    fn a_comment_names_no_kdc_whatever_ends_the_lines() {
        for end in ["\n", "\r\n", "\r"] {
            let text = ["[realms]", "A = {", "kdc = one two # old site", "kdc = three ;four", "}"]
                .join(end);
            assert_eq!(load(&[("main", &text)]).unwrap().kdcs("A"), ["one", "two", "three"]);
        }
    }

    #[test]
    fn a_boolean_has_several_spellings() {
        let conf =
            load(&[("main", "[libdefaults]\na = False\nb = no\nc = true\nd = fallback")]).unwrap();
        assert_eq!(
            ["a", "b", "c", "d", "e"].map(|key| conf.is_off(key)),
            [true, true, false, false, false]
        );
    }

    #[test]
    fn a_host_belongs_to_the_realm_of_its_longest_domain() {
        let text = "[libdefaults]\ndefault_realm=D\n[domain_realm]\n.example=A\neu.example=B\nk1.eu.example=C";
        let conf = load(&[("main", text)]).unwrap();
        let realms = ["k.us.example", "k2.eu.example", "k1.eu.example", "k"]
            .map(|host| conf.realm_of(host).unwrap());
        assert_eq!(realms, ["A", "B", "C", "D"]);
    }

    #[test]
    fn names_the_file_or_line_at_fault() {
        for (text, expected) in [
            ("include DIR/main", "more than 200 files"),
            ("include DIR/gone", "/gone: it cannot be read"),
            ("includedir DIR/gone", "/gone: it cannot be read"),
            (&format!("[a]\n{}", "b=c\n".repeat(20_001)), "limit of 20000 values"),
            (&format!("[{}]\nb=c", "a".repeat(256)), "limit of 255 bytes"),
            (&format!("include DIR/main\n#{}", "a".repeat(3 << 20)), "limit of 4 MiB"),
            ("[realms]\n\nkdc one", "/main, line 3: the line has no `=`"),
            (&format!("[a]\n{}", "b = {\n".repeat(99)), "line 9: it is nested too deeply"),
        ] {
            let problem = load(&[("main", text)]).err().unwrap();
            assert!(problem.to_string().contains(expected), "{problem}");
        }
    }
}
