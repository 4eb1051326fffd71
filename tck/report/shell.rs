//! Words of a shell command, in which text stays text and credentials stay variables.

use std::fmt;

use crate::printable::printable;

/// One argument of a command line.
#[derive(Debug, Clone)]
pub(crate) struct ShellWord(Vec<Piece>);

#[derive(Debug, Clone)]
enum Piece {
    Text(String),
    Variable(String),
}

impl ShellWord {
    /// A word that the shell passes on as it is.
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self(vec![Piece::Text(text.into())])
    }

    /// Puts a shell variable wherever the word holds `value`.
    #[must_use]
    pub(crate) fn substitute(self, value: &str, variable: &str) -> Self {
        let mut pieces = Vec::new();
        for piece in self.0 {
            match piece {
                Piece::Text(text) if !value.is_empty() => {
                    for part in text.split(value) {
                        pieces.push(Piece::Text(part.to_owned()));
                        pieces.push(Piece::Variable(variable.to_owned()));
                    }
                    pieces.pop();
                }
                other => pieces.push(other),
            }
        }
        Self(pieces)
    }
}

impl fmt::Display for ShellWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Variable(name) => write!(f, "\"${name}\""),
            Piece::Text(text) if text.is_empty() && self.0.len() > 1 => Ok(()),
            Piece::Text(text) => write_quoted(f, text),
        })
    }
}

/// Single quotes keep JSON readable, which the double quotes of general quoting libraries do not.
fn write_quoted(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./:=,@+".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_bare) {
        f.write_str(text)
    } else if printable(text) == text {
        write!(f, "'{}'", text.replace('\'', r"'\''"))
    } else {
        let escaped = text.as_bytes().escape_ascii().to_string();
        write!(f, "$'{}'", escaped.replace('#', r"\x23"))
    }
}

/// The variable that stands for a credential, from the option that carries it: `bearer` gives
/// `A2A_TCK_BEARER`, and `header X-Key` gives `A2A_TCK_HEADER_X_KEY`.
pub(crate) fn variable_for(option: &str) -> String {
    let name = option.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    format!("A2A_TCK_{}", name.to_ascii_uppercase())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_back_the_same_text() {
        for text in [
            "",
            "a b",
            "it's $(id) `id` \\ !",
            "\x1b[2J\n'é\"\\##[x]",
            "xKEYy KEY",
        ] {
            let word = ShellWord::new(text).substitute("KEY", "SECRET").to_string();
            assert_eq!(printable(&word), word);
            assert!(!word.contains("KEY"));
            let output = std::process::Command::new("bash")
                .args(["-c", &format!("printf %s {word}")])
                .env("SECRET", "KEY")
                .output()
                .unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), text);
        }
    }
}
