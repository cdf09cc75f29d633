//! A render target in a report.

use eusim_run::Picture;
use serde::Serialize;

/// A thumbnail's characters, from dark to light.
const SHADES: &[u8] = b" .:-=+*#%@";
const COLUMNS: u32 = 22;

#[derive(Serialize)]
pub struct TargetReport {
    /// The target's index in the binding table.
    index: u8,
    size: [u32; 2],
    /// The CRC-32 of its pixels, at eight bits a channel.
    pub checksum: String,
    #[serde(skip)]
    pub thumbnail: String,
}

impl TargetReport {
    pub fn new(index: u8, picture: &Picture) -> Self {
        let [width, height] = picture.size;
        // A character is twice as tall as it is wide.
        let rows = (COLUMNS * height / width / 2).clamp(1, COLUMNS);
        let shade = |column: u32, row: u32| {
            let (x, y) = (
                (2 * column + 1) * width / (2 * COLUMNS),
                (2 * row + 1) * height / (2 * rows),
            );
            let brightness: usize = picture.rgba[4 * (y * width + x) as usize..][..3]
                .iter()
                .copied()
                .map(usize::from)
                .sum();
            char::from(SHADES[brightness * SHADES.len() / (3 * 256)])
        };
        let lines: Vec<String> = (0..rows)
            .map(|row| (0..COLUMNS).map(|column| shade(column, row)).collect())
            .collect();
        Self {
            index,
            size: picture.size,
            checksum: format!("{:08x}", crc32fast::hash(&picture.rgba)),
            thumbnail: lines.join("\n"),
        }
    }
}
