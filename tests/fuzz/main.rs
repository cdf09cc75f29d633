//! Damaged input of every kind gives a result or an error: no panic, hang or endless allocation.
//!
//! `EUSIM_FUZZ=FIRST..END` runs those rounds, each with other damage. The default is `0..1`.
//!
//! A case has 12 GB and a minute. A failure stays in `target/tmp`, and may only be long but legal
//! work.

#![cfg(target_os = "linux")]

mod damage;
mod parsers;
mod runs;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rand::SeedableRng;
use rand_pcg::Pcg64;

fn rounds() -> Range<u64> {
    let rounds = env::var("EUSIM_FUZZ").unwrap_or("0..1".into());
    let (first, end) = rounds.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

enum Verdict {
    Accepted,
    Refused,
    Fault(String),
}

/// Tries `count` cases in each round. A case puts its input in the folder, which a fault keeps.
fn fuzz(kind: &str, count: u64, mut case: impl FnMut(&mut Pcg64, &Path) -> Verdict) {
    let (mut accepted, mut refused, mut faults) = (0, 0, 0);
    for seed in rounds().start * count..rounds().end * count {
        let folder = PathBuf::from_iter([env!("CARGO_TARGET_TMPDIR"), &format!("{kind}-{seed}")]);
        fs::create_dir_all(&folder).unwrap();
        match case(&mut Pcg64::seed_from_u64(seed), &folder) {
            Verdict::Accepted => accepted += 1,
            Verdict::Refused => refused += 1,
            Verdict::Fault(fault) => {
                eprintln!("{}: {fault}", folder.display());
                faults += 1;
                continue;
            }
        }
        fs::remove_dir_all(folder).unwrap();
    }
    eprintln!("{kind}: {accepted} accepted, {refused} refused, {faults} faults");
    assert_eq!(faults, 0);
    assert!(
        accepted > 0 && refused > 0,
        "the damage is too light or too heavy"
    );
}

/// The scenarios' files with this extension, each with the platform that it is named for.
fn shaders(extension: &str) -> Vec<(PathBuf, String)> {
    let entries = walkdir::WalkDir::new("scenarios").sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    (paths.filter(|path| path.extension() == Some(extension.as_ref())))
        .map(|path| {
            let platform = path.file_stem().unwrap().display().to_string();
            (path, platform)
        })
        .collect()
}
