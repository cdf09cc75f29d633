use std::io::{Cursor, Write};
use std::path::Path;

use eusim_data::file::{DataFile, InPlace, ReadAs, Wanted, table};
use eusim_data::{Decoded, Element};

#[derive(serde::Deserialize)]
struct Keys {
    r#type: Option<Element>,
    count: Option<u64>,
    array: Option<String>,
    read_as: Option<ReadAs>,
}

impl Keys {
    fn wanted(&self, room: u64) -> Wanted<'_> {
        Wanted {
            element: self.r#type,
            count: self.count,
            array: self.array.as_deref(),
            read_as: self.read_as,
            room,
        }
    }
}

/// The elements of a file, or its error. `keys` are those of its table in a scenario.
fn read(name: &str, bytes: &[u8], keys: &str) -> String {
    let keys: Keys = toml::from_str(keys).unwrap();
    let file = DataFile {
        path: Path::new(name),
        bytes: bytes.to_vec(),
        wanted: keys.wanted(1024),
    };
    match file.decode() {
        Ok(Decoded { element, bytes }) => {
            let numbers = bytes.chunks(element.size);
            let numbers: Vec<_> = numbers.map(|own| element.read(own).to_string()).collect();
            format!("{element}: {}", numbers.join(" "))
        }
        Err(error) => error.to_string(),
    }
}

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}");
    let header = format!("{header:117}\n");
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat()
}

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        let options = zip::write::SimpleFileOptions::default();
        writer.start_file(*name, options).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[track_caller]
fn assert_has(text: String, part: &str) {
    assert!(text.contains(part), "{text}");
}

#[test]
fn an_array_is_converted_or_refused() {
    let array =
        |descr, fortran, shape, data: &[u8]| read("x", &npy(descr, fortran, shape, data), "");
    assert_eq!(
        array(">i2", "False", "(2,)", &[1, 0, 255, 254]),
        "i16: 256 -2"
    );
    assert_eq!(
        array("|u1", "True", "(2, 3)", &[1, 4, 2, 5, 3, 6]),
        "u8: 1 2 3 4 5 6"
    );
    assert_eq!(array("|b1", "False", "()", &[1]), "u8: 1");
    assert_has(array("<c8", "False", "(1,)", &[0; 8]), "dtype is '<c8'");
    assert_has(array("<f4", "False", "(2,)", &[0; 4]), "promises 8 bytes");
    assert_has(
        array("<f4", "False", "(4294967296, 4294967296)", &[]),
        "promises",
    );
}

#[test]
fn an_archive_gives_its_only_array_or_the_chosen_one() {
    let [a, b] = [1, 2].map(|value| npy("|i1", "False", "(1,)", &[value]));
    assert_eq!(read("x.bin", &zip(&[("arr_0.npy", &a)]), ""), "i8: 1");
    let both = zip(&[("a.npy", &a), ("b.npy", &b)]);
    assert_eq!(read("x.npz", &both, "array = 'b'"), "i8: 2");
    assert_has(read("x.npz", &both, ""), "arrays [a, b]");
    assert_has(read("x.npz", &both, "array = 'c'"), "arrays [a, b]");
    assert_has(read("x.npz", &both[..100], ""), "not a whole archive");
    assert_has(
        read("x.npz", &zip(&[("a.npy", &[0; 2000])]), ""),
        "past the limit",
    );
}

#[test]
fn numbers_as_text_are_parsed() {
    for text in [
        "# x\n1.000000000000000000e+00\n2.0e+00\n-3.0e+00\n4.0e+00\n",
        "\u{feff}1, 2\r\n-3, 4\r\n",
        "value\n1\n2\n\n-3\n0x4",
        "1,2\r,\r-3,4\r",
        "  1   2 -3\n 4\n",
        "\"1\";\"2\";\n-3;4;\n",
    ] {
        assert_eq!(
            read("x.dat", text.as_bytes(), "type = 'i32'"),
            "i32: 1 2 -3 4"
        );
    }
    for (text, cause) in [
        ("1,5;2,5\n", "line 1 of this text has `1,5`"),
        ("7,\"1,000\"\n", "has `\"1`"),
        ("1\n2\n#N/A\n3\n", "line 3 of this text has `#N/A`"),
        ("1\n2.5\n", "line 2 of this text has `2.5`"),
        (",0\n0,7\n1,8\n", "line 1 of this text has ``"),
        ("index,x\n0,7\n1,8\n", "names several columns"),
        ("1,2\n3\n", "line 2 of this text has 1 columns"),
        ("[1, 2, 3, 4]", "`[1`"),
    ] {
        assert_has(read("x.dat", text.as_bytes(), "type = 'i32'"), cause);
    }
    assert_has(read("x.csv", b"\xff\xfe1\0", "type = 'i32'"), "UTF-8");
}

#[test]
fn commas_that_may_lie_within_numbers_are_refused() {
    for (text, element, cause) in [
        (
            "Wert\n0,5\n1,5\n2,5",
            "f32",
            "line 2 of this text has `0,5`",
        ),
        (
            "Wert\n1.234,5\n",
            "f32",
            "line 2 of this text has `1.234,5`",
        ),
        ("-0,5\n1,5E-03\n", "f32", "line 1 of this text has `-0,5`"),
        ("1,000\n2,500", "f32", "line 1 of this text has `1,000`"),
        ("1,234.5\n2,500.25", "f32", "`count = 4`"),
        (
            "999\n1,000,000\n",
            "u32",
            "line 2 of this text has `1,000,000`",
        ),
        ("1,000\n", "u32", "one number or 2 columns"),
    ] {
        let keys = format!("type = '{element}'");
        assert_has(read("x.csv", text.as_bytes(), &keys), cause);
    }
    for (text, keys, numbers) in [
        (
            "0,5\n1,5",
            "type = 'f32'\ncount = 4",
            "f32: 0.0 5.0 1.0 5.0",
        ),
        ("0, 5\n1, 5", "type = 'f32'", "f32: 0.0 5.0 1.0 5.0"),
        ("0,5\n1,5.5", "type = 'f32'", "f32: 0.0 5.0 1.0 5.5"),
        ("0,5\n1,5", "type = 'u32'", "u32: 0 5 1 5"),
        ("100,200,300", "type = 'u32'", "u32: 100 200 300"),
        ("1,200\n2,100", "type = 'u8'", "u8: 1 200 2 100"),
    ] {
        assert_eq!(read("x.csv", text.as_bytes(), keys), numbers);
    }
}

#[test]
fn a_bad_first_value_is_no_heading() {
    for first in ["NA", "n/a", "NULL", "None", "O.5", "l0", "1.5x"] {
        assert_has(
            read("x.csv", format!("{first}\n2\n3").as_bytes(), "type = 'f32'"),
            &format!("line 1 of this text has `{first}`"),
        );
    }
}

#[test]
fn a_heading_and_the_first_overflow_are_reported() {
    let half = "f16".to_owned().try_into().unwrap();
    let doubts = |text: &str| {
        let (_, doubts) = table::read(text.as_bytes(), half, None, 1024).unwrap();
        Vec::from_iter(doubts.iter().map(ToString::to_string))
    };
    let [heading, overflow] = doubts("x1\n1\n70000\n80000").try_into().unwrap();
    assert_has(heading, "line 1: `x1` is skipped");
    assert_has(overflow, "line 3: 70000 is beyond the range of f16");
    assert!(doubts("# x1\ninf\n65504").is_empty());
}

#[test]
fn a_containers_header_is_not_taken_for_elements() {
    let header = br#"{"x":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}  "#;
    let tensors = [&56u64.to_le_bytes()[..], header, &[0; 4]].concat();
    for (bytes, kind) in [
        (&tensors[..], "a safetensors file"),
        (b"RIFF\x2c\0\0\0WAVEfmt ", "a WAV file"),
        (b"\x7fELF\x02\x01\x01\0", "an ELF file"),
    ] {
        assert_has(read("x.bin", bytes, "type = 'f32'"), kind);
    }
    let numbers = b"\x04\0\0\0\0\0\0\0{\"\0\0";
    assert_eq!(read("x.bin", numbers, "type = 'u32'"), "u32: 4 0 8827");
}

#[test]
fn raw_data_stays_raw() {
    assert_eq!(read("x.bin", b"333?333?", "type = 'f32'"), "f32: 0.7 0.7");
    assert_eq!(read("x.txt", b"123", "type = 'u8'"), "u8: 49 50 51");
    assert_eq!(read("x.txt", b"1 2", "type = 'u8'"), "u8: 1 2");
    assert_eq!(
        read("x.txt", b"1 2", "type = 'u8'\ncount = 3"),
        "u8: 49 32 50"
    );
    assert_eq!(read("x.bin", b"1 2", "type = 'u8'"), "u8: 49 32 50");
    assert_eq!(
        read("x.bin", b"1 2", "type = 'u8'\nread_as = 'text'"),
        "u8: 1 2"
    );
    assert_eq!(
        read("x.gz", b"\x1f\x8b\x08\0", "type = 'u8'"),
        "u8: 31 139 8 0"
    );
}

#[test]
fn other_kinds_of_file_are_refused_by_name() {
    let gzip = b"\x1f\x8b\x08\0";
    assert_has(read("x.bin", gzip, "type = 'u32'"), "a gzip file");
    assert_eq!(
        read("x.bin", gzip, "type = 'u32'\nread_as = 'raw'"),
        "u32: 559903"
    );
    assert_has(
        read("x.pt", &zip(&[("data.pkl", b"")]), "type = 'f32'"),
        "zip archive",
    );
    assert_has(
        read("x.npy", b"version https://git-lfs.github.com/spec/", ""),
        "git lfs pull",
    );
}

#[test]
fn a_large_file_is_read_in_place_until_it_changes() {
    let data: Vec<u8> = (0..1u32 << 18).flat_map(u32::to_le_bytes).collect();
    let array = npy("<u4", "False", "(262144,)", &data);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x");
    let open = |bytes: &[u8], room| {
        std::fs::write(&path, bytes).unwrap();
        let keys: Keys = toml::from_str("type = 'u32'").unwrap();
        InPlace::open(&path, keys.wanted(room))
    };
    let mut element = [0; 4];
    for bytes in [&data, &array, &zip(&[("a.npy", &array)])] {
        let file = open(bytes, 1 << 20).unwrap().unwrap();
        file.read_at(4 * 200_000, &mut element).unwrap();
        assert_eq!((file.size, u32::from_le_bytes(element)), (1 << 20, 200_000));
        assert_has(open(bytes, 1000).unwrap_err().to_string(), "past the limit");
    }
    for converted in [
        npy(">u4", "False", "(262144,)", &data),
        b"1 2\n".repeat(1 << 18),
        [b"RIFF\0\0\0\0WAVE", &data[..]].concat(),
    ] {
        assert!(open(&converted, 1 << 21).unwrap().is_none());
    }
    let file = open(&data, 1 << 20).unwrap().unwrap();
    std::fs::write(&path, &array).unwrap();
    assert_has(
        file.read_at(0, &mut element).unwrap_err().to_string(),
        "changed during the run",
    );
}
