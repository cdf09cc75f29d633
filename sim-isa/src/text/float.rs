//! The values that Mesa shows beside floating-point immediates.

/// Formats `value` as C's `%g` does: six significant digits, without trailing zeros.
pub fn general(value: f64) -> String {
    const DIGITS: i32 = 6;
    let sign = if value.is_sign_negative() { "-" } else { "" };
    let size = value.abs();
    let scientific = format!("{size:.*e}", DIGITS as usize - 1);
    let Some((mantissa, Ok(exponent))) = scientific
        .split_once('e')
        .map(|(mantissa, exponent)| (mantissa, exponent.parse::<i32>()))
    else {
        return format!("{sign}{}", if value.is_nan() { "nan" } else { "inf" });
    };
    if (-4..DIGITS).contains(&exponent) {
        let fixed = format!("{size:.*}", (DIGITS - 1 - exponent) as usize);
        format!("{sign}{}", trim(&fixed))
    } else {
        format!("{sign}{}e{exponent:+03}", trim(mantissa))
    }
}

fn trim(digits: &str) -> &str {
    if digits.contains('.') {
        digits.trim_end_matches('0').trim_end_matches('.')
    } else {
        digits
    }
}

/// An element of a `VF`: a sign, three exponent bits biased by 3, and four fraction bits.
pub fn restricted(bits: u8) -> f64 {
    let size = match bits & 0x7f {
        0 => 0.0,
        rest => f64::from(16 + (rest & 15)) * f64::from(1u8 << (rest >> 4)) / 128.0,
    };
    if bits & 0x80 == 0 { size } else { -size }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn general_agrees_with_printf() {
        for (value, printed) in [
            (0.0, "0"),
            (-0.0, "-0"),
            (100000.0, "100000"),
            (999999.5, "1e+06"),
            (0.0001, "0.0001"),
            (0.00001234567, "1.23457e-05"),
            (-1.0 / 3.0, "-0.333333"),
            (1.5e300, "1.5e+300"),
            (f64::NEG_INFINITY, "-inf"),
            (f64::NAN, "nan"),
        ] {
            assert_eq!(general(value), printed);
        }
    }
}
