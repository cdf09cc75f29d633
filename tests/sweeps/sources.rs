//! What eusim gives a compiler, and when it runs one. A script stands in for ocloc.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use object::{Object, ObjectSection};

use crate::workspace::Workspace;

const RUN: &str = "run saxpy.toml --functional --set shader.file=saxpy.cl";

impl Workspace {
    /// The script notes each call, keeps its source, and answers with the example's zebin.
    fn with_compiler(script: &str) -> Self {
        let place = Self::of("saxpy");
        let notes = r#"#!/bin/sh
            PATH=/usr/bin:/bin here="${0%/bin/ocloc}"
            echo "$* width=$IGC_ForceOCLSIMDWidth" >> "$here/calls"
            cp source "$here/given"
            cp "$here/tgl.zebin" kernel"#;
        place.write("bin/ocloc", format!("{notes}\n{script}\n"));
        let path = place.0.path().join("bin/ocloc");
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
        place
    }

    #[track_caller]
    fn calls_after(&self, arguments: &str) -> usize {
        self.run(arguments, 0);
        self.read("calls").lines().count()
    }
}

#[test]
fn a_line_table_is_taken_only_from_the_same_code() {
    // The stand-in gives other code, with lines, when it is asked for a table.
    let place =
        Workspace::with_compiler(r#"case "$*" in *-gline*) cp "$here/lines" kernel;; esac"#);
    let [scenario, zebin] = ["strides.toml", "skl.zebin"]
        .map(|name| fs::read(format!("tests/data/lines/{name}")).unwrap());
    let (mut plain, find) = (zebin.clone(), |bytes: &[u8], text: &[u8]| {
        bytes.windows(text.len()).position(|own| own == text)
    });
    while let Some(at) = find(&plain, b".debug_line") {
        plain[at + 1] = b'x';
    }
    place.write("strides.toml", scenario);
    place.write("lines", zebin);
    let run = "run strides.toml --set shader.file=saxpy.cl --json";
    place.write("saxpy.cl", "\n".repeat(20));
    place.write("tgl.zebin", &plain);
    let same = place.run(run, 0);
    assert!(same.output.contains("\"line\": 15") && same.errors.is_empty());

    // Bit 15 of a Gen9 instruction is `Switch`, which changes no result.
    let elf = object::File::parse(&*plain).unwrap();
    let (start, _) = elf
        .section_by_name(".text.strides")
        .unwrap()
        .file_range()
        .unwrap();
    plain[start as usize + 1] ^= 0x80;
    place.write("tgl.zebin", &plain);
    place.append("saxpy.cl", "\n");
    let other = place.run(run, 0);
    assert!(!other.output.contains("\"line\"") && other.errors.contains("changes its code"));
}

#[test]
fn the_compiler_runs_again_only_if_something_that_it_sees_has_changed() {
    let place = Workspace::with_compiler("");
    place.write("a.h", "");
    place.append("saxpy.cl", "#include \"a.h\"\n");
    assert_eq!(place.calls_after(RUN), 1);
    assert_eq!(place.calls_after(&format!("{RUN} --set work.local=64")), 1);
    place.append("a.h", "// changed\n");
    assert_eq!(place.calls_after(RUN), 2);
    place.append("bin/ocloc", "# a later version\n");
    assert_eq!(place.calls_after(RUN), 3);
    assert_eq!(place.calls_after(&format!("{RUN} --set shader.simd=32")), 4);
    assert!(place.read("calls").ends_with("width=32\n"));

    for entry in place
        .0
        .path()
        .join("cache/eusim/shaders")
        .read_dir()
        .unwrap()
    {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|own| own == "zebin") {
            fs::write(path, "damaged").unwrap();
        }
    }
    assert_eq!(place.calls_after(RUN), 5);
}

#[test]
fn points_with_the_same_code_share_one_compilation() {
    let place = Workspace::with_compiler("");
    let sweep = "sweep saxpy.toml --functional --threads 4 --set shader.file=saxpy.cl \
        --axis shader.defines.N=1,2 --axis machine.subslices=1..4";
    assert_eq!(place.calls_after(sweep), 2);
}

#[test]
fn defines_and_included_files_become_one_text() {
    let place = Workspace::with_compiler("");
    let source = "\u{feff}#include <a.h>\r\n/*\r\n#include <a.h>\r\n*/\r\n#include \"a.h\"\r\nend";
    place.write("saxpy.cl", source);
    place.write("headers/a.h", "#pragma once\n#include \"b.h\"\n");
    place.write("headers/b.h", "#include \"b.h\"\ninner\n");
    place.run(
        &format!(
            "{RUN} --set shader.include=['headers'] --set shader.defines={{N=4,ON=true,T='int'}}"
        ),
        0,
    );
    let given = place.read("given");
    let lines: Vec<_> = given
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let expected = "#define N 4|#define ON 1|#define T int|\
        #ifndef EUSIM_PRAGMA_ONCE_0|#define EUSIM_PRAGMA_ONCE_0|inner|#endif|/*|#include <a.h>|*/|end";
    assert_eq!(lines.join("|"), expected);
}

#[test]
fn a_compilers_error_is_given_at_the_users_line() {
    let place = Workspace::with_compiler("echo '1:3:7: error: no such type'; exit 1");
    let run = format!("{RUN} --set shader.defines.N=1");
    place.refuses(&run, "saxpy.cl:2:7: error: no such type");
}

#[test]
fn the_output_is_found_under_the_name_that_later_versions_give_it() {
    let place = Workspace::with_compiler("mv kernel kernel.bin");
    assert_eq!(place.calls_after(RUN), 1);
}

#[test]
fn a_compiler_that_lacks_the_platform_is_named() {
    let script = "echo 'Error: Cannot get HW Info for device tgllp.'; exit 223";
    Workspace::with_compiler(script).refuses(RUN, "bin/ocloc does not serve tgl");
}

#[test]
fn what_no_compiler_could_take_is_refused_with_its_cause() {
    let place = Workspace::of("saxpy");
    place.write("text.spv", "OpCapability Shader");
    let header = [0x0723_0203u32, 0x10000, 0, 9, 0, 0x0009_000f];
    place.write("cut.spv", header.map(u32::to_le_bytes).concat());
    place.write("a.comp", "");
    place.write("a.frag", "");
    let cases = [
        ("saxpy.cl", "`ocloc` is not in PATH"),
        ("saxpy.cl --set shader.large_grf=true", "tgl has no large"),
        ("saxpy.cl --set shader.options=-Ia", "`shader.include`"),
        ("saxpy.cl --set shader.defines.N=[1]", "must be a number"),
        ("tgl.zebin --set shader.defines.N=1", "is not source"),
        ("text.spv", "not a SPIR-V module"),
        ("cut.spv", "cut short"),
        ("a.comp --set shader.large_grf=true", "is for ocloc"),
        ("a.comp --set shader.simd=12", "8, 16 or 32"),
        ("a.comp --set shader.polygons=2", "fragment shader"),
        ("a.comp --set shader.simd=8 --platform lnl", "not at SIMD8"),
        ("a.frag", "[draw]"),
    ];
    for (file, cause) in cases {
        place.refuses(&format!("run saxpy.toml --set shader.file={file}"), cause);
    }
}
