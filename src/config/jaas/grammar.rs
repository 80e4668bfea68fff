//! The grammar of `sasl.jaas.config` and of a JAAS file.
//!
//! No error quotes the text: after a stray quote, any word of it may be part of a password.

use std::collections::BTreeMap;

use super::tokens::{Dialect, Token, Tokens};
use crate::config::Secret;
use crate::config::error::SyntaxError;

/// `Class flag key=value ...;`
pub(super) struct Module {
    pub line: usize,
    pub class: String,
    pub options: BTreeMap<String, Secret>,
}

const MOST_MODULES: usize = 10_000;
const MODULE_FORM: &str =
    r#"Write the login module's class, `required`, each option as key="value", and `;`"#;
const SECTION_FORM: &str =
    r#"Write each section as KafkaClient { LoginModule required key="value"; };"#;
const QUOTE_VALUES: &str = r#"Put each value in double quotes, with no commas between options. Inside the quotes write " as \" and \ as \\; a properties file needs each of those backslashes doubled"#;

pub(super) fn inline(text: &str) -> Result<Module, SyntaxError> {
    let mut parser = Parser(Tokens::new(text, Dialect::Inline));
    let first = parser.0.next();
    let module = parser.module(first)?;
    match parser.0.next() {
        Token::End => Ok(module),
        _ => Err(parser.error(
            "more text follows the `;` that ends the login module",
            "Keep one login module, and quote any value that holds a `;`",
        )),
    }
}

/// The modules of each section.
pub(super) fn file(text: &str) -> Result<BTreeMap<String, Vec<Module>>, SyntaxError> {
    let mut parser = Parser(Tokens::new(text, Dialect::File));
    // A module takes fifty times the memory of its text.
    if text.matches(';').count() > MOST_MODULES {
        let cause = format!("the file passes the limit of {MOST_MODULES} login modules");
        return Err(parser.error(&cause, "Keep only the KafkaClient section"));
    }
    let mut sections = BTreeMap::new();
    loop {
        let name = match parser.0.next() {
            Token::End => return Ok(sections),
            Token::Text(name) => name.expose().clone(),
            Token::Symbol('#') => return Err(parser.hash_comment()),
            _ => return Err(parser.error("a section's name is expected", SECTION_FORM)),
        };
        if sections.contains_key(&name) {
            return Err(parser.error("an earlier section has the same name", "Remove one of them"));
        }
        sections.insert(name, parser.section()?);
    }
}

struct Parser<'a>(Tokens<'a>);

impl Parser<'_> {
    fn section(&mut self) -> Result<Vec<Module>, SyntaxError> {
        self.expect('{', "a `{` must follow the section's name", SECTION_FORM)?;
        let mut modules = Vec::new();
        loop {
            match self.0.next() {
                Token::Symbol('}') => break,
                Token::End => return Err(self.error("the section has no `}`", SECTION_FORM)),
                first => modules.push(self.module(first)?),
            }
        }
        self.expect(';', "a `;` must follow the section's `}`", SECTION_FORM)?;
        Ok(modules)
    }

    fn module(&mut self, first: Token) -> Result<Module, SyntaxError> {
        let line = self.0.line;
        let class = match first {
            Token::Text(class) => class,
            Token::Symbol('#') => return Err(self.hash_comment()),
            _ => return Err(self.error("a login module's class is expected", MODULE_FORM)),
        };
        if class.expose().trim().contains(' ') {
            return Err(
                self.error("the whole login module is in quotes", "Remove the outer quotes")
            );
        }
        match self.0.next() {
            Token::Text(flag) if is_control_flag(flag.expose()) => {}
            Token::Symbol('{') => {
                let cause = "a section stands where a login module belongs";
                return Err(self.error(cause, "Keep only what is between its `{` and `}`"));
            }
            _ => {
                let cause = "`required` must follow the login module's class";
                return Err(self.error(cause, MODULE_FORM));
            }
        }
        let mut options = BTreeMap::new();
        loop {
            let previous_line = self.0.line;
            match self.0.next() {
                Token::Symbol(';') => break,
                Token::Symbol('#') if self.0.line > previous_line => {
                    return Err(self.hash_comment());
                }
                Token::Text(key) => options.insert(key.expose().clone(), self.value()?),
                Token::End | Token::Symbol('}') => {
                    let fix = "Add `;` after the last option. In a properties file, end each line but the last with a backslash, with no space after it";
                    return Err(self.error("the login module does not end with `;`", fix));
                }
                _ => return Err(self.error("a stray character follows an option", QUOTE_VALUES)),
            };
        }
        Ok(Module { line, class: class.expose().trim().to_owned(), options })
    }

    fn value(&mut self) -> Result<Secret, SyntaxError> {
        self.expect('=', "an option has no `=`", QUOTE_VALUES)?;
        match self.0.next() {
            Token::Text(value) => Ok(value),
            Token::SingleQuoted => {
                Err(self.error("a JAAS file cannot use single quotes", "Use double quotes"))
            }
            _ => Err(self.error("an option's value is missing, or needs quotes", QUOTE_VALUES)),
        }
    }

    fn expect(&mut self, symbol: char, cause: &str, fix: &'static str) -> Result<(), SyntaxError> {
        if self.0.next() == Token::Symbol(symbol) { Ok(()) } else { Err(self.error(cause, fix)) }
    }

    fn hash_comment(&self) -> SyntaxError {
        self.error("`#` does not start a comment in JAAS", "Use // or /* */")
    }

    fn error(&self, cause: &str, fix: &'static str) -> SyntaxError {
        match self.0.unclosed_quote {
            Some(line) => SyntaxError::new(line, "a quote is not closed", QUOTE_VALUES),
            None => SyntaxError::new(self.0.line, cause, fix),
        }
    }
}

fn is_control_flag(word: &str) -> bool {
    let flags = ["required", "requisite", "sufficient", "optional"];
    flags.iter().any(|flag| word.eq_ignore_ascii_case(flag))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn password(options: &str) -> String {
        inline(&format!("M required {options}")).unwrap().options["password"].expose().clone()
    }

    #[test]
    fn reads_a_value_as_java_does() {
        for (options, expected) in [
            (r#"password="a;b=c d$e//f";"#, "a;b=c d$e//f"),
            (r#"password="a\"b\\c";"#, r#"a"b\c"#),
            (r#"password='a"b';"#, r#"a"b"#),
            (r#"password="\t\101\477\8\q\u0041";"#, "\tA'78qu0041"),
            (r#"password="pä€😀";"#, "pä€😀"),
            ("password = $bare_wörd-1.2 ;", "$bare_wörd-1.2"),
            (r#"password="";"#, ""),
            (r#"password="first" "password"="last";"#, "last"),
            ("/* password=a; */ password=b // c\n; /* open", "b"),
            ("password=cut/off\n;", "cut"),
            ("password=a /\npassword=b\n;", "a"),
            ("password=\"to the end\n;", "to the end"),
        ] {
            assert_eq!(password(options), expected, "{options}");
        }
    }

    #[test]
    fn refuses_inline_what_kafka_refuses() {
        for (text, cause) in [
            ("// nothing", "class is expected"),
            ("M password=a;", "`required` must follow"),
            (r#""M required password='a';""#, "whole login module is in quotes"),
            (r#""M required password="a";""#, "whole login module is in quotes"),
            ("KafkaClient { M required; };", "a section stands"),
            ("M required password=a#b;", "stray character"),
            ("M required password=a", "does not end with `;`"),
            ("M required password=123;", "needs quotes"),
            ("M required password=-a;", "needs quotes"),
            ("M required keyTab=/etc/a;", "needs quotes"),
            ("M required password=a*b;", "stray character"),
            (r#"M required username="a", password="b";"#, "stray character"),
            ("M required password=a b;", "no `=`"),
            (r#"M required password="a;"#, "not closed"),
            ("M required password=Endpoint;Key=b;", "more text follows"),
            ("M required; N required;", "more text follows"),
        ] {
            let error = inline(text).err().unwrap();
            assert!(error.cause.contains(cause), "{text}: {error:?}");
        }
    }

    #[test]
    fn reads_the_sections_of_a_file() {
        let text = "/* two\r\nlines */ Server { S optional a=*; };\r\nKafkaClient {\r\n A REQUIRED;\r B sufficient;\n};";
        let sections = file(text).unwrap();
        let modules: Vec<_> =
            sections["KafkaClient"].iter().map(|m| (m.class.as_str(), m.line)).collect();
        assert_eq!(modules, [("A", 4), ("B", 5)]);
    }

    #[test]
    fn names_the_line_at_which_the_jdk_refuses_a_file() {
        for (text, line, cause) in [
            ("A\nM required;", 2, "`{`"),
            ("A {\nM required a=b\n};", 3, "does not end with `;`"),
            ("A {\nM required;\n}", 3, "`;` must follow"),
            ("A {\nM required;", 2, "no `}`"),
            ("A {\nM required a='b';\n};", 2, "single quotes"),
            ("A {\nM required a=\"b;\n};", 2, "not closed"),
            ("A {};\nA {};", 2, "same name"),
            ("{};", 1, "name is expected"),
            ("# comment\nA {};", 1, "does not start a comment"),
            ("A {\n# M required;\n};", 2, "does not start a comment"),
            ("A {\nM required\n# a=b\n;\n};", 3, "does not start a comment"),
        ] {
            let error = file(text).err().unwrap();
            assert!(error.line == line && error.cause.contains(cause), "{text}: {error:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_password_survives_quoting(secret in r#"[ -~é😀"\\]{0,30}"#) {
            let quoted = secret.replace('\\', r"\\").replace('"', r#"\""#);
            prop_assert_eq!(password(&format!("password=\"{quoted}\";")), secret);
        }
    }
}
