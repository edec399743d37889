//! The kinds of input that can be generated, and the generator for them.

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Input {
    Flag,
    Integer {
        low: i64,
        high: i64,
    },
    Fraction,
    Text,
    /// Bytes in a string, for a driver that reads those much faster than a list.
    Base64,
    List(Box<Input>),
}

impl Input {
    pub fn integer(bits: u32, is_signed: bool) -> Self {
        let high = (1i64 << (bits.min(62) - u32::from(is_signed))) - 1;
        Self::Integer { low: if is_signed { -high } else { 0 }, high }
    }

    pub fn list(self) -> Self {
        Self::List(self.into())
    }

    pub fn has_many_values(&self) -> bool {
        !matches!(self, Self::Flag | Self::Integer { .. })
    }

    fn depth(&self) -> u32 {
        match self {
            Self::List(item) if **item != Self::Text => 1 + item.depth(),
            Self::List(_) | Self::Text | Self::Base64 => 1,
            _ => 0,
        }
    }

    /// Python that draws one.
    fn drawn(&self) -> String {
        let bound = |bound: i64| {
            if bound.abs() >> 31 > 0 {
                format!("{}2**31", if bound < 0 { "-" } else { "" })
            } else {
                bound.to_string()
            }
        };
        match self {
            Self::Flag => "random.random() < 0.5".into(),
            Self::Integer { high, .. } => format!("whole(0, {})", bound(*high)),
            Self::Fraction => "round(random.uniform(0, 100), 3)".into(),
            Self::Text => "text(n)".into(),
            Self::Base64 => "base64.b64encode(random.randbytes(length(n))).decode()".into(),
            Self::List(item) => match **item {
                Self::Integer { low, high } => {
                    format!("integers(length(n), {}, {})", bound(low), bound(high))
                }
                Self::Fraction => "fractions(length(n))".into(),
                Self::Text => "words(length(n))".into(),
                _ => format!("several(length(n), lambda: {})", item.drawn()),
            },
        }
    }
}

/// The largest size worth trying: cases have to stay small enough to generate by the hundred.
pub(super) fn longest(inputs: &[Input]) -> u64 {
    [1_000_000_000, 2000, 60, 12]
        [inputs.iter().map(Input::depth).max().unwrap_or(0).min(3) as usize]
}

/// Where a wrong length `is_unchecked`, it is no error but a stray read, so all lists get the same.
pub(super) fn generator(inputs: &[Input], is_unchecked: bool) -> String {
    let has_lists = inputs.iter().any(|input| input.depth() > 0);
    // An integer beside a list is most often a count or an index.
    let drawn = |input: &Input| match input {
        Input::Integer { high, .. } if has_lists => format!(
            "whole(1, {})",
            if *high < 2000 { format!("min(n, {high})") } else { "n".into() }
        ),
        _ => input.drawn(),
    };
    let arguments: Vec<String> = inputs.iter().map(drawn).collect();
    let generator = include_str!("templates/cases.py").replacen(
        "return []",
        &format!("return [{}]", arguments.join(", ")),
        1,
    );
    let generator = if generator.contains("base64.") {
        generator.replacen("import json", "import base64\nimport json", 1)
    } else {
        generator
    };
    if is_unchecked {
        generator.replacen("SAME_LENGTHS = 0.9", "SAME_LENGTHS = 1.0", 1)
    } else {
        generator
    }
}

/// What stands between `open` and `close`, if the name before that is one of `names`.
pub(super) fn inside<'t>(
    text: &'t str,
    names: &[&str],
    [open, close]: [char; 2],
) -> Option<&'t str> {
    let (name, rest) = text.split_once(open)?;
    rest.strip_suffix(close)
        .filter(|_| names.contains(&name.rsplit(['.', ':']).next().unwrap_or_default()))
}

/// The parts of a list, split at the commas that are inside no brackets or quotes.
pub(super) fn split_list(text: &str) -> Vec<&str> {
    let (mut depth, mut quote, mut is_over) = (0, None, false);
    let is_end = |c: char| {
        match (quote, c) {
            _ if is_over => return true,
            (Some(open), _) => quote = (c != open).then_some(open),
            (None, '"' | '\'') => quote = Some(c),
            (None, '[' | '(' | '{') => depth += 1,
            (None, ']' | ')' | '}') => depth -= 1,
            _ => {}
        }
        is_over = depth < 0;
        is_over || c == ',' && depth == 0 && quote.is_none()
    };
    text.split(is_end).map(str::trim).take_while(|part| !part.is_empty()).collect()
}

pub(super) fn unsupported(parameter: &str) -> String {
    format!("`{parameter}` is not a number, a string, bytes or a list of those")
}
