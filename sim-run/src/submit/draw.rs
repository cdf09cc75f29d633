//! Programs a draw that runs one stage alone: the fetcher brings its inputs, and stream output or
//! a render target takes its results.

use eusim_compare::dispatch::{FILLER, Work};
use eusim_core::draw::{
    self, Buffer, ConstantBuffer, Declaration, Draw, PatchHeader, StreamBuffer, Urb, Viewport,
    Workgroup,
};
use eusim_core::size::{Bytes, Units32};
use eusim_core::state::{PayloadState, Stage};

use super::driver::{Driver, Programmed};
use super::fetch::{MOST_SLOTS, SLOT, fetch};
use super::heap::{BINDINGS, Placed, Zone};
use super::needs::Needs;
use super::patch_header;
use crate::error::{Cause, Locate, Location, Result, bail, ensure};
use crate::scenario::graphics::{DrawWork, Surface};
use crate::scenario::state::{State, StateError, route_attributes};
use crate::scenario::{Chosen, Scenario, named};

/// The size of the shader handle, which comes before a shader record's own data.
pub(super) const HANDLE: Bytes = Bytes(32);

const MOST_PUSHED: Bytes = Bytes(2048);

impl From<Placed> for Buffer {
    fn from(Placed { address, size }: Placed) -> Self {
        Self { address, size }
    }
}

pub fn submit(scenario: &Scenario, chosen: &Chosen, work: &DrawWork) -> Result<Programmed> {
    let mut driver = Driver::new(scenario, &chosen.shader)?;
    let (program, needs) = (driver.link()?, Needs::of(chosen)?);
    let mut draw = programmed(scenario, chosen, &needs)?;
    let payload = draw.shaders[0].payload;
    let inputs = match payload.stage() {
        Stage::Bs => Err("a bindless shader takes [rays]".into()),
        Stage::Task | Stage::Mesh => super::mesh::program(&mut driver, work, &mut draw),
        _ if work.groups.is_some() || work.extended_parameter.is_some() => {
            Err("`groups` and `extended_parameter` are for task and mesh shaders".into())
        }
        _ => fetch(&driver, work, payload).map(|fetch| draw.fetch = fetch),
    };
    inputs.at(Location::Table("draw"))?;
    if payload.stage() == Stage::Tes {
        std::mem::swap(&mut draw.urb.vs, &mut draw.urb.hs);
    }
    match (payload.stage(), &work.output) {
        (Stage::Fs, None) => {
            let [width, height] = match (work.size, scenario.schema.surfaces.get("0")) {
                (Some(size), _) => size,
                (None, Some(Surface::Image { size, .. })) => size.map(|side| side as u16),
                _ => bail!(
                    "a fragment shader needs a render target; write `0 = {{ image = \"BUFFER\", size = [WIDTH, HEIGHT] }}` in [surfaces]"
                ),
            };
            ensure!(
                work.size.is_none()
                    || [width, height]
                        .iter()
                        .all(|side| (1..=1 << 14).contains(side)),
                "the sides of `draw.size` are from 1 to 16384"
            );
            draw.clip.viewports = vec![Viewport::covering(width, height)];
        }
        (Stage::Fs, Some(_)) => bail!(
            "`draw.output` is for the stages before the rasterizer; a fragment shader writes its [surfaces]"
        ),
        _ if work.size.is_some() => bail!("`draw.size` is a fragment shader's viewport"),
        (_, output) => {
            draw.stream_output.rendering_disabled = true;
            if let Some(name) = output {
                stream_out(&mut draw, *named(&driver.buffers, name)?, work)?;
            }
        }
    }
    if chosen.is_from_source && draw.tessellation.header != PatchHeader::Legacy {
        match (payload.stage(), &work.input) {
            (Stage::Tcs, _) => patch_header::convert_output(&mut draw),
            (Stage::Tes, Some(input)) => {
                let input = named(&scenario.buffers, input)?.to_vec()?;
                patch_header::convert_input(&mut driver, &input, &mut draw);
            }
            _ => {}
        }
    }

    let mut constants = driver.push_constants()?;
    let needed = payload.push_constants().bytes();
    if constants.is_empty() && needed.0 > 0 {
        let advice = format!(", and the state pushes {} bytes", needed.0);
        return Err(Cause::MissingKey("push.constants", advice).into());
    }
    // Drivers push whole registers, and sometimes values that the shader never reads.
    constants.resize(needed.min(MOST_PUSHED).get(), FILLER);
    driver.bind_surfaces(&needs)?;
    let shader = &mut draw.shaders[0];
    shader.scratch = driver.scratch(&needs, &program)?;
    shader.constants = vec![ConstantBuffer {
        address: driver.heap.place(Zone::High, constants).address,
        length: Units32(needed.0 / 32),
    }];
    (shader.bindings, shader.kernel_start) = (BINDINGS, Bytes(0));
    Ok(driver.finish(program, Work::Draw(Box::new(draw))))
}

/// The stage's own state: the driver's if the log has it, and then the scenario's.
pub(super) fn programmed(scenario: &Scenario, chosen: &Chosen, needs: &Needs) -> Result<Draw> {
    let stage = chosen.shader.stage.unwrap_or(Stage::Cs);
    let state = &scenario.schema.state;
    if let Some((other, _)) = state.stages().find(|&(other, _)| other != stage) {
        bail!("[state.{other}] has no effect, since the shader's stage is {stage}");
    }
    let for_compute = State {
        simd: None,
        scratch: None,
        ..state.compute_keys()
    };
    ensure!(
        for_compute == State::default(),
        "[state] has keys that are for compute; a draw takes `simd`, `scratch` and [state.{stage}]"
    );
    let mut draw = match chosen.logged.clone() {
        Some(mut logged) => {
            for (slot, attribute) in (2..).zip(&mut logged.attributes) {
                (attribute.slot, attribute.two_sided) = (slot, false);
            }
            Draw {
                shaders: logged.shaders,
                tessellation: logged.tessellation,
                geometry: logged.geometry,
                meshes: logged.meshes,
                urb: Urb {
                    task: logged.urb.task,
                    mesh: logged.urb.mesh,
                    ..Urb::default()
                },
                pixel: logged.pixel,
                attributes: logged.attributes,
                ..Draw::default()
            }
        }
        None if chosen.symbolic.is_none()
            && stage != Stage::Bs
            && state.stages().all(|(_, state)| state.words().is_none()) =>
        {
            bail!(
                "the file does not say what the shader's payload holds; give `state.{stage}.with`, or make the log with `bat` in INTEL_DEBUG"
            );
        }
        None => {
            let simd = needs.simd_width(state)?;
            let mut payload = match chosen.symbolic {
                Some((_, smallest)) => smallest,
                None => PayloadState::plain(scenario.machine.isa.generation, stage, simd),
            };
            if let (PayloadState::Fs(payload), None) = (&mut payload, &chosen.symbolic) {
                payload.polygons = chosen.polygons();
            }
            let mut shader = draw::Shader::new(payload);
            (shader.grfs, shader.local_arguments) = (needs.grfs, HANDLE);
            shader.group = Workgroup {
                slm: needs.slm.unwrap_or_default(),
                barriers: needs.barriers,
                ..Workgroup::default()
            };
            let mut draw = Draw {
                shaders: vec![shader],
                ..Draw::default()
            };
            route_attributes(payload, &mut draw.attributes);
            draw
        }
    };
    state.apply_to_draw(&mut draw)?;
    if let Some((stage, field)) = state.corruption()
        && let Ok(layout) = draw.shaders[0].layout(scenario.machine.isa.generation)
        && layout.fields.iter().all(|own| own.kind != field)
    {
        return Err(StateError::NotDelivered(stage, field).into());
    }
    let is_coarse = matches!(draw.shaders[0].payload, PayloadState::Fs(payload) if payload.coarse);
    if !draw.coarse.rates.is_empty() && !is_coarse {
        bail!(
            "`state.fs.coarse_size` has no effect, since the shader is dispatched per pixel; if it was compiled for coarse pixels, add `coarse` to `state.fs.with`"
        );
    }
    if stage == Stage::Gs && draw.geometry.vertex_size == Bytes(0) {
        let advice = ": the bytes of an output vertex, a multiple of 32";
        return Err(Cause::MissingKey("state.gs.vertex_size", advice.into()).into());
    }
    Ok(draw)
}

fn stream_out(draw: &mut Draw, buffer: Placed, work: &DrawWork) -> Result<()> {
    let (slots, most) = (&work.output_slots, MOST_SLOTS[1]);
    ensure!(
        (1..=most as usize).contains(&slots.len()) && slots.iter().all(|&slot| slot < most),
        "`draw.output_slots` must list slots below {most}, as in [1, 2]; the log's output map names them"
    );
    let declarations = slots.iter().map(|&slot| Declaration {
        buffer: 0,
        slot: Some(slot),
        components: 0xf,
    });
    draw.stream_output.declarations =
        Some([declarations.collect(), Vec::new(), Vec::new(), Vec::new()]);
    draw.stream_output.buffers[0] = Some(StreamBuffer {
        buffer: buffer.into(),
        pitch: SLOT * slots.len() as u32,
        offset: 0,
    });
    Ok(())
}
