//! TOML as people type and paste it, where the standard is stricter.

use eusim_data::Number;

use crate::error::{Result, bail};

const FENCE: &str = "```";

/// TOML's strings and comments, and the line of a fence, by what opens and closes each.
const VERBATIM: [(&str, &str); 6] = [
    (FENCE, "\n"),
    ("\"\"\"", "\"\"\""),
    ("'''", "'''"),
    ("\"", "\""),
    ("'", "'"),
    ("#", "\n"),
];

/// Writes `.5`, `5.`, `2.5f`, `0X1F`, non-breaking spaces and line ends as TOML requires, and drops
/// Markdown's fences. Lines keep their numbers, and valid TOML keeps its meaning.
pub fn respell(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (mut text, mut respelt) = (text.as_str(), String::new());
    while let Some(first) = text.chars().next() {
        let is_in_word = |c: char| c.is_alphanumeric() || "_.+-:/".contains(c);
        let length = verbatim_length(text)
            .unwrap_or_else(|| text.find(|c| !is_in_word(c)).unwrap_or(text.len()));
        let (word, rest) = text.split_at(length.max(first.len_utf8()));
        let is_float = |digits: &&str| digits.contains('.');
        let digits = word.strip_suffix(['f', 'F']).filter(is_float);
        let number = digits.unwrap_or(word).parse::<Number>();
        let is_mended = (word.contains('.') || word.starts_with("0X"))
            && number.is_ok()
            && word.parse::<toml::Value>().is_err()
            && !rest.trim_start().starts_with('=');
        match number {
            Ok(Number::Float(value)) if is_mended => respelt += &format!("{value:?}"),
            Ok(Number::Integer(value)) if is_mended => respelt += &value.to_string(),
            _ if word.starts_with(FENCE) => respelt += "\n",
            _ if first.is_whitespace() && !first.is_ascii() => respelt += " ",
            _ => respelt += word,
        }
        text = rest;
    }
    respelt
}

fn verbatim_length(text: &str) -> Option<usize> {
    let (open, close) = VERBATIM.iter().find(|row| text.starts_with(row.0))?;
    let mut characters = text.char_indices().skip(open.len());
    while let Some((at, character)) = characters.next() {
        if text[at..].starts_with(close) {
            return Some(at + close.len());
        }
        if character == '\\' && open.starts_with('"') {
            characters.next();
        }
    }
    Some(text.len())
}

/// The value of `--set KEY=VALUE` as TOML.
pub fn setting(key: &str, value: &str) -> String {
    let key = key.trim();
    let counts = ["work.", "machine.", "instruction_limit"];
    let takes_count = counts.iter().any(|start| key.starts_with(start)) || key.ends_with(".count");
    // A PCI ID or an IP version reads as a number.
    let takes_name = key == "platform" && !value.trim_start().starts_with(['"', '\'']);
    let respelt = respell(value);
    let is_toml = respelt.trim().parse::<toml::Value>().is_ok() || value.starts_with(['[', '{']);
    match value.trim().parse::<Number>() {
        Ok(number) if takes_count && number.float().fract() == 0.0 => match number {
            Number::Integer(count) => count.to_string(),
            Number::Float(count) => format!("{count:.0}"),
        },
        _ if is_toml && !takes_name => respelt,
        // The shell has usually eaten a string's quotes.
        _ => toml::Value::from(value).to_string(),
    }
}

/// Explains a failed search for the buffer `word`, if `word` starts as a number does. A number
/// that TOML refuses arrives as a string, and so looks like a buffer's name.
pub fn or_misspelt<T>(found: Result<T>, word: &str) -> Result<T> {
    let is_digit = |c: char| c.is_ascii_digit();
    let unsigned = word.trim().trim_start_matches(['-', '+']);
    if found.is_ok() || !unsigned.trim_start_matches('.').starts_with(is_digit) {
        return found;
    }
    let has_leading_zero =
        (unsigned.strip_prefix('0')).is_some_and(|rest| rest.starts_with(is_digit));
    let cause = match unsigned.parse::<Number>() {
        _ if word.contains(',') => {
            "has a comma; write a number with a decimal point and no commas, or a list as in [2, 5]"
        }
        Ok(_) if has_leading_zero => {
            "has a leading zero, which means octal in C; drop the zero, or start octal with `0o`"
        }
        Ok(number) if number.float() > i64::MAX as f64 => {
            "is beyond the range of a scenario's numbers"
        }
        Ok(_) => "is a string, and names no buffer; write a number without quotes",
        Err(_) => "is not a number, and names no buffer; write a number as in 48, 2.5, 4e3 or 0x1f",
    };
    bail!("`{word}` {cause}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_are_respelt() {
        let text = "a = [.5, -5., 1.e3, 0X1f] # .5\nb = \"\\\" .5\"\nc.0.d = '5.'";
        let respelt = "a = [0.5, -5.0, 1000.0, 31] # .5\nb = \"\\\" .5\"\nc.0.d = '5.'";
        assert_eq!(respell(text), respelt);
    }

    #[test]
    fn what_pasting_adds_is_dropped() {
        let text = "```toml\ra\u{a0}= '\u{a0}' # b\r```";
        assert_eq!(respell(text), "\na = '\u{a0}' # b\n\n");
    }

    #[test]
    fn a_setting_takes_the_type_of_its_key() {
        for (key, value, toml) in [
            ("arguments.a", ".5", "0.5"),
            ("arguments.a", "1E3", "1E3"),
            ("arguments.a", "{ f32 = +.5 }", "{ f32 = 0.5 }"),
            ("work.global", "1E3", "1000"),
            ("work.global", "064", "64"),
            ("work.global", "2.5", "2.5"),
            ("shader.file", "./5.", "\"./5.\""),
            ("platform", "0x9a49", "\"0x9a49\""),
            ("platform", "\"tgl\"", "\"tgl\""),
        ] {
            assert_eq!(setting(key, value), toml);
        }
    }
}
