//! A capture's container: a header, and then records, each its length and one Zstandard frame.
//!
//! The header says how many bytes of records are complete, and is rewritten after each. So a file
//! whose writer was killed is whole up to there, and one that was cut short later is known as such.
//!
//! Numbers are little-endian, and a record's length takes 8 bytes. A frame holds `postcard` data.
//! The first record has the machine, and any lines that an extracted dispatch found in the caches.
//! Each other record has a batch, with up to two trailers: its kernels' notes, and its times.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Take, Write};
use std::path::Path;

use bytemuck::{Pod, Zeroable};
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAGIC: [u8; 8] = *b"\x89EUSIM\r\n";
const VERSION: u32 = 1;
/// The limit on a record's decompressed size.
const LARGEST_RECORD: u64 = 16 << 30;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    version: u32,
    /// The CRC-32 of the records.
    checksum: u32,
    length: u64,
}

/// Whether `path` is a regular file that starts with a capture's magic, even if truncated in it.
pub fn is_capture(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path)
            .and_then(|file| file.take(6).read_to_end(&mut start))
            .is_ok_and(|read| read > 0 && MAGIC.starts_with(&start))
}

pub(super) struct Writer {
    file: File,
    checksum: crc32fast::Hasher,
    length: u64,
}

impl Writer {
    pub fn new(file: File) -> Self {
        Self {
            file,
            checksum: crc32fast::Hasher::new(),
            length: 0,
        }
    }

    pub fn append(&mut self, record: &impl Serialize) -> io::Result<()> {
        let packed =
            zstd::bulk::compress(&postcard::to_stdvec(record).map_err(io::Error::other)?, 0)?;
        self.file
            .seek(SeekFrom::Start(size_of::<Header>() as u64 + self.length))?;
        for bytes in [&(packed.len() as u64).to_le_bytes()[..], &packed] {
            self.file.write_all(bytes)?;
            self.checksum.update(bytes);
            self.length += bytes.len() as u64;
        }
        let header = Header {
            magic: MAGIC,
            version: VERSION,
            checksum: self.checksum.clone().finalize(),
            length: self.length,
        };
        self.file.rewind()?;
        self.file.write_all(bytemuck::bytes_of(&header))
    }
}

pub(super) struct Reader(Take<BufReader<File>>);

impl Reader {
    /// Opens a capture, and checks its header and the checksum of all its records.
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = BufReader::new(File::open(path)?);
        let mut header = Header::zeroed();
        let present = file
            .get_ref()
            .metadata()?
            .len()
            .checked_sub(size_of::<Header>() as u64);
        let present = present.ok_or_else(|| {
            io::Error::other("the capture is truncated: it ends within its header")
        })?;
        file.read_exact(bytemuck::bytes_of_mut(&mut header))?;
        let Header {
            magic,
            version,
            checksum,
            length,
        } = header;
        if magic != MAGIC {
            return Err(damaged(
                "its line endings were converted, or its first bytes overwritten",
            ));
        }
        if version != VERSION {
            return Err(io::Error::other(format!(
                "the capture has format {version}, and this eusim reads format {VERSION}"
            )));
        }
        if present < length {
            return Err(io::Error::other(format!(
                "the capture is truncated: it has {present} of its {length} bytes of records"
            )));
        }
        let (mut records, mut hasher) = (file.take(length), crc32fast::Hasher::new());
        while let bytes @ [_, ..] = io::BufRead::fill_buf(&mut records)? {
            hasher.update(bytes);
            let count = bytes.len();
            io::BufRead::consume(&mut records, count);
        }
        if hasher.finalize() != checksum {
            return Err(damaged("its checksum is wrong"));
        }
        let mut file = records.into_inner();
        file.seek(SeekFrom::Start(size_of::<Header>() as u64))?;
        Ok(Self(file.take(length)))
    }

    /// Reads a record, and up to two trailers, with which it is written as a tuple.
    pub fn next<T, First, Second>(&mut self) -> io::Result<Option<(T, First, Second)>>
    where
        T: DeserializeOwned,
        First: DeserializeOwned + Default,
        Second: DeserializeOwned + Default,
    {
        if self.0.limit() == 0 {
            return Ok(None);
        }
        let (mut length, mut bytes) = ([0; 8], Vec::new());
        self.0.read_exact(&mut length).map_err(damaged)?;
        let unpacked = zstd::Decoder::with_buffer((&mut self.0).take(u64::from_le_bytes(length)))?;
        unpacked
            .take(LARGEST_RECORD)
            .read_to_end(&mut bytes)
            .map_err(damaged)?;
        let (record, rest) = postcard::take_from_bytes(&bytes).map_err(damaged)?;
        let (first, rest) = trailer(rest)?;
        Ok(Some((record, first, trailer(rest)?.0)))
    }
}

fn trailer<T: DeserializeOwned + Default>(bytes: &[u8]) -> io::Result<(T, &[u8])> {
    match bytes {
        [] => Ok((T::default(), bytes)),
        _ => postcard::take_from_bytes(bytes).map_err(damaged),
    }
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the capture is damaged: {cause}"))
}
