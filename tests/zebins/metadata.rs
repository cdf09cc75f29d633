//! What other compilers may say, made by editing today's output in place.

use std::fs;

use eusim::{Dispatch, Mode, Outcome};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use tempfile::NamedTempFile;

use crate::{FAT_BINARY, kinds};

/// Every kernel has this in its `execution_env`, and eusim ignores it.
const SPARE_KEY: &str = "subgroup_independent_forward_progress: true";

struct Edited(Vec<u8>);

impl Edited {
    fn new() -> Self {
        let bytes = fs::read(FAT_BINARY).unwrap();
        let mut members = ArchiveFile::parse(&*bytes).unwrap().members().flatten();
        let member = members.find(|member| member.name() == b"64.ptl").unwrap();
        Self(member.data(&*bytes).unwrap().to_vec())
    }

    fn section(&mut self, name: &str) -> &mut [u8] {
        let file = object::File::parse(&*self.0).unwrap();
        let (start, size) = file.section_by_name(name).unwrap().file_range().unwrap();
        &mut self.0[start as usize..][..size as usize]
    }

    fn replacing(old: &str, new: &str) -> Self {
        let mut edited = Self::new();
        let section = edited.section(".ze_info");
        let text = str::from_utf8(section).unwrap();
        assert!(text.contains(old), "{old}");
        let text = text.replace(old, &format!("{new:0$}", old.len()));
        section.copy_from_slice(text.as_bytes());
        edited
    }

    /// Gives another type to the relocation in the code that loads a thread's local IDs.
    fn retyping(kernel: &str, ty: u8) -> Self {
        let mut edited = Self::new();
        let entries = edited.section(&format!(".rel.text.{kernel}"));
        let mut entries = entries.as_chunks_mut::<16>().0.iter_mut();
        entries.find(|entry| entry[..2] == [0x4c, 0]).unwrap()[8] = ty;
        edited
    }

    fn with<T>(&self, run: impl FnOnce(Dispatch) -> T) -> T {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, &self.0).unwrap();
        run(Dispatch::new(file.path(), "ptl"))
    }

    fn run(&self, kernel: &str, ignored: &[&str]) -> Result<Outcome, String> {
        self.with(|dispatch| {
            (dispatch.set("shader.name", kernel))
                .set("shader.ignore_keys", format!("{ignored:?}"))
                .set("work.global", "[4, 8]")
                .set("work.local", "[4, 8]")
                .buffer("v", &[0u32; 32])
                .run(Mode::Functional)
                .map_err(|error| error.to_string())
        })
    }
}

#[test]
fn what_is_not_modelled_is_refused_by_name() {
    for (old, new, said) in [
        (
            SPARE_KEY,
            "has_rtcalls: true",
            "`execution_env.has_rtcalls`",
        ),
        (SPARE_KEY, "quantum_size: 2", "quantum dispatch"),
        (SPARE_KEY, "slm_alloc_mode: 2", "`slm_alloc_mode` 2"),
        ("access_type:     readwrite", "is_pipe: true", "a pipe"),
        (
            "access_type:     readwrite",
            "colour: red",
            "`payload_arguments.colour`",
        ),
        ("global_id_offset", "scratch_pointer", "`scratch_pointer`"),
        (
            "payload_size: 32",
            "payload_size: 64",
            "`inline_data_payload_size` of 64",
        ),
        (
            "intel_reqd_workgroup_walk_order: [ 0, 1, 2 ]",
            "invalid_kernel: no-fp64",
            "no-fp64",
        ),
        (
            "kernels_misc_info",
            "more_kernels_info",
            "`more_kernels_info`",
        ),
        ("'1.73'", "'2.0'", "version is 2.0"),
    ] {
        let error = Edited::replacing(old, new).run("only_x", &[]).unwrap_err();
        assert!(error.contains(said), "{error}");
    }
    let error = Edited::retyping("only_x", 6)
        .run("only_x", &[])
        .unwrap_err();
    assert!(error.contains("R_SEND"), "{error}");
}

#[test]
fn an_unknown_key_stops_a_run_until_the_user_vouches_for_it() {
    let edited = Edited::replacing(SPARE_KEY, "next_year: [ 1, 2 ]");
    let error = edited.run("only_x", &[]).unwrap_err();
    assert!(error.contains("shader.ignore_keys"), "{error}");
    let outcome = edited.run("only_x", &["execution_env.next_year"]).unwrap();
    assert_eq!(outcome.buffer::<u32>("v").unwrap()[..5], [5, 5, 5, 5, 0]);
}

#[test]
fn a_feature_that_is_off_is_not_refused() {
    let edited = Edited::replacing(SPARE_KEY, "has_rtcalls: false");
    assert!(edited.run("only_x", &[]).is_ok());
}

#[test]
fn the_walk_order_decides_which_work_items_share_a_thread() {
    let edited = Edited::replacing(SPARE_KEY, "")
        .run("subgroups", &[])
        .unwrap();
    assert_eq!(edited.buffer::<u32>("v").unwrap()[..4], [21; 4]);
    // With Y first, a subgroup is two columns, and its tenth lane is the second in the second.
    let edited = Edited::replacing("order: [ 0, 1, 2 ]", "order: [ 1, 0, 2 ]");
    let outcome = edited.run("subgroups", &[]).unwrap();
    assert_eq!(outcome.buffer::<u32>("v").unwrap()[..4], [11, 11, 13, 13]);
}

/// After compute-runtime c60b19a8ba.
#[test]
fn a_check_holds_the_walk_order_against_the_metadata() {
    let edited = Edited::replacing("order: [ 0, 1, 2 ]", "order: [ 1, 0, 2 ]");
    let codes = |order: &str| {
        let outcome = edited.with(|dispatch| {
            (dispatch.set("shader.name", "subgroups"))
                .set("work.global", "[4, 8]")
                .set("state.walk_order", order)
                .buffer("v", &[0u32; 32])
                .run(Mode::Checked)
                .unwrap()
        });
        Vec::from_iter(outcome.findings().iter().map(|finding| finding.code))
    };
    assert_eq!(codes("xyz"), ["unmet-requirement"]);
    assert_eq!(codes("yxz"), [""; 0]);
    assert_eq!(codes("yzx"), [""; 0]);
}

#[test]
fn the_runtime_can_be_left_to_say_where_the_per_thread_data_is() {
    let mut edited = Edited::retyping("by_value", 4);
    // The instruction before that one adds the same offset, as a constant.
    let constant = &mut edited.section(".text.by_value")[0x3c..0x40];
    assert_ne!(constant, [0; 4]);
    constant.fill(0);
    let failures = edited.with(|dispatch| {
        kinds::failures(&dispatch.set("state.local_ids", "driver"), |name| {
            name == "by_value"
        })
    });
    assert_eq!(failures, [""; 0]);
}

#[test]
fn implicit_arguments_on_request_move_the_cross_thread_data() {
    let edited = Edited::replacing(SPARE_KEY, "require_iab: true");
    let failures = edited.with(|dispatch| kinds::failures(&dispatch, |name| name == "by_value"));
    assert_eq!(failures, [""; 0]);
}
