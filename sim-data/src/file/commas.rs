//! Tells when a row's commas may lie within one number, and not between columns.

use super::Element;

/// Whether `row` could be one number of this type, as `0,5` and `1,000` could.
pub fn may_be_one_number(row: &str, element: Element) -> bool {
    let Some((whole, rest)) = row.trim_start_matches(['-', '+']).split_once(',') else {
        return false;
    };
    let (fraction, _exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, ""));
    let has_decimal_comma = element.is_float() && is_digits(fraction);
    let (groups, _fraction) = rest.split_once('.').unwrap_or((rest, ""));
    let has_thousands = element.size > 1
        && whole.len() <= 3
        && !whole.starts_with('0')
        && (groups.split(',')).all(|group| group.len() == 3 && is_digits(group));
    is_digits(whole) && (has_decimal_comma || has_thousands)
}

/// Whether a field after a comma starts as in `1,000` or `1,05`, which no column's number does.
pub fn has_padded_field(row: &str) -> bool {
    let mut fields = row.split(",0").skip(1);
    fields.any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
