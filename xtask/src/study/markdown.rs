//! Figures and tables in Markdown.

/// A table whose first `labels` columns are text, and whose others are figures.
pub fn table(
    header: &[&str],
    labels: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let rule = (0..header.len()).map(|column| if column < labels { "---|" } else { "--:|" });
    let rows = rows
        .into_iter()
        .map(|row| format!("| {} |\n", row.join(" | ")));
    let (rule, rows) = (String::from_iter(rule), String::from_iter(rows));
    format!("| {} |\n|{rule}\n{rows}", header.join(" | "))
}

pub fn share(part: usize, whole: usize) -> String {
    match whole {
        0 => "-".to_owned(),
        _ => format!("{:.0}%", 100.0 * part as f64 / whole as f64),
    }
}

/// A ratio as a change, such as `-2.5%` for 0.975.
pub fn change(ratio: Option<f64>) -> String {
    let text = |ratio: f64| format!("{:+.1}%", 100.0 * (ratio - 1.0));
    match ratio.map(text).as_deref() {
        None => "-".to_owned(),
        Some("+0.0%" | "-0.0%") => "0.0%".to_owned(),
        Some(text) => text.to_owned(),
    }
}

/// Values in rising order.
pub struct Spread(pub Vec<f64>);

impl FromIterator<f64> for Spread {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        Self(values)
    }
}

impl Spread {
    /// The value that is nearest to `percent` of the way from the least to the most.
    pub fn percentile(&self, percent: usize) -> Option<f64> {
        let last = self.0.len().checked_sub(1)?;
        Some(self.0[(last * percent + 50) / 100])
    }

    pub fn geometric_mean(&self) -> Option<f64> {
        let sum: f64 = self.0.iter().map(|own| own.ln()).sum();
        (!self.0.is_empty()).then(|| (sum / self.0.len() as f64).exp())
    }

    pub fn share(&self, is_counted: impl Fn(f64) -> bool) -> String {
        share(
            self.0.iter().filter(|&&own| is_counted(own)).count(),
            self.0.len(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_halving_and_a_doubling_cancel() {
        let ratios = Spread::from_iter([2.0, 0.5, 1.0]);
        assert_eq!(change(ratios.geometric_mean()), "0.0%");
        let ends = [0, 50, 100].map(|percent| change(ratios.percentile(percent)));
        assert_eq!(ends, ["-50.0%", "0.0%", "+100.0%"]);
        assert_eq!(change(Spread::from_iter([]).percentile(50)), "-");
    }
}
