//! What shows that a program was compiled for another platform than the one it is read for.

use eusim_core::machine::Machine;
use eusim_core::platform::{Capabilities, Generation};
use eusim_core::size::Bytes;
use eusim_core::state::Stage;

use super::shader::Shader;
use crate::message::{Graphics, Lengths, Message, Shape, TexelOp};
use crate::{
    DataType, Descriptor, DistancePipe, InstIndex, Instruction, Location, Opcode, Program,
    Register, Source, TokenMode,
};

/// Where `eot_needs_high_grfs` holds, an end-of-thread message's payload starts here or later.
const FIRST_EOT_GRF: u16 = 112;

/// Something in a program that its platform lacks, or that no compiler emits for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Evidence {
    /// The instruction that shows it, unless it takes the whole program to.
    pub instruction: Option<InstIndex>,
    pub what: String,
    /// Whether the platform cannot run the code as meant. Otherwise it is only a compiler's habit.
    pub is_proof: bool,
}

impl Shader {
    /// Whether a compiler made the code. Nobody compacts instructions by hand.
    pub fn is_compiled(&self) -> bool {
        self.listing.is_some() || instructions(&self.program).any(|own| own.options.compacted)
    }

    /// The strongest evidence that the shader is not for `machine`, whose ISA it was read in.
    pub(super) fn evidence_against(&self, machine: &Machine) -> Option<Evidence> {
        let whole = |is_proof| {
            move |what| Evidence {
                instruction: None,
                what,
                is_proof,
            }
        };
        let caps = machine.isa.generation.caps();
        let of_instruction = || {
            let mut numbered = (0..).map(InstIndex).zip(instructions(&self.program));
            numbered.find_map(|(index, own)| {
                let what = scoreboard(own, machine)
                    .or_else(|| operands(own, machine, self.listing.is_some()))
                    .or_else(|| message(own, machine))?;
                Some(Evidence {
                    instruction: Some(index),
                    ..whole(true)(what)
                })
            })
        };
        let compiled = || Some(&self.program).filter(|_| self.is_compiled());
        (self.thread(caps).map(whole(true)))
            .or_else(of_instruction)
            .or_else(|| annotations(compiled()?, caps).map(whole(true)))
            .or_else(|| habit(compiled()?, caps).map(whole(false)))
            .or_else(|| {
                let what = "Mesa has no driver for the platform".to_owned();
                (self.listing.is_some() && !caps.has_3d_pipeline).then(|| whole(false)(what))
            })
    }

    /// A stage or a width that the platform does not dispatch.
    fn thread(&self, caps: &Capabilities) -> Option<String> {
        let (stage, native) = (self.stage?, caps.native_simd);
        let has_stage = match stage {
            Stage::Cs => true,
            Stage::Task | Stage::Mesh => caps.has_mesh_shading,
            Stage::Bs => caps.has_ray_tracing,
            _ => caps.has_3d_pipeline,
        };
        let has_one_width = matches!(stage, Stage::Vs | Stage::Tcs | Stage::Tes | Stage::Gs);
        match self.simd {
            _ if !has_stage => Some(format!("the platform has no {stage} stage")),
            Some(simd) if simd < native || has_one_width && simd != native => {
                Some(format!("the platform has no {simd} {stage} threads"))
            }
            _ => None,
        }
    }
}

/// A command of a log's batches that has another form on the platform. It tells apart platforms
/// whose code can be the same.
pub(super) fn in_batches(log: &str, caps: &Capabilities) -> Option<&'static str> {
    // The base address of bindless samplers makes the command three dwords longer.
    let other_header = match caps.has_bindless_samplers {
        true => "0x61010011:",
        false => "0x61010014:",
    };
    let has_other_bases = (log.lines().filter(|line| line.contains(other_header)))
        .any(|line| line.contains("STATE_BASE_ADDRESS"));
    let sizes_threads = log.contains("Registers Per Thread");
    match () {
        () if has_other_bases => Some("its STATE_BASE_ADDRESS has another length"),
        () if sizes_threads && !caps.has_variable_grfs => {
            Some("its batches set Registers Per Thread, which the platform lacks")
        }
        () if !sizes_threads
            && caps.has_variable_grfs
            && log.contains("Kernel Start Pointer 0") =>
        {
            Some("its 3DSTATE_PS lacks Registers Per Thread")
        }
        () => None,
    }
}

fn instructions(program: &Program) -> impl Iterator<Item = &Instruction> + Clone {
    program.instructions.iter().map(|(_, own)| own)
}

fn takes_token(instruction: &Instruction) -> bool {
    (instruction.swsb.token).is_some_and(|token| token.mode == TokenMode::Set)
}

fn has_type(instruction: &Instruction, is_it: impl Fn(DataType) -> bool) -> bool {
    let types = instruction.sources().map(Source::ty);
    instruction.send.is_none() && types.chain(instruction.dst.map(|dst| dst.ty)).any(is_it)
}

/// An annotation that the platform cannot encode, or a token on an instruction that runs in order.
fn scoreboard(instruction: &Instruction, machine: &Machine) -> Option<String> {
    let caps = machine.isa.generation.caps();
    let lacks_pipe = match instruction.swsb.distance.map(|own| own.pipe) {
        None | Some(DistancePipe::Inferred) => false,
        Some(DistancePipe::Math) => !caps.has_in_order_math,
        Some(DistancePipe::Scalar) => !caps.has_scalar_register,
        Some(_) => !caps.has_distance_pipes,
    };
    let is_in_order = match instruction.opcode {
        Opcode::Math(_) => caps.has_in_order_math,
        Opcode::Dpas(_) | Opcode::Sync(_) => false,
        _ if has_type(instruction, |ty| ty == DataType::Df) => !machine.isa.doubles_on_math_pipe,
        _ => instruction.send.is_none(),
    };
    let what = match () {
        () if lacks_pipe => "waits on a pipe that the platform's scoreboard cannot name",
        () if is_in_order && takes_token(instruction) => {
            "takes a scoreboard token, though the platform runs it in order"
        }
        () => return None,
    };
    Some(what.to_owned())
}

/// A type, a unit or a region that the platform lacks. IGC copies 64-bit integers even where the
/// ALUs cannot compute on them, and Mesa does not.
fn operands(instruction: &Instruction, machine: &Machine, is_mesa: bool) -> Option<String> {
    let caps = machine.isa.generation.caps();
    let has_doubles = caps.has_64bit_types || machine.isa.doubles_on_math_pipe;
    let is_long = |ty| matches!(ty, DataType::Q | DataType::Uq);
    let is_ternary = instruction.src[2].is_some();
    let what = match instruction.opcode {
        Opcode::Dpas(_) if machine.eu.systolic.is_none() => "needs a matrix engine",
        Opcode::Dpas(_) if u32::from(instruction.exec_size) != caps.native_simd.lanes() => {
            "has another width than the platform's matrix engine"
        }
        Opcode::Dpas(_) => return None,
        _ if !has_doubles && has_type(instruction, |ty| ty == DataType::Df) => {
            "computes on doubles, which the platform lacks"
        }
        _ if is_mesa && !caps.has_64bit_types && has_type(instruction, is_long) => {
            "computes on 64-bit integers, which the platform lacks"
        }
        _ if instruction.options.align16 && !caps.ternary_needs_align16 => {
            "is in Align16, which the platform lacks"
        }
        _ if is_ternary && !instruction.options.align16 && caps.ternary_needs_align16 => {
            "has three sources in Align1, which the platform lacks"
        }
        _ if caps.grf_size == Bytes(32) && destination_span(instruction) > 64 => {
            "writes more than two of the platform's 32-byte registers"
        }
        _ => return None,
    };
    Some(what.to_owned())
}

/// The bytes from the start of a destination's register to the end of its last element.
fn destination_span(instruction: &Instruction) -> usize {
    let Some(dst) = instruction.dst.filter(|_| instruction.send.is_none()) else {
        return 0;
    };
    let Location::Direct {
        register: Register::Grf(_),
        byte,
    } = dst.location
    else {
        return 0;
    };
    let last = usize::from(instruction.exec_size.saturating_sub(1)) * usize::from(dst.stride);
    usize::from(byte) + (last + 1) * dst.ty.size()
}

/// A message that the platform lacks, or whose width or lengths are for another register size.
fn message(instruction: &Instruction, machine: &Machine) -> Option<String> {
    let (send, generation) = (instruction.send?, machine.isa.generation);
    let first = first_payload_register(instruction).filter(|_| send.end_of_thread);
    if generation.caps().eot_needs_high_grfs && first.is_some_and(|own| own < FIRST_EOT_GRF) {
        return Some(format!(
            "ends the thread from a register below {FIRST_EOT_GRF}, which the platform forbids"
        ));
    }
    let Descriptor::Immediate(descriptor) = send.descriptor else {
        return None;
    };
    let extended = match send.extended {
        Descriptor::Immediate(bits) => bits,
        // Before Gen12, iga leaves the shared function to the extended descriptor.
        Descriptor::Address(_) if send.sfid == 0 => return None,
        Descriptor::Address(_) => 0,
    };
    let lanes = instruction.exec_size;
    let decode = |generation| Message::of_send(generation, &send, [descriptor, extended], lanes);
    let message = match decode(generation) {
        Ok(message) => message,
        // A message that eusim models for no platform says nothing.
        Err(_) => {
            let mut all = Generation::ALL.into_iter();
            let what = "sends a message that the platform lacks";
            return all.any(|own| decode(own).is_ok()).then(|| what.to_owned());
        }
    };
    let lengths = Lengths::new(generation, &send, descriptor, extended);
    let response = lengths.response.bytes(generation).get();
    let register = generation.grf_size().get();
    let fits = match message {
        Message::Memory(access) => {
            let has_sized_response = match access.shape {
                _ if access.response_at.is_none() => false,
                Shape::Scattered { .. } => true,
                Shape::Block { .. } => generation.caps().has_lsc,
            };
            !has_sized_response || access.response_size().next_multiple_of(register) == response
        }
        Message::Texels(access) if matches!(access.operation, TexelOp::Sampler { .. }) => {
            // A message for fewer channels than the narrowest mode has still takes that mode.
            access.lanes == lanes || lanes < 8 || instruction.no_mask
        }
        Message::Graphics(Graphics::TargetWrite(write)) => {
            let payload = (lengths.src0.0 + lengths.src1.0) as usize * register;
            // Sources 0 and 1, alpha, depth, stencil, the sample mask and a header at most.
            let most = 12 * 4 * usize::from(lanes) + 64;
            write.lanes.count == lanes && payload <= most
        }
        Message::Graphics(Graphics::Urb(access)) => lanes <= access.stride,
        Message::Graphics(Graphics::Spawn(_)) => !send.end_of_thread,
        _ => true,
    };
    let what = "has the width or the lengths of a message on another platform";
    (!fits).then(|| what.to_owned())
}

fn first_payload_register(send: &Instruction) -> Option<u16> {
    match send.src[0]? {
        Source::Register(source) => match source.location {
            Location::Direct {
                register: Register::Grf(number),
                ..
            } => Some(number),
            _ => None,
        },
        Source::Immediate { .. } => None,
    }
}

/// A whole program that is annotated for another scoreboard. One missing annotation is a fault for
/// the checker to find, so each rule asks that all are missing.
fn annotations(program: &Program, caps: &Capabilities) -> Option<String> {
    let all = instructions(program);
    let is_annotated = |own: &Instruction| own.swsb.distance.is_some() || own.swsb.token.is_some();
    // Beside a token, a distance may have no room for its pipe.
    let lone_distances = (all.clone().filter(|own| own.swsb.token.is_none()))
        .filter_map(|own| Some(own.swsb.distance?.pipe));
    let mut math = (all.clone()).filter(|own| matches!(own.opcode, Opcode::Math(_)));
    let what = match () {
        () if !caps.has_software_scoreboard => return None,
        () if !all.clone().any(is_annotated) && all.clone().count() > 1 => {
            "the code has no scoreboard annotations, which the platform needs"
        }
        () if caps.has_distance_pipes
            && lone_distances.clone().next().is_some()
            && lone_distances
                .clone()
                .all(|own| own == DistancePipe::Inferred) =>
        {
            "no distance names its pipe, as in `F@1`, though the platform has several"
        }
        () if !caps.has_in_order_math
            && math.clone().next().is_some()
            && !math.any(takes_token) =>
        {
            "no `math` takes a scoreboard token, though the platform runs it out of order"
        }
        () => return None,
    };
    Some(what.to_owned())
}

/// Where the end-of-thread message may come from any register, compilers leave no gap below it.
fn habit(program: &Program, caps: &Capabilities) -> Option<String> {
    let written = instructions(program).filter_map(|own| match own.dst?.location {
        Location::Direct {
            register: Register::Grf(number),
            ..
        } => Some(number),
        _ => None,
    });
    let has_gap = !written
        .clone()
        .any(|own| (80..FIRST_EOT_GRF).contains(&own));
    let mut ends =
        instructions(program).filter(|own| own.send.is_some_and(|own| own.end_of_thread));
    let ends_high = ends.any(|own| first_payload_register(own) >= Some(FIRST_EOT_GRF));
    (!caps.eot_needs_high_grfs && ends_high && has_gap).then(|| {
        format!("the thread ends from a register above {FIRST_EOT_GRF} with many unused below it, as only earlier platforms need")
    })
}
