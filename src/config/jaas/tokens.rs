//! JAAS text split as `java.io.StreamTokenizer` splits it, since that decides what a password is.

use std::iter::Peekable;
use std::str::Chars;

use crate::config::Secret;

/// Kafka and the JDK each have a parser, and set the tokenizer up a little differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Inline,
    File,
}

#[derive(PartialEq, Eq)]
pub(super) enum Token {
    /// A bare word, or a string without its quotes.
    Text(Secret),
    /// A string in single quotes, in the dialect that refuses them.
    SingleQuoted,
    /// Any other character. That includes a leading digit: Java reads a number there, which is never allowed.
    Symbol(char),
    End,
}

pub(super) struct Tokens<'a> {
    chars: Peekable<Chars<'a>>,
    dialect: Dialect,
    /// The line of the latest token.
    pub line: usize,
    /// The first line on which a string ran to the end. Java allows that, but it explains a later error.
    pub unclosed_quote: Option<usize>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        Self { chars: text.chars().peekable(), dialect, line: 1, unclosed_quote: None }
    }

    pub fn next(&mut self) -> Token {
        loop {
            return match self.advance() {
                None => Token::End,
                // Java refuses a no-break space, which a line that is pasted from a web page often has.
                Some('\0'..=' ' | '\u{a0}') => continue,
                Some('/') => {
                    self.skip_comment();
                    continue;
                }
                Some('\'') if self.dialect == Dialect::File => Token::SingleQuoted,
                Some(quote @ ('"' | '\'')) => Token::Text(self.string(quote)),
                Some(first) if self.dialect.starts_word(first) => Token::Text(self.word(first)),
                Some(other) => Token::Symbol(other),
            };
        }
    }

    fn advance(&mut self) -> Option<char> {
        let c = self.chars.next()?;
        if c == '\n' || (c == '\r' && self.chars.peek() != Some(&'\n')) {
            self.line += 1;
        }
        Some(c)
    }

    fn next_in_line(&mut self) -> Option<char> {
        self.chars.next_if(|c| !matches!(c, '\n' | '\r'))
    }

    /// Even a lone `/` starts a comment, which is why a path needs quotes. It takes the next
    /// character with it, even a line's end.
    fn skip_comment(&mut self) {
        if self.advance() != Some('*') {
            while self.next_in_line().is_some() {}
            return;
        }
        while let Some(c) = self.advance() {
            if c == '*' && self.chars.next_if_eq(&'/').is_some() {
                return;
            }
        }
    }

    fn word(&mut self, first: char) -> Secret {
        let dialect = self.dialect;
        let continues = |&c: &char| dialect.starts_word(c) || matches!(c, '0'..='9' | '.' | '-');
        let mut word = String::from(first);
        word.extend(std::iter::from_fn(|| self.chars.next_if(continues)));
        Secret::new(word)
    }

    fn string(&mut self, quote: char) -> Secret {
        let mut text = String::new();
        loop {
            match self.next_in_line() {
                Some('\\') => text.extend(self.escape()),
                Some(c) if c == quote => break,
                Some(c) => text.push(c),
                None => {
                    self.unclosed_quote.get_or_insert(self.line);
                    break;
                }
            }
        }
        Secret::new(text)
    }

    fn escape(&mut self) -> Option<char> {
        Some(match self.advance()? {
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            first @ '0'..='7' => {
                let mut code = first.to_digit(8)?;
                for _ in 0..if first <= '3' { 2 } else { 1 } {
                    let Some(digit) = self.chars.next_if(|c| c.is_digit(8)) else { break };
                    code = code * 8 + digit.to_digit(8)?;
                }
                char::from_u32(code)?
            }
            other => other,
        })
    }
}

impl Dialect {
    fn starts_word(self, c: char) -> bool {
        matches!(c, 'a'..='z' | 'A'..='Z' | '_' | '$' | '\u{a1}'..)
            || (c == '*' && self == Self::File)
    }
}
