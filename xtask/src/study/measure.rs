//! Measures one shader on one platform: what it reads of its payloads, and the cycles of each choice.

use std::path::Path;

use anyhow::{Result, bail};
use eusim_core::layout::FieldKind;
use eusim_core::state::Stage;
use eusim_run::record::Kernel;
use eusim_run::{Input, Plan, Record};
use serde::{Deserialize, Serialize};

use super::corpus::resumed;

/// The bundled proposals that change a fragment shader's payload.
pub const PROPOSALS: [&str; 5] = [
    "packed-planes",
    "small-header",
    "half-barycentrics",
    "computed-barycentrics",
    "read-only",
];

/// What is done with one shader.
#[derive(Debug)]
pub struct Method<'a> {
    pub platform: &'a str,
    pub settings: &'a [String],
    /// The most instructions in the code of a fragment shader that is timed.
    pub longest: usize,
    /// Further machines on which it is timed, each as one `KEY=VALUE`.
    pub variations: &'a [String],
}

#[derive(Serialize, Deserialize)]
pub struct Measured {
    /// One for each stage. A fragment shader's is that of its widest code for one polygon.
    pub payloads: Vec<Payload>,
    pub is_long: bool,
    /// On the machine as it is estimated, and then with each variation. Empty if the shader is long,
    /// or shades no pixel.
    pub timings: Vec<Timings>,
}

#[derive(Serialize, Deserialize)]
pub struct Payload {
    pub stage: String,
    /// The delivered bytes, with any padding between the fields.
    pub bytes: usize,
    pub fields: Vec<FieldUse>,
}

#[derive(Serialize, Deserialize)]
pub struct FieldUse {
    /// The name without its numbers or its component, so that all attributes have one.
    pub name: String,
    pub bytes: usize,
    pub read: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Timings {
    /// With the widths that Mesa enables, as it compiled them.
    pub compiled: u64,
    /// With each width alone that Mesa can compile without spills.
    pub widths: Vec<(Width, u64)>,
    /// Rebound to the hardware's own layout. The other rebindings are held against this one.
    pub afresh: Rebound,
    /// With the more used half of the constants pushed, and with none. Absent if the shader reads none.
    pub pushes: Option<[u64; 2]>,
    /// With each of [`PROPOSALS`].
    pub proposals: Vec<Trial>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Width {
    pub lanes: u32,
    pub polygons: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Rebound {
    pub cycles: u64,
    /// The bytes delivered to all fragment threads.
    pub delivered: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Trial {
    /// The proposal leaves this payload as it is.
    Unchanged,
    /// The rebinding was refused, or the run stopped.
    Failed,
    Ran(Rebound),
}

impl Width {
    fn of(kernel: &Kernel) -> Self {
        Self {
            lanes: kernel.layout.simd.lanes(),
            polygons: kernel.polygons(),
        }
    }
}

impl Payload {
    fn of(kernel: &Kernel) -> Self {
        let pressure = kernel.analysis().pressure;
        let fields = kernel.layout.fields.iter().map(|field| FieldUse {
            name: match field.kind {
                FieldKind::Setup { .. } => "attribute[N]".to_owned(),
                other => other.spec().name.to_owned(),
            },
            bytes: field.size().get(),
            read: pressure.bytes_read(field.bytes.clone()).get(),
        });
        Self {
            stage: kernel.layout.stage.to_string(),
            bytes: kernel.layout.size().get(),
            fields: fields.collect(),
        }
    }
}

/// The kernels of the shader's own stages, without those that eusim or the driver adds.
fn kernels(record: &Record) -> impl Iterator<Item = &Kernel> {
    let own = record.profiles.iter().filter(|own| own.first.is_some());
    own.map(|own| &*own.kernel)
}

fn is_fragment(kernel: &&Kernel) -> bool {
    kernel.layout.stage == Stage::Fs
}

/// The fragment kernels that ran, each with its threads.
fn shading(record: &Record) -> impl Iterator<Item = (&Kernel, u64)> {
    let rows = record.rows.iter();
    let rows = rows.map(|row| (&*record[row.kernel].kernel, row.threads));
    rows.filter(|(kernel, _)| is_fragment(kernel))
}

fn prepared(input: &Input) -> Result<Record> {
    let plan = Plan {
        only_prepares: true,
        ..Plan::default()
    };
    Ok(input.run_to_end(plan)?)
}

pub fn measure(path: &Path, method: &Method) -> Result<Measured> {
    let input = Input::load(path, Some(method.platform), method.settings)?;
    resumed((&input, method), || {
        let record = prepared(&input)?;
        let widest = kernels(&record).filter(is_fragment);
        let widest = widest.max_by_key(|own| (own.polygons() == 1, own.layout.simd.lanes()));
        let others = kernels(&record).filter(|own| !is_fragment(own));
        let mut measured = Measured {
            payloads: others.chain(widest).map(Payload::of).collect(),
            is_long: widest.is_some_and(|own| own.program.instructions.len() > method.longest),
            timings: Vec::new(),
        };
        if let Some(fragment) = widest.filter(|_| !measured.is_long) {
            let shader = Shader::new(path, method, (&input, fragment))?;
            let variations = method.variations.iter().map(Some);
            for variation in [None].into_iter().chain(variations) {
                measured.timings.extend(shader.time(variation)?);
            }
        }
        Ok(measured)
    })
}

struct Shader<'a> {
    input: &'a Input,
    /// The same program with the same values, compiled at every width.
    with_all_widths: Input,
    widths: Vec<Width>,
    /// The program at SIMD16, if that is not among those. From Xe3 on, Mesa keeps only the widest.
    narrower: Option<Input>,
    /// The registers of pushed constants, if the code reads any of them.
    pushed: Option<u32>,
}

impl<'a> Shader<'a> {
    fn new(path: &Path, method: &Method, (input, fragment): (&'a Input, &Kernel)) -> Result<Self> {
        let mut settings = input.invented().map_or(Vec::new(), |own| own.settings());
        settings.extend(method.settings.iter().cloned());
        let with = |setting: &str| {
            let settings = [&settings[..], &[setting.to_owned()]].concat();
            Input::load(path, Some(method.platform), &settings)
        };
        let with_all_widths = with("shader.options=do32")?;
        let record = prepared(&with_all_widths)?;
        let widths = Vec::from_iter(kernels(&record).filter(is_fragment).map(Width::of));
        let lacks_simd16 = widths.iter().all(|own| own.lanes > 16);
        let narrower = lacks_simd16.then(|| with("shader.simd=16")).transpose()?;

        let (layout, pressure) = (&fragment.layout, fragment.analysis().pressure);
        let mut fields = layout.fields.iter();
        let constants = fields.find(|own| own.kind == FieldKind::PushConstants);
        let constants = constants.filter(|own| pressure.last_use(own.bytes.clone()).is_some());
        Ok(Self {
            input,
            with_all_widths,
            widths,
            narrower,
            pushed: constants.map(|own| own.size().0.div_ceil(layout.generation.grf_size().0)),
        })
    }

    /// Gives nothing if no pixel is shaded.
    fn time(&self, variation: Option<&String>) -> Result<Option<Timings>> {
        let run = |input: &Input, settings: &[String]| -> Result<(Record, u64)> {
            let Input::Replay(replay) = input else {
                bail!("it is no program for a driver");
            };
            let settings = Vec::from_iter(settings.iter().chain(variation).cloned());
            let input = Input::Replay(Box::new(replay.varied(&settings)?));
            let record = input.run_to_end(Plan::default())?;
            let cycles = record.cycles.unwrap_or(0);
            Ok((record, cycles))
        };
        let rebind = |settings: &[String]| -> Result<(bool, Rebound)> {
            let settings = [settings, &["rebind.stage=fs".to_owned()]].concat();
            let (record, cycles) = run(self.input, &settings)?;
            let (mut is_changed, mut delivered) = (false, 0);
            for (kernel, threads) in shading(&record) {
                if let Some(Err(refusal)) = &kernel.rebinding {
                    bail!("{} is refused: {refusal}", settings.join(" "));
                }
                is_changed |= kernel.rebound().is_some_and(|own| own.hypothetical);
                delivered += threads * u64::from(kernel.layout.size().0);
            }
            Ok((is_changed, Rebound { cycles, delivered }))
        };

        let (record, compiled) = run(self.input, &[])?;
        let used = Vec::from_iter(shading(&record).map(|(own, _)| Width::of(own)));
        if used.is_empty() {
            return Ok(None);
        }
        let widths = self.widths.iter().map(|&width| {
            let Width { lanes, polygons } = width;
            let alone = [
                format!("shader.simd={lanes}"),
                format!("shader.polygons={polygons}"),
            ];
            // A width that Mesa's own draw ran alone needs no second run.
            match used == [width] {
                true => Ok((width, compiled)),
                false => Ok((width, run(&self.with_all_widths, &alone)?.1)),
            }
        });
        let simd16 = Width {
            lanes: 16,
            polygons: 1,
        };
        let narrower = self.narrower.iter();
        let widths = widths.chain(narrower.map(|own| Ok((simd16, run(own, &[])?.1))));
        let push = |registers: u32| -> Result<u64> {
            let settings = [
                format!("rebind.push={registers}"),
                "rebind.push_by=use".to_owned(),
            ];
            Ok(rebind(&settings)?.1.cycles)
        };
        let pushes = self.pushed.map(|all| -> Result<_> {
            let none = push(0)?;
            Ok([if all > 1 { push(all / 2)? } else { none }, none])
        });
        let proposals = PROPOSALS.map(|name| match rebind(&[format!("rebind.layout={name}")]) {
            Ok((true, rebound)) => Trial::Ran(rebound),
            Ok((false, _)) => Trial::Unchanged,
            Err(_) => Trial::Failed,
        });
        Ok(Some(Timings {
            compiled,
            widths: widths.collect::<Result<_>>()?,
            afresh: rebind(&[])?.1,
            pushes: pushes.transpose()?,
            proposals: proposals.into(),
        }))
    }
}
