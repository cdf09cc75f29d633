//! Well-known kinds of file whose headers must not be taken for elements.

pub const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const PICKLE: &str = "a Python pickle";

/// How each kind starts. Each mark is long enough not to start raw data by chance.
const MARKS: &[(&[u8], &str)] = &[
    (b"\x1f\x8b\x08\x00", "a gzip file"),
    (b"\x1f\x8b\x08\x08", "a gzip file"),
    (b"\x28\xb5\x2f\xfd", "a Zstandard file"),
    (b"\xfd7zXZ\x00", "an xz file"),
    (b"BZh91AY&SY", "a bzip2 file"),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive"),
    (ZIP_MAGIC, "a zip archive without NumPy's arrays"),
    (b"\xff\xd8\xff\xe0\x00\x10JFIF", "a JPEG picture"),
    (b"\x89HDF\r\n\x1a\n", "an HDF5 file"),
    (b"MATLAB 5.0", "a MATLAB file"),
    (b"\x80\x04\x95", PICKLE),
    (b"\x80\x05\x95", PICKLE),
    (b"<!DOCTYPE html", "a web page"),
    (b"\xff\xd8\xff\xe1", "a JPEG picture"),
    (b"GIF87a", "a GIF picture"),
    (b"GIF89a", "a GIF picture"),
    (b"II*\x00", "a TIFF picture"),
    (b"MM\x00*", "a TIFF picture"),
    (b"v/1\x01\x02", "an OpenEXR picture"),
    (b"DDS |\x00\x00\x00", "a DDS texture"),
    (b"\xabKTX ", "a KTX texture"),
    (b"fLaC", "a FLAC file"),
    (b"OggS\x00", "an Ogg file"),
    (b"GGUF", "a GGUF file"),
    (b"PAR1\x15", "a Parquet file"),
    (b"ARROW1", "an Arrow file"),
    (b"SIMPLE  =", "a FITS file"),
    (b"SQLite format 3", "an SQLite database"),
    (b"%PDF-", "a PDF file"),
    (b"\x7fELF", "an ELF file, such as a program or a zebin"),
];

/// The kind of file that starts with these bytes.
pub fn by_start(start: &[u8]) -> Option<&'static str> {
    let has = |at: usize, mark: &[u8]| start.get(at..).is_some_and(|rest| rest.starts_with(mark));
    if has(0, b"RIFF") && has(8, b"WAVE") {
        Some("a WAV file")
    } else if has(0, b"RIFF") && has(8, b"WEBP") {
        Some("a WebP picture")
    } else if has(257, b"ustar") {
        Some("a tar archive")
    } else if is_safetensors(start) {
        Some("a safetensors file")
    } else {
        MARKS.iter().find(|row| has(0, row.0)).map(|row| row.1)
    }
}

/// The kind of a whole file. A pickle's mark is short, so its closing full stop counts too.
pub fn by_contents(file: &[u8]) -> Option<&'static str> {
    by_start(file).filter(|&kind| kind != PICKLE || file.ends_with(b"."))
}

/// A safetensors file has no mark: it starts with a 64-bit length, and that much JSON.
fn is_safetensors(start: &[u8]) -> bool {
    let Some((length, rest)) = start.split_first_chunk() else {
        return false;
    };
    let header = &rest[..u64::from_le_bytes(*length).min(rest.len() as u64) as usize];
    let has = |key: &[u8]| header.windows(key.len()).any(|window| window == key);
    header.starts_with(b"{") && (has(b"\"data_offsets\"") || has(b"\"__metadata__\""))
}
