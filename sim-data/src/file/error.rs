//! Why a file cannot fill a buffer.

use std::io;

use crate::picture::PngError;
use crate::{Element, MAX_BYTES};

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("this is not text in UTF-8")]
    Encoding,
    #[error("line {0} of this text has `{1:.40}`, which is not a number of type {2}")]
    Field(usize, String, Element),
    #[error("line {0} of this text has {1} columns, and the first row {2}")]
    Columns(usize, usize, usize),
    #[error(
        "line {0} of this text names several columns; keep one, or delete the line to read all of them row by row"
    )]
    NamedColumns(usize),
    #[error(
        "line {line} of this text has `{row:.40}`, which could be one number or {columns} columns; write numbers with a decimal point and no commas, or state `count = {count}` if these are columns"
    )]
    Commas {
        line: usize,
        row: String,
        columns: usize,
        count: usize,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum NumpyError {
    #[error("this is not what `numpy.save` writes for an array of numbers: {0}")]
    Array(#[from] io::Error),
    #[error("this is not a whole archive as `numpy.savez` writes it: {0}")]
    Archive(#[from] zip::result::ZipError),
    #[error("its dtype is {0}; convert it to integers or floats with `astype`")]
    DType(String),
    #[error("its header promises {promised} bytes of data, but it has {found}")]
    Length { promised: u64, found: usize },
    #[error("it holds the arrays [{}]; choose one with `array = \"NAME\"`", .0.join(", "))]
    Choice(Vec<String>),
}

#[derive(Debug, thiserror::Error)]
pub enum DataFileError {
    #[error("`type` is missing; write `type = \"f32\"`, for example")]
    NoType,
    #[error("it holds {found}, not {wanted}; change `type`, or convert the file")]
    OtherType { found: Element, wanted: Element },
    #[error("its {0} bytes are not a whole number of {1} elements")]
    PartialElement(usize, Element),
    #[error("its {0} bytes take the scenario past the limit of {gib} GiB", gib = MAX_BYTES >> 30)]
    TooLarge(u64),
    #[error("this is a Git LFS pointer, not the data; fetch the data with `git lfs pull`")]
    LfsPointer,
    #[error(
        "this is {0}, not raw elements; unpack or convert it, or write `read_as = \"raw\"` to take its bytes"
    )]
    Foreign(&'static str),
    #[error("`array` chooses within an .npz file, and this is not one")]
    NotAnArchive,
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("cannot unpack the array into a temporary file: {0}")]
    Unpacking(std::io::Error),
    #[error(transparent)]
    Png(#[from] PngError),
    #[error(transparent)]
    Numpy(#[from] NumpyError),
    #[error("{0}; to take the file's bytes, write `read_as = \"raw\"`")]
    Table(#[from] TableError),
}
