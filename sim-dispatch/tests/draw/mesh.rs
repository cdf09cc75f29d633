//! What the drivers' programs do not reach of the mesh pipeline, on dg2.

use eusim_core::draw::*;
use eusim_core::layout::Choices;
use eusim_core::machine::Machine;
use eusim_core::size::Units32;
use eusim_core::state::{SimdWidth, Stage};

use crate::{Rig, at};

const END: &str = "send(8) nullUD g0UD nullUD 0x02000000 0x0 gateway { align1 WE_all EOT };\n";

/// Code in which each lane writes the same URB slots, whose dwords are these operands.
fn writing(slots: &[(u32, [String; 4])]) -> String {
    let mut text = "and(8) g10<1>UD g0.6<0,1,0>UD 0xffffUD { align1 };\n".to_owned();
    for (slot, operands) in slots {
        for (register, operand) in (11..).zip(operands) {
            text += &format!("mov(8) g{register}<1>UD {operand} {{ align1 }};\n");
        }
        let descriptor = 0x0208_0007 | slot << 4;
        text += &format!("send(8) nullUD g10UD g11UD {descriptor:#x} 0x100 urb {{ align1 }};\n");
    }
    text + END
}

fn constants(dwords: [u32; 4]) -> [String; 4] {
    dwords.map(|dword| format!("{dword}UD"))
}

fn add(rig: &mut Rig, stage: Stage, words: &str, code: String) {
    let choices = Choices::parse(rig.machine.isa.generation, stage, SimdWidth::Simd8, words);
    rig.draw.shaders.push(Shader::new(choices.unwrap().state));
    rig.code.push(code);
}

/// Each group makes the two halves of the picture, with a dword for each index, and culls the
/// lower one. The colour's bits are the group's index, the extended parameter and the inline data.
fn halves() -> Rig {
    let mut rig = Rig::bare(Topology::PointList);
    (rig.machine, rig.draw.attributes) = (Machine::builtin("dg2").unwrap(), Vec::new());
    rig.draw.meshes = Meshes {
        groups: [3, 1, 1],
        first_group: 40,
        extended_parameter: 7,
        entry: MeshEntry {
            topology: Topology::TriangleList,
            most_primitives: 2,
            packed_indices: false,
            primitive_pitch: Units32(2),
            primitive_header: true,
            vertex_pitch: Units32(1),
        },
        primitive_read_offset: Units32(1),
        ..Meshes::default()
    };
    let colour = ["g0.1", "g0.3", "g2.7", "g0.7"].map(|dword| format!("{dword}<0,1,0>UD"));
    // A count beyond the most, the indices, and then four slots for each primitive.
    let mut slots = vec![
        (0, constants([9, 0, 1, 2])),
        (1, constants([3, 2, 1, 0])),
        (4, colour.clone()),
        (6, constants([0, 0, 0, 1])),
        (8, colour),
    ];
    let corners = [[0.0, 0.0], [32.0, 0.0], [0.0, 32.0], [32.0, 32.0]];
    for (slot, [x, y]) in (11..).step_by(2).zip(corners) {
        slots.push((
            slot,
            constants(at(x, y, 0.5, [0.0; 4])[1].map(f32::to_bits)),
        ));
    }
    add(&mut rig, Stage::Mesh, "inline-data", writing(&slots));
    rig.draw.shaders[0].group = Workgroup {
        threads: 2,
        right_mask: 0b111,
        takes_parameter: true,
        inline_data: [0, 0, 0, 0, 0, 0, 0, 11],
        ..Workgroup::default()
    };
    let floats = (0..4).map(|channel| {
        format!(
            "mov(8) g{}<1>F g2.{channel}<0,1,0>UD {{ align1 }};\n",
            112 + channel
        )
    });
    let write = "sendc(8) nullUD g112UD nullUD 0x08031400 0x0 render { align1 EOT };\n";
    add(
        &mut rig,
        Stage::Fs,
        "primitive-attributes=2",
        floats.collect::<String>() + write,
    );
    rig
}

#[test]
fn the_last_group_colours_the_primitive_that_it_does_not_cull() {
    let mut rig = halves();
    let statistics = rig.try_run().unwrap().statistics;
    assert_eq!(rig.picture()[0], [42.0, 7.0, 11.0, 0.0]);
    rig.expect(0.0, |x, y| if x + y < 31 { 42.0 } else { 0.0 });
    let counts = (
        statistics.mesh_invocations,
        statistics.mesh_primitives,
        statistics.clipper_invocations,
    );
    assert_eq!(counts, (3 * 11, 6, 3));
}

#[test]
fn tasks_launch_their_groups_in_order_through_one_entry_of_each_stage() {
    let mut rig = halves();
    // Each task asks for as many groups as its index.
    let mut header = constants([0, 0, 1, 1]);
    header[..2].fill("g0.1<0,1,0>UD".into());
    add(&mut rig, Stage::Task, "", writing(&[(0, header)]));
    (rig.draw.meshes.has_tasks, rig.draw.meshes.first_group) = (true, 0);
    rig.draw.meshes.groups = [2, 3, 1];
    (rig.draw.urb.task.entries, rig.draw.urb.mesh.entries) = (1, 1);
    let counters = rig.try_run().unwrap();
    let handle = (rig.draw.urb.task.start.0 / 64) as f32;
    assert_eq!(rig.picture()[0], [4.0, 7.0, 11.0, handle]);
    assert_eq!(
        (
            counters.statistics.task_invocations,
            counters.kernels[0].threads
        ),
        (6 * 8, 2 * 15)
    );

    rig.draw.urb.mesh.entries = 0;
    assert!(
        rig.try_run()
            .unwrap_err()
            .to_string()
            .contains("too few URB entries")
    );
}
