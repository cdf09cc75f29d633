//! Repeats a driver's draw with each enabled width of its fragment shader alone.

use std::collections::HashSet;
use std::sync::Arc;

use eusim_compare::target;
use eusim_core::draw::Draw;
use eusim_core::finding::Finding;
use eusim_core::state::Stage;
use eusim_dispatch::Gpu;
use eusim_eu::{Kernel, Observer};
use eusim_units::Memory;

use super::widths::{Width, disagreement};
use crate::record::{KernelId, Record};

type Kernels<'a> = [(&'a Kernel, KernelId)];

#[derive(Default)]
pub(super) struct Comparer {
    /// The sets of fragment kernels that need no further comparing.
    settled: HashSet<Vec<KernelId>>,
}

fn is_fragment(draw: &Draw, shader: usize) -> bool {
    draw.shaders[shader].payload.stage() == Stage::Fs
}

impl Comparer {
    /// Only the first draw in which a set of kernels shades pixels is compared, and `memory` stays
    /// as it is.
    pub fn compare(
        &mut self,
        gpu: &mut Gpu,
        memory: &mut Memory,
        draw: &Draw,
        kernels: &Kernels,
        record: &Record,
    ) -> Option<Finding> {
        let shaders = Vec::from_iter((0..kernels.len()).filter(|&at| is_fragment(draw, at)));
        let key = Vec::from_iter(shaders.iter().map(|&at| kernels[at].1));
        if shaders.len() < 2 || !self.settled.insert(key.clone()) {
            return None;
        }
        let widths = key.iter().map(|&id| Width::new(&record[id].kernel));
        let widths: Vec<_> = widths.collect::<Option<_>>()?;

        let base = Arc::new(std::mem::take(memory));
        let mut compare = || {
            let (first, threads) = draw_alone(gpu, &base, draw, kernels, shaders[0])?;
            if threads == 0 {
                self.settled.remove(&key);
                return None;
            }
            let targets = |memory: &Memory, at: usize| {
                target::pictures(memory, kernels[at].0.program(), &draw.shaders[at].bindings).ok()
            };
            (1..shaders.len()).find_map(|other| {
                let (second, _) = draw_alone(gpu, &base, draw, kernels, shaders[other])?;
                if first.written().eq(second.written()) {
                    return None;
                }
                let pictures = [
                    &targets(&first, shaders[0])?,
                    &targets(&second, shaders[other])?,
                ];
                disagreement([&widths[0], &widths[other]], pictures)
            })
        };
        let found = compare();
        *memory = Arc::into_inner(base).expect("the memories over it are gone");
        found
    }
}

/// What memory holds after a draw with only one of its fragment shaders, and that one's threads.
/// If it fails, the real draw will say why.
fn draw_alone(
    gpu: &mut Gpu,
    base: &Arc<Memory>,
    draw: &Draw,
    kernels: &Kernels,
    shader: usize,
) -> Option<(Memory, u64)> {
    let kept = (0..kernels.len())
        .filter(|&at| !is_fragment(draw, at))
        .chain([shader]);
    let (shaders, kernels): (_, Vec<_>) = kept
        .map(|at| {
            (
                draw.shaders[at].clone(),
                (kernels[at].0, &() as &dyn Observer),
            )
        })
        .unzip();
    let (mut memory, alone) = (
        Memory::over(base),
        Draw {
            shaders,
            ..draw.clone()
        },
    );
    let counters = gpu.draw(&mut memory, &alone, &kernels).ok()?;
    Some((memory, counters.kernels.last()?.threads))
}

#[cfg(test)]
mod tests {
    use eusim_core::draw::{Buffer, ConstantBuffer, Shader, Topology, VertexElement, Viewport};
    use eusim_core::layout::Choices;
    use eusim_core::machine::Machine;
    use eusim_core::size::{Bytes, Units32};
    use eusim_core::state::SimdWidth;
    use eusim_isa::Program;
    use eusim_isa::analysis::Entry;
    use eusim_units::SurfaceState;

    use super::*;

    const DATA: u64 = 0x1000;
    const TARGET: u64 = 0x2000;

    /// Draws a point whose red is `g2.0` at SIMD8, and `wide_red` at SIMD16. g2 has 0.25, 0.75 and 0.25.
    fn compare(wide_red: &str) -> Option<Finding> {
        let machine = Machine::builtin("tgl").unwrap();
        let mut memory = Memory::default();
        let surface = SurfaceState::image(TARGET, 0, [4, 4], 64);
        memory.map(0, [&[64u8][..], &[0; 63], &surface.encode()].concat());
        let data = [0.25f32, 0.75, 0.25, 0.0, 0.25, 0.25, 0.0, 1.0];
        memory.map(DATA, data.map(f32::to_le_bytes).concat());
        memory.reserve(TARGET, 256, None);

        let mut draw = Draw::default();
        (draw.fetch.topology, draw.fetch.vertices) = (Topology::PointList, 1);
        draw.fetch.elements = Vec::from([0, 16].map(|offset| VertexElement {
            buffer: Buffer {
                address: DATA,
                size: 32,
            },
            offset,
            ..VertexElement::default()
        }));
        draw.clip.viewports = vec![Viewport::covering(4, 4)];
        let widths = [
            (SimdWidth::Simd8, "g2<0,1,0>F", 0x08031400),
            (SimdWidth::Simd16, wide_red, 0x10031000),
        ];
        let code = widths.map(|(simd, red, descriptor)| {
            let choices =
                Choices::parse(machine.isa.generation, Stage::Fs, simd, "push-constants=1")
                    .unwrap();
            draw.shaders.push(Shader {
                constants: vec![ConstantBuffer {
                    address: DATA,
                    length: Units32(1),
                }],
                ..Shader::new(choices.state)
            });
            let lanes = simd.lanes();
            let mut text = String::new();
            for channel in 0..4 {
                text += &format!(
                    "mov({lanes}) g{}<1>F {red} {{ align1 }};\n",
                    112 + channel * lanes / 8
                );
            }
            text += &format!(
                "sendc({lanes}) nullUD g112UD nullUD {descriptor:#x} 0x0 render {{ align1 EOT }};"
            );
            Kernel::new(
                Program::parse(&text, machine.isa).unwrap().into(),
                Bytes(0),
                &machine,
            )
        });
        let mut record = Record::new(&machine, false, false);
        let kernels = [0, 1].map(|at| {
            let layout = draw.shaders[at].layout(machine.isa.generation).unwrap();
            let kernel = crate::record::Kernel {
                source: None,
                name: layout.simd.to_string(),
                id: None,
                identity: Default::default(),
                entry: Entry::of_layout(Default::default(), &layout),
                grfs: draw.shaders[at].grfs,
                program: code[at].program().clone(),
                layout,
                rebinding: None,
                info: None,
            };
            (&code[at], record.enter(kernel, 0, true))
        });
        let (mut gpu, mut comparer) = (Gpu::new(machine, Default::default()), Comparer::default());
        let [found, again] =
            [(); 2].map(|()| comparer.compare(&mut gpu, &mut memory, &draw, &kernels, &record));
        assert_eq!((again, memory.get(TARGET).unwrap()), (None, [0u32; 64]));
        found
    }

    #[test]
    fn widths_that_draw_alike_agree_whatever_they_read() {
        assert_eq!(compare("g2.2<0,1,0>F"), None);
    }

    #[test]
    fn a_constant_that_one_width_misses_is_named() {
        let finding = compare("g2.1<0,1,0>F").unwrap();
        let message = "SIMD8 and SIMD16 give pixel (2, 2) of render target 0 different colours; \
                       SIMD8 reads byte 0 of push-constants, and SIMD16 never does";
        assert_eq!((&*finding.kernel, &*finding.message), ("SIMD8", message));
        assert!(finding.instruction.unwrap().contains("g2<"));
    }

    #[test]
    fn widths_that_read_alike_have_no_field_to_blame() {
        assert_eq!(compare("-g2<0,1,0>F").unwrap().field, None);
    }
}
