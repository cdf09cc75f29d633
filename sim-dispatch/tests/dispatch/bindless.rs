//! Compute threads that spawn bindless ones, on two subslices of dg2.

use std::sync::Arc;

use eusim_core::bindless::Bindless;
use eusim_core::counters::DrawCounters;
use eusim_core::size::{Bytes, Grfs, Units32};
use eusim_dispatch::{Callee, DispatchError, Gpu, Roots};
use eusim_eu::Kernel;
use eusim_isa::Program;

use crate::{BUFFER, Rig};

/// Two SIMD8 records, 64 bytes apart, whose local arguments are 8 and 16 bytes in.
const RECORDS: u64 = 0x8000;
const GLOBALS: u32 = 0x9000;

/// Sets the header's first dword and each lane's record, and sends the stack IDs as they came.
fn spawn(header: u32, record: &str) -> String {
    format!(
        "mov(8) g10<1>UD 0UD {{ WE_all }};
         mov(1) g10<1>UD {header}UD {{ WE_all }};
         mov(8) g11<1>UW g1<8,8,1>UW
         mov(8) g12<2>UD {record}
         mov(8) g12.1<2>UD 0UD
         send(8) nullUD g10UD g12UD 0x04004000 0x80 thread_spawner
        "
    )
}

fn release() -> String {
    spawn(1, "0UD")
}

/// The odd lanes of each group go to the second record. Each lane leaves its number on its stack,
/// which is a dword of the buffer's first 16 KiB.
fn root() -> String {
    let lanes = format!(
        "mov(8) g3<1>UW 0x76543210V {{ WE_all }};
         shl(8) g4<1>UD g0.1<0,1,0>UD 3UD
         add(8) g4<1>UD g4<8,8,1>UD g3<8,8,1>UW
         {}
         send(8) nullUD g6UD g4UD 0x02000504 0x40 ugm
         and(8) g5<1>UD g4<8,8,1>UD 1UD
         shl(8) g5<1>UD g5<8,8,1>UD 6UD
         add(8) g5<1>UD g5<8,8,1>UD {RECORDS}UD
        ",
        stack_address()
    );
    lanes + &spawn(GLOBALS, "g5<8,8,1>UD")
}

/// Code that puts the address of each lane's stack in g6, from the subslice and the stack ID.
fn stack_address() -> String {
    format!(
        "shr(1) g7<1>UD sr0<0,1,0>UD 9UD {{ WE_all }};
         shl(8) g6<1>UD g7<0,1,0>UD 11UD
         add(8) g6<1>UD g6<8,8,1>UD g1<8,8,1>UW
         shl(8) g6<1>UD g6<8,8,1>UD 2UD
         add(8) g6<1>UD g6<8,8,1>UD {BUFFER}UD
        "
    )
}

fn rig(groups: u32, timed: bool) -> Rig {
    let mut rig = Rig::new("dg2", groups, 1);
    (rig.machine.subslices, rig.options.timed) = (2, timed);
    rig.state.payload.per_thread_read_length = Units32(0);
    rig.state.payload.stack_ids = true;
    let records = [0x11, 0x12].map(|record| [&[record][..], &[0; 63]].concat());
    rig.memory.map(RECORDS, records.concat());
    rig
}

fn run(rig: &mut Rig, callee: &str) -> Result<DrawCounters, DispatchError> {
    let [root, callee] = [&root(), callee].map(|body| {
        let end = "send(8) nullUD g0UD nullUD 0x02000000 0x0 gateway { WE_all EOT };";
        let lines = body.lines().chain([end]).map(|line| match line.trim() {
            "" => String::new(),
            line if line.ends_with(';') => format!("{line}\n"),
            line => format!("{line} {{ }};\n"),
        });
        let program = Program::parse(&lines.collect::<String>(), rig.machine.isa);
        let program = program.unwrap_or_else(|error| panic!("{error}"));
        Kernel::new(Arc::new(program), Bytes(0), &rig.machine)
    });
    let roots = Roots::Walker {
        code: (&root, &()),
        state: &rig.state,
    };
    let state = Bindless {
        grfs: Grfs(128),
        timeout: 64,
        ..Bindless::default()
    };
    let load = &mut |_: &mut _, shader| {
        Ok(Callee {
            shader,
            code: (&callee, &()),
        })
    };
    Gpu::new(rig.machine.clone(), rig.options).spawn(&mut rig.memory, roots, &state, load)
}

#[test]
fn more_lanes_than_stacks_each_find_their_own_stack_and_arguments() {
    // Stores the sum of both pointers, after the stacks, at the lane's number.
    let callee = format!(
        "{}
         send(8) g8UD g6UD nullUD 0x02100500 0x0 ugm
         shl(8) g8<1>UD g8<8,8,1>UD 2UD
         add(8) g8<1>UD g8<8,8,1>UD {}UD
         add(8) g9<1>UD g2<0,1,0>UD g2.2<0,1,0>UD
         send(8) nullUD g8UD g9UD 0x02000504 0x40 ugm
         {}",
        stack_address(),
        BUFFER + 4 * 4096,
        release()
    );
    for timed in [false, true] {
        let mut rig = rig(1000, timed);
        let counters = run(&mut rig, &callee).unwrap();
        let sums = [8, 64 + 16].map(|offset| GLOBALS + RECORDS as u32 + offset);
        assert_eq!(rig.dwords(4096 + 8000)[4096..], sums.repeat(4000));
        let lanes = Vec::from_iter(counters.kernels.iter().map(|kernel| kernel.invocations));
        assert_eq!(lanes, [8000, 4000, 4000]);
    }
}

#[test]
fn lanes_of_several_threads_share_a_new_one() {
    // Each subslice has 3 groups, and so 12 lanes for each record.
    let counters = run(&mut rig(6, false), &release()).unwrap();
    let threads = Vec::from_iter(counters.kernels.iter().map(|kernel| kernel.threads));
    assert_eq!(threads, [6, 4, 4]);
}

#[test]
fn what_would_hang_or_is_not_modelled_is_named() {
    let trace = "send(8) nullUD g0UD g1UD 0x02000000 0x40 rt accel";
    let cases = [
        (
            String::new(),
            "no subslice has enough of its 2048 stacks free",
        ),
        (release().repeat(2), "which the thread does not hold"),
        (
            spawn(GLOBALS, &format!("{RECORDS}UD")),
            "no stack has been released",
        ),
        (spawn(GLOBALS, "64000UD"), "no buffer is at address 0xfa00"),
        (trace.into(), "a ray tracing message is not modelled"),
    ];
    for (callee, expected) in cases {
        let mut rig = rig(600, false);
        rig.options.instruction_limit = 200_000;
        let error = run(&mut rig, &callee).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
