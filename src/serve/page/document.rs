//! The files of `web/` as one document, and the policy that lets only them run.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

const SKELETON: &str = include_str!("web/index.html");

const STYLES: &[&str] = &[
    include_str!("web/frame.css"),
    include_str!("web/parts.css"),
    include_str!("web/table.css"),
    include_str!("web/chart.css"),
];

/// Each comes after those that it imports. They share one scope, so top-level names must differ.
const MODULES: &[&str] = &[
    include_str!("web/dom.js"),
    include_str!("web/route.js"),
    include_str!("web/words.js"),
    include_str!("web/parts.js"),
    include_str!("web/table.js"),
    include_str!("web/chart.js"),
    include_str!("web/findings.js"),
    include_str!("web/groups.js"),
    include_str!("web/topics.js"),
    include_str!("web/brokers.js"),
    include_str!("web/clusters.js"),
    include_str!("web/frame.js"),
    include_str!("web/places.js"),
    include_str!("web/controls.js"),
    include_str!("web/main.js"),
];

pub(crate) static DOCUMENT: LazyLock<Document> = LazyLock::new(Document::assemble);

pub(crate) struct Document {
    pub html: String,
    /// The value of its Content-Security-Policy header.
    pub policy: String,
}

impl Document {
    fn assemble() -> Self {
        let style = joined(STYLES.iter().flat_map(|sheet| sheet.lines()));
        let script = joined(MODULES.iter().flat_map(|module| without_imports(module)));
        let policy = format!(
            "default-src 'none'; script-src '{}'; style-src '{}'; connect-src 'self'; img-src data:; \
             base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
             require-trusted-types-for 'script'; trusted-types 'none'",
            digest(&script),
            digest(&style)
        );
        let html = SKELETON
            .replacen("<!-- script -->", &format!("<script type=\"module\">{script}</script>"), 1)
            .replacen("<!-- style -->", &format!("<style>{style}</style>"), 1);
        Self { html, policy }
    }
}

/// With plain line feeds however the files were checked out, since a browser hashes them so.
fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn without_imports(module: &str) -> impl Iterator<Item = &str> {
    let mut continues = false;
    module.lines().filter(move |line| {
        let is_import = continues || line.starts_with("import ");
        continues = is_import && !line.ends_with(';');
        !is_import
    })
}

fn digest(text: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(text)))
}
