//! A command from the task file. It is split into words as a shell would, and never given to one.

use std::collections::BTreeMap;

use hardwon_core::{Error, Result};

const SHELL_OPERATORS: &[&str] =
    &["&&", "||", "|", ";", ">", ">>", "<", "2>&1", "&", "2>/dev/null", ">/dev/null"];

/// A program with its arguments, and the variables set before it.
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    /// The `NAME=value` words at its start.
    pub environment: BTreeMap<String, String>,
    /// The program and its arguments, some of which may be placeholders.
    pub words: Vec<String>,
}

impl Command {
    /// Parses the value of `key`. It must hold each of `required`, and may hold each of `optional`.
    pub fn parse(key: &str, text: &str, required: &[&str], optional: &[&str]) -> Result<Self> {
        Self::of_words(key, split(key, text)?, required, optional)
    }

    /// Parses the value of `key` as steps joined by `&&`.
    pub fn parse_steps(key: &str, text: &str) -> Result<Vec<Self>> {
        split(key, text)?
            .split(|word| word == "&&")
            .map(|step| Self::of_words(key, step.to_vec(), &[], &[]))
            .collect()
    }

    /// A command with no variables of its own.
    pub fn of(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { environment: BTreeMap::new(), words: words.into_iter().map(Into::into).collect() }
    }

    /// One command that runs `steps` until one fails. Every word is quoted, so the shell adds nothing.
    pub fn chain(steps: &[Self]) -> Self {
        let line = |step: &Self| {
            let variables = step
                .environment
                .iter()
                .map(|(name, value)| format!("{name}={}", Self::quoted(value)));
            variables
                .chain(step.words.iter().map(|word| Self::quoted(word)))
                .collect::<Vec<_>>()
                .join(" ")
        };
        match steps {
            [only] => only.clone(),
            _ => Self::of(["sh", "-c", &steps.iter().map(line).collect::<Vec<_>>().join(" && ")]),
        }
    }

    /// `word` as a shell reads it back.
    pub fn quoted(word: &str) -> String {
        shlex::Quoter::new().allow_nul(true).quote(word).expect("only a NUL is refused").into()
    }

    fn of_words(
        key: &str,
        mut words: Vec<String>,
        required: &[&str],
        optional: &[&str],
    ) -> Result<Self> {
        let refuse = |problem: String, remedy: String| {
            Err(Error::input(format!("`{key}` {problem}"), remedy))
        };
        let assignment = |word: &String| {
            let (name, value) = word.split_once('=')?;
            name.chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '_')
                .then(|| (name.to_owned(), value.to_owned()))
        };
        let assignments: Vec<_> = words.iter().map_while(assignment).collect();
        words.drain(..assignments.len());
        if words.is_empty() {
            return refuse("is empty".into(), "Give a command, or remove the key.".into());
        }
        if let Some(operator) = words.iter().find(|word| SHELL_OPERATORS.contains(&word.as_str())) {
            let remedy = "Put the steps in a script, or write it as: sh -c '…'";
            return refuse(
                format!("has the shell operator {operator}, and no shell runs it"),
                remedy.into(),
            );
        }
        for placeholder in ["{seed}", "{case}", "{answer}", "{expected}"] {
            let is_whole = words.iter().any(|word| word == placeholder);
            if words.iter().any(|word| word.contains(placeholder) && word != placeholder) {
                return refuse(
                    format!("has {placeholder} inside an argument"),
                    format!("Make it an argument of its own, as in: --option {placeholder}"),
                );
            } else if required.contains(&placeholder) && !is_whole {
                return refuse(
                    format!("lacks {placeholder}"),
                    format!("Pass it as an argument: {} {placeholder}", words.join(" ")),
                );
            } else if is_whole
                && !required.contains(&placeholder)
                && !optional.contains(&placeholder)
            {
                return refuse(
                    format!("can't use {placeholder}"),
                    "Remove it. A case arrives on standard input.".into(),
                );
            }
        }
        Ok(Self { environment: assignments.into_iter().collect(), words })
    }

    /// The words, with each placeholder replaced by its value.
    pub fn filled(&self, values: &[(&str, String)]) -> Vec<String> {
        let fill = |word: &String| {
            values.iter().find(|(name, _)| name == word).map_or(word, |(_, value)| value).clone()
        };
        self.words.iter().map(fill).collect()
    }

    /// The words of the command and of any script that is one of its arguments.
    pub fn mentions(&self) -> impl Iterator<Item = &str> {
        let parts =
            self.words.iter().flat_map(|word| word.split([' ', ';', '\'', '"', '=', '|', '<']));
        self.words.iter().map(String::as_str).chain(parts).filter(|part| !part.is_empty())
    }
}

fn split(key: &str, text: &str) -> Result<Vec<String>> {
    shlex::split(text).ok_or_else(|| {
        Error::input(format!("`{key}` has a quote that is never closed"), "Close it.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_fills_one_whole_argument_whatever_it_holds() {
        let command =
            Command::parse("check", "MODE=fast python3 'my check.py' {answer}", &["{answer}"], &[])
                .unwrap();
        assert_eq!(command.environment["MODE"], "fast");
        assert_eq!(
            command.filled(&[("{answer}", "a; rm $HOME".into())]),
            ["python3", "my check.py", "a; rm $HOME"]
        );
    }

    #[test]
    fn steps_run_in_turn_and_their_words_stay_text() {
        let steps = Command::parse_steps(
            "build",
            r#"A="it's" printenv A && echo '$A;' '*' && false && echo no"#,
        )
        .unwrap();
        let words = Command::chain(&steps).words;
        let output = std::process::Command::new(&words[0]).args(&words[1..]).output().unwrap();
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"it's\n$A; *\n"[..]));
    }

    #[test]
    fn what_would_need_a_shell_or_lose_the_seed_is_refused() {
        for (text, cause) in [
            ("gen {seed} | head", "shell operator"),
            ("sh -c 'gen {seed}'", "inside an argument"),
            ("gen", "lacks {seed}"),
            ("gen {seed} {case}", "can't use {case}"),
            ("gen '{seed}", "quote"),
            ("", "empty"),
        ] {
            let error = Command::parse("generate", text, &["{seed}"], &[]).unwrap_err();
            assert!(error.message.contains(cause), "{text}: {error}");
        }
    }
}
