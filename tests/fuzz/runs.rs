//! The command on damaged files, within limits on its memory and its processor time.

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use object::{Object, ObjectSection};
use rand::Rng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64;

use crate::{Verdict, damage, fuzz, shaders};

const LIMITS: &str = "ulimit -v 12000000 && ulimit -t 60 && exec \"$@\"";

fn simulate(random: &mut Pcg64, folder: &Path, input: &[&str]) -> Verdict {
    let modes = [
        "run --functional",
        "run",
        "run --report page.html --save saved",
        "check",
    ];
    let mode = modes.choose(random).unwrap();
    let words = format!(
        "{mode} {} --threads 1 --set instruction_limit=100000",
        input.join(" ")
    );
    let output = Command::new("sh")
        .args(["-c", LIMITS, "sh", env!("CARGO_BIN_EXE_eusim")])
        .args(words.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0 | 1) => Verdict::Accepted,
        Some(2) if errors.contains("error: ") => Verdict::Refused,
        _ => Verdict::Fault(format!("eusim {words}: {}\n{errors}", output.status)),
    }
}

/// Copies a scenario that has such a shader, and damages its shader or its own file.
fn scenario(
    kind: &str,
    extensions: &[&str],
    count: u64,
    damage: impl Fn(&mut Pcg64, [&mut Vec<u8>; 2]),
) {
    let files = Vec::from_iter(extensions.iter().flat_map(|extension| shaders(extension)));
    fuzz(kind, count, |random, folder| {
        let (shader, platform) = files.choose(random).unwrap();
        let home = shader.parent().unwrap();
        for entry in home.read_dir().unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.join(entry.file_name())).unwrap();
        }
        let name = format!("{}.toml", home.file_name().unwrap().display());
        let paths = [shader.file_name().unwrap(), name.as_ref()].map(|name| folder.join(name));
        let mut contents = paths.each_ref().map(|path| fs::read(path).unwrap());
        damage(random, contents.each_mut());
        for (path, bytes) in paths.iter().zip(contents) {
            fs::write(path, bytes).unwrap();
        }
        simulate(random, folder, &[&name, "--platform", platform])
    });
}

fn text(random: &mut Pcg64, bytes: &mut Vec<u8>) {
    *bytes = damage::text(random, str::from_utf8(bytes).unwrap()).into();
}

fn section(zebin: &[u8], prefix: &str) -> Range<usize> {
    let file = object::File::parse(zebin).unwrap();
    let section = (file.sections()).find(|section| section.name().unwrap().starts_with(prefix));
    let (start, size) = section.unwrap().file_range().unwrap();
    start as usize..(start + size) as usize
}

#[test]
fn scenarios() {
    scenario("toml", &["zebin", "log", "asm"], 60, |random, [_, toml]| {
        text(random, toml)
    });
}

#[test]
fn instructions() {
    scenario("code", &["zebin"], 60, |random, [zebin, _]| {
        let code = section(zebin, ".text.");
        damage::bytes(random, &mut zebin[code]);
    });
}

#[test]
fn metadata() {
    scenario("ze_info", &["zebin"], 30, |random, [zebin, _]| {
        let yaml = section(zebin, ".ze_info");
        damage::aligned_number(random, &mut zebin[yaml]);
    });
}

#[test]
fn logs_and_assembly() {
    scenario("text", &["log", "asm"], 60, |random, [shader, _]| {
        text(random, shader)
    });
}

/// A record is damaged before it is packed and summed, so the damage reaches the command streamer.
#[test]
fn captures() {
    let files = ["squares", "floor"].map(|name| fs::read(format!("tests/data/v1/{name}.eusim")));
    fuzz("capture", 60, |random, folder| {
        let (header, mut rest) = files.choose(random).unwrap().as_ref().unwrap().split_at(24);
        let mut records = Vec::new();
        while let Some((length, after)) = rest.split_first_chunk() {
            let packed;
            (packed, rest) = after.split_at(u64::from_le_bytes(*length) as usize);
            records.push(zstd::decode_all(packed).unwrap());
        }
        let chosen = random.random_range(0..records.len());
        damage::bytes(random, &mut records[chosen]);
        let body = Vec::from_iter(records.iter().flat_map(|record| {
            let packed = zstd::encode_all(&record[..], 1).unwrap();
            [&(packed.len() as u64).to_le_bytes()[..], &packed].concat()
        }));
        let checksum = crc32fast::hash(&body).to_le_bytes();
        let length = (body.len() as u64).to_le_bytes();
        let capture = [&header[..12], &checksum, &length, &body].concat();
        fs::write(folder.join("run.eusim"), capture).unwrap();
        simulate(random, folder, &["run.eusim"])
    });
}

#[test]
fn aub_files() {
    let files = ["skl", "tgl", "dg2"].map(|platform| {
        let packed = fs::File::open(format!("tests/data/squares-{platform}.aub.zst"));
        zstd::decode_all(packed.unwrap()).unwrap()
    });
    fuzz("aub", 40, |random, folder| {
        let mut aub = files.choose(random).unwrap().clone();
        damage::bytes(random, &mut aub);
        fs::write(folder.join("run.aub"), aub).unwrap();
        simulate(random, folder, &["run.aub"])
    });
}
