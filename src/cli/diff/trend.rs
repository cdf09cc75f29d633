//! Whether the changes in a measure lean one way, by a confidence interval as in shader-db's report.

use serde::Serialize;

/// The 97.5th percentile of Student's t distribution, for 1 to 10 degrees of freedom.
const STUDENT: [f64; 10] = [
    12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228,
];
/// The same percentile of the normal distribution.
const NORMAL: f64 = 1.959964;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Helped,
    Hurt,
    Inconclusive,
}

/// The relative changes of the items that changed, as fractions.
#[derive(Serialize)]
pub struct Trend {
    pub least: f64,
    pub median: f64,
    pub most: f64,
    pub mean: f64,
    /// The 95% confidence interval of the mean.
    pub interval: [f64; 2],
    /// Conclusive only if the interval leaves out zero.
    pub verdict: Verdict,
}

fn student(freedom: usize) -> f64 {
    // Beyond the table, the first terms of Fisher's expansion are right to three digits.
    let (z, n) = (NORMAL, freedom as f64);
    let first = (z.powi(3) + z) / (4.0 * n);
    let second = (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / (96.0 * n * n);
    (STUDENT.get(freedom - 1).copied()).unwrap_or(z + first + second)
}

/// The mean of two values or more, and its confidence interval.
fn mean(values: &[f64]) -> (f64, [f64; 2]) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let margin = student(values.len() - 1) * (squares / (count - 1.0) / count).sqrt();
    (mean, [mean - margin, mean + margin])
}

impl Trend {
    /// `changes` has each changed item's values before and after. A rise from nothing has no
    /// relative size, and is left out. Fewer than three show no trend.
    pub fn new(changes: &[(u64, u64)]) -> Option<Self> {
        let difference = |&(before, after): &(u64, u64)| after as f64 - before as f64;
        let sized = changes.iter().filter(|(before, _)| *before > 0);
        let mut relative = Vec::from_iter(sized.map(|own| difference(own) / own.0 as f64));
        relative.sort_by(f64::total_cmp);
        let [least, _, .., most] = relative[..] else {
            return None;
        };
        let ((mean, interval), count) = (mean(&relative), relative.len());
        Some(Self {
            least,
            median: (relative[count / 2] + relative[(count - 1) / 2]) / 2.0,
            most,
            mean,
            interval,
            verdict: match interval {
                [_, high] if high < 0.0 => Verdict::Helped,
                [low, _] if low > 0.0 => Verdict::Hurt,
                _ => Verdict::Inconclusive,
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_percentiles_are_those_of_the_published_tables() {
        for (freedom, published) in [(11, 2.201), (20, 2.086), (30, 2.042), (120, 1.980)] {
            assert!((student(freedom) - published).abs() < 0.003, "{freedom}");
        }
    }

    #[test]
    fn a_trend_is_conclusive_only_if_its_interval_leaves_out_zero() {
        // -10%, -12% and -14% have a standard deviation of 2%: the margin is 4.303 * 2% / sqrt(3).
        let steady = Trend::new(&[(100, 90), (100, 86), (100, 88)]).unwrap();
        assert_eq!((steady.verdict, steady.median), (Verdict::Helped, -0.12));
        assert!((steady.interval[1] - (-0.12 + 0.04969)).abs() < 1e-4);
        let scattered = Trend::new(&[(100, 99), (100, 50), (100, 98)]).unwrap();
        assert_eq!(scattered.verdict, Verdict::Inconclusive);
        assert!(Trend::new(&[(100, 90), (100, 80), (0, 1)]).is_none());
    }
}
