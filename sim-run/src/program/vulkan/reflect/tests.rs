//! The modules are made by `tests/vulkan/build`. Expected offsets follow the rules of std140 and std430.

use itertools::Itertools;

use super::*;
use crate::program::interface::{Kind, Member};
use crate::program::vulkan::{Constant, Route};

macro_rules! module {
    ($name:literal) => {
        words(include_bytes!(concat!(
            "../../../../../tests/vulkan/",
            $name
        )))
        .unwrap()
    };
}

fn reflected(module: &[u32], keys: &str) -> Result<(Pipeline, Interface)> {
    reflect(
        module,
        &toml::from_str(&format!("file = ''\n{keys}")).unwrap(),
    )
}

fn refusal(module: &[u32], keys: &str) -> String {
    reflected(module, keys).unwrap_err().to_string()
}

/// `NAME@OFFSET`, and `[LENGTH*STRIDE]` for each array.
fn place(member: &Member) -> String {
    let arrays = member.dimensions.iter().map(|own| {
        let length = own
            .length
            .map_or(String::new(), |length| length.to_string());
        format!("[{length}*{}]", own.stride)
    });
    format!("{}@{}{}", member.name, member.offset, arrays.format(""))
}

fn blocks(interface: &Interface) -> Vec<String> {
    let blocks = interface.resources.iter().map(|own| match &own.kind {
        Kind::Block(block) => format!(
            "{}: {}",
            own.name,
            block.members.iter().map(place).join(" ")
        ),
        _ => panic!("{} is no block", own.name),
    });
    blocks.collect()
}

#[test]
fn blocks_are_flattened_and_addresses_get_buffers() {
    let (pipeline, interface) = reflected(&module!("layouts.comp.spv"), "").unwrap();
    let expected = [
        "Results: count@0 results@4[*4]",
        "scene: turn@0 lights.colour@48[3*16] lights.range@60[3*16] taps@96[5*16]",
        "push: pick@24",
        "table: entries@0[*4]",
        "bias: value@0[*4]",
    ];
    assert_eq!(blocks(&interface), expected);
    let scene = &interface.resources[1];
    assert_eq!((scene.set, scene.binding), (2, 5));
    let push = &pipeline.bindings[2];
    let pointers = push
        .pointers
        .iter()
        .map(|own| (own.member.offset, own.target));
    assert_eq!(Vec::from_iter(pointers), [(8, 3), (16, 4)]);
    assert_eq!((push.route, push.size), (Route::PushConstants, 26));
    assert_eq!(interface.local_size, Some([16, 2, 1]));
}

#[test]
fn specialisation_constants_size_arrays_and_workgroups() {
    let module = module!("layouts.comp.spv");
    let (pipeline, interface) =
        reflected(&module, "defines = { 0 = 48, TAPS = 4, GAIN = 2 }").unwrap();
    assert_eq!(interface.local_size, Some([48, 2, 1]));
    assert!(blocks(&interface)[1].ends_with("taps@96[9*16]"));
    let (id, size, bits) = (2, 4, 2f32.to_bits().into());
    assert!(pipeline.constants.contains(&Constant { id, size, bits }));
    for (defines, cause) in [
        ("TAP = 1", "1 (TAPS)"),
        ("TAPS = 0.5", "type i32"),
        ("0 = -1", "type u32"),
        ("0 = 0", "no workgroup can be 0x2x1"),
    ] {
        let refusal = refusal(&module, &format!("defines = {{ {defines} }}"));
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn only_an_array_that_every_invocation_loops_over_is_a_list() {
    let (pipeline, _) = reflected(&module!("lists.comp.spv"), "").unwrap();
    let lists = pipeline.bindings.iter().map(|own| own.is_list);
    assert_eq!(Vec::from_iter(lists), [true, false, false]);
}

#[test]
fn a_stripped_module_is_named_by_its_bindings() {
    let (_, interface) = reflected(&module!("stripped.spv"), "").unwrap();
    let blocks = blocks(&interface);
    assert_eq!(
        blocks[0],
        "set0_binding1: set0_binding1.member0@0 set0_binding1.member1@4[*4]"
    );
    assert_eq!(blocks[2], "push_constants: push_constants.member2@24");
    assert_eq!(blocks.len(), 5);
}

#[test]
fn each_descriptor_has_its_type() {
    let (pipeline, interface) = reflected(&module!("images.frag.spv"), "").unwrap();
    let found = interface.resources.iter().zip(&pipeline.bindings);
    let found = found.map(|(own, binding)| (&*own.name, own.count, binding.route));
    let sampler = |compares, filters| Route::Sampler { compares, filters };
    let expected = [
        ("layers", 1024, Route::CombinedImageSampler),
        ("depths", 1, Route::SampledImage),
        ("comparing", 1, sampler(true, true)),
        ("labels", 6, Route::SampledImage),
        ("nearest", 1, sampler(false, false)),
        ("motion", 1, Route::StorageImage),
        ("offsets", 1, Route::UniformTexelBuffer),
        ("hits", 1, Route::StorageTexelBuffer),
        ("below", 1, Route::InputAttachment(2)),
        ("samples", 1, Route::CombinedImageSampler),
    ];
    assert_eq!(Vec::from_iter(found), expected);
    let image = |index: usize| match interface.resources[index].kind {
        Kind::Texture(image) | Kind::Image(image) => image,
        _ => panic!("resource {index} is no image"),
    };
    assert!(image(0).is_array && !image(0).is_shadow && image(1).is_shadow);
    assert!(image(9).is_multisampled);
    assert_eq!(image(5).format.unwrap().name(), "rg16f");
    assert_eq!(
        interface.targets,
        [Scalar::FLOAT, Scalar::FLOAT, Scalar::Unsigned(4)]
    );
}

#[test]
fn inputs_fill_their_locations_and_components() {
    let (pipeline, interface) = reflected(&module!("images.frag.spv"), "").unwrap();
    let names = interface.inputs.iter().map(|own| &*own.name).sorted();
    assert_eq!(
        Vec::from_iter(names),
        ["fog", "frame_axes", "frame_shifts", "index", "uv"]
    );
    let places = pipeline
        .inputs
        .iter()
        .map(|own| (own.location, own.component, own.rows));
    let expected = [
        (0, 0, 2),
        (0, 3, 1),
        (1, 0, 1),
        (3, 0, 3),
        (4, 0, 3),
        (5, 0, 3),
        (6, 0, 2),
        (7, 0, 2),
    ];
    assert_eq!(Vec::from_iter(places.sorted()), expected);
}

#[test]
fn a_control_shader_shows_its_domain_and_its_patch() {
    let (pipeline, interface) = reflected(&module!("quads.tesc.spv"), "").unwrap();
    assert_eq!(pipeline.tessellation_modes[0], ExecutionMode::Quads as u32);
    assert_eq!(pipeline.patch_vertices, 6);
    assert_eq!(
        (interface.inputs.len(), interface.inputs[0].elements),
        (1, None)
    );
}

#[test]
fn entry_points_make_one_pipeline_or_are_chosen() {
    let (_, interface) = reflected(&module!("tiles.spv"), "").unwrap();
    assert_eq!(interface.stages, [Stage::Mesh, Stage::Fs]);
    assert_eq!(
        blocks(&interface),
        ["task: first@0 tint@16 last@28 steps@32[3*8]"]
    );
    let linked = module!("linked.spv");
    assert!(refusal(&linked, "").contains("`main` (fs), `main` (mesh), `main` (tcs)"));
    assert!(refusal(&linked, "name = 'other'").contains("no entry point fits"));
    let (_, interface) = reflected(&linked, "stage = 'fs'").unwrap();
    assert_eq!(
        (interface.stages, interface.resources.len()),
        (vec![Stage::Fs], 0)
    );
    let (_, interface) = reflected(&linked, "stage = 'mesh'").unwrap();
    assert_eq!(interface.local_size, Some([3, 1, 1]));
}

#[test]
fn only_a_module_that_shows_it_is_for_opengl() {
    assert!(is_for_another_api(&module!("opengl.spv")));
    assert!(!is_for_another_api(&module!("images.frag.spv")));
    assert!(!is_for_another_api(&module!("stripped.spv")));
}

#[test]
fn a_damaged_module_never_panics() {
    for module in [
        module!("layouts.comp.spv"),
        module!("images.frag.spv"),
        module!("tiles.spv"),
    ] {
        // Instructions have many lengths, so every third word reaches each kind of operand.
        for at in (0..module.len()).step_by(3) {
            assert!(reflected(&module[..at], "").is_err(), "cut to {at} words");
            // The word before is often the instruction's own ID, which makes a type contain itself.
            for word in [0, u32::MAX, module[at.saturating_sub(1)], module[at] ^ 1] {
                let mut damaged = module.clone();
                damaged[at] = word;
                is_for_another_api(&damaged);
                reflected(&damaged, "").ok();
            }
        }
    }
}
