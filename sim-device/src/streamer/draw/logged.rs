//! Takes the state of draws from the batches that Mesa prints.

use eusim_core::draw::{Draw, Topology};
use eusim_core::machine::Machine;
use eusim_core::state::Stage;
use eusim_isa::Program;
use eusim_isa::text::read_batches;
use eusim_units::Memory;

use super::fetch::{Arguments, Parameters};
use super::mesh::MeshParameters;
use super::reader::Reader;
use crate::LogError;
use crate::commands::*;
use crate::streamer::state::Streamer;

/// The stage whose kernels a command points to.
fn stage_of(command: Packet) -> Option<Stage> {
    Some(match command.opcode() {
        vs::OPCODE => Stage::Vs,
        hs::OPCODE => Stage::Tcs,
        ds::OPCODE => Stage::Tes,
        gs::OPCODE => Stage::Gs,
        ps::OPCODE => Stage::Fs,
        task_shader::OPCODE => Stage::Task,
        mesh_shader::OPCODE => Stage::Mesh,
        _ => return None,
    })
}

/// The application's draws, each with the code of its shaders. Only what is in the commands
/// themselves is right: a log does not have all of the memory that they point to.
pub fn logged_draws(text: &str, machine: &Machine) -> Result<Vec<(Draw, Vec<Program>)>, LogError> {
    let mut zeros = Memory::default();
    zeros.reserve(0, 1 << 33, None);
    let (mut streamer, mut draws) = (Streamer::default(), Vec::new());
    // iris and ANV turn this on in a context's first batch, which a partial log may lack.
    streamer.register_mode.is_variable = true;
    let mut kernels: [Vec<Program>; Stage::ALL.len()] = Default::default();
    for command in read_batches(text, machine.isa)? {
        let line = command.line;
        let at = |cause| LogError::Command { line, cause };
        // Only the shaders' state is wanted, so a command that eusim cannot run does no harm.
        let Ok(Some(packet)) = identify(machine.isa.generation, &command.dwords) else {
            continue;
        };
        let is_mesh = match packet.opcode() {
            primitive::OPCODE => false,
            mesh_1d::OPCODE | mesh_3d::OPCODE => true,
            execute_indirect_draw::OPCODE => {
                Arguments::of(packet).map_err(at)? == Arguments::Mesh3d
            }
            state_compute_mode::OPCODE => {
                streamer.register_mode.set(packet);
                continue;
            }
            opcode => {
                let stage = stage_of(packet);
                if stage.is_some() || opcode == ps_extra::OPCODE {
                    packet.check().map_err(at)?;
                }
                streamer.graphics.set(packet);
                if let Some(stage) = stage {
                    kernels[stage as usize] = command.kernels;
                }
                continue;
            }
        };
        let reader = Reader {
            streamer: &streamer,
            generation: machine.isa.generation,
            memory: &zeros,
        };
        let mut draw = Draw::default();
        if !is_mesh {
            draw.fetch = reader.vertex_fetch(&Parameters::default()).map_err(at)?;
            // Skip the driver's own clears and copies, which draw rectangles.
            if draw.fetch.topology == Topology::RectList {
                continue;
            }
            reader.geometry_stages(&mut draw).map_err(at)?;
        } else {
            draw = reader.mesh_stages(&MeshParameters::default()).map_err(at)?;
        }
        reader.fragment_stage(&mut draw).map_err(at)?;
        let mut listed = kernels.each_ref().map(|programs| programs.iter().cloned());
        let mut next = |stage: Stage| {
            listed[stage as usize]
                .next()
                .ok_or(LogError::NoCode { line, stage })
        };
        let programs = draw
            .shaders
            .iter()
            .map(|shader| next(shader.payload.stage()))
            .collect::<Result<_, _>>()?;
        draws.push((draw, programs));
    }
    Ok(draws)
}
