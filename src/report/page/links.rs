//! Finds the offsets of instructions in a report's words, so that a page can link them to the code.

/// Splits text into pieces, of which every second is an offset, as in `at 0x0040: mov`. The numbers
/// within an instruction, such as its descriptors, are not offsets.
pub fn around_offsets(text: &str) -> Vec<String> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (start, _) in text.match_indices("0x") {
        let digits = text[start + 2..].bytes().take_while(u8::is_ascii_hexdigit);
        let end = start + 2 + digits.count();
        let (before, after) = (&text[..start], &text[end..]);
        let is_introduced = ["at ", "from ", "to "]
            .iter()
            .any(|word| before.ends_with(word));
        let is_offset = is_introduced || after.starts_with(": ") || end - start == text.len();
        if is_offset && start >= done {
            pieces.extend([&text[done..start], &text[start..end]].map(String::from));
            done = end;
        }
    }
    pieces.push(text[done..].to_owned());
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_is_found_and_a_descriptor_is_not() {
        assert_eq!(
            around_offsets("9% at 0x0100: send g1 0x0040 0x0\nvs 0x0020: mov"),
            [
                "9% at ",
                "0x0100",
                ": send g1 0x0040 0x0\nvs ",
                "0x0020",
                ": mov"
            ]
        );
        assert_eq!(around_offsets("0x0040"), ["", "0x0040", ""]);
    }
}
