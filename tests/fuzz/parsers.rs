//! The readers of shaders, in this process, where many more cases fit.

use std::fs;
use std::panic::catch_unwind;

use eusim_core::machine::Machine;
use eusim_isa::container::load;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64;

use crate::{Verdict, damage, fuzz, shaders};

fn read(extension: &str, count: u64, damaged: impl Fn(&mut Pcg64, Vec<u8>) -> Vec<u8>) {
    let files = shaders(extension);
    fuzz(&format!("read-{extension}"), count, |random, folder| {
        let (path, platform) = files.choose(random).unwrap();
        let bytes = damaged(random, fs::read(path).unwrap());
        let isa = Machine::builtin(platform).unwrap().isa;
        match catch_unwind(|| load(&bytes, Some(isa))) {
            Ok(Ok(_)) => Verdict::Accepted,
            Ok(Err(_)) => Verdict::Refused,
            Err(_) => {
                fs::write(folder.join(path.file_name().unwrap()), bytes).unwrap();
                Verdict::Fault("a panic".into())
            }
        }
    });
}

fn text(random: &mut Pcg64, bytes: Vec<u8>) -> Vec<u8> {
    damage::text(random, &String::from_utf8(bytes).unwrap()).into()
}

#[test]
fn zebins() {
    read("zebin", 300, |random, mut bytes| {
        damage::bytes(random, &mut bytes);
        bytes
    });
}

#[test]
fn logs() {
    read("log", 40, text);
}

#[test]
fn assembly() {
    read("asm", 300, text);
}
