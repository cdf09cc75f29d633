//! Render targets, as PNG files within the page.

use std::io;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use eusim_run::Picture;
use serde::Serialize;

/// A larger picture is shrunk to this many pixels a side.
const LARGEST: u32 = 384;
const SHOWN_HEIGHT: u32 = 160;

#[derive(Serialize)]
pub struct Image {
    caption: String,
    size: [u32; 2],
    /// The width on the screen, where pictures are equally tall unless they are very wide.
    shown_width: u32,
    is_shrunk: bool,
    base64: String,
}

impl Image {
    pub fn new(caption: String, picture: &Picture) -> io::Result<Self> {
        let (mut shown, mut png) = (picture.shrunk(LARGEST), Vec::new());
        // Many programs leave any value in alpha, and a screen ignores it too.
        (shown.rgba.iter_mut().skip(3).step_by(4)).for_each(|alpha| *alpha = u8::MAX);
        shown.write_png(&mut png)?;
        Ok(Self {
            caption,
            size: picture.size,
            shown_width: (SHOWN_HEIGHT * shown.size[0] / shown.size[1].max(1)).clamp(1, LARGEST),
            is_shrunk: shown.size != picture.size,
            base64: STANDARD.encode(png),
        })
    }
}
