//! Makes up the keys of a log, raw code or assembly.

mod choice;
mod compute;
mod draw;
mod fragment;
mod payload;
mod reads;
mod resources;
mod source;

use eusim_core::layout::Layout;
use eusim_core::state::{PayloadState, SimdWidth, Stage};
use eusim_isa::InstIndex;
use eusim_isa::analysis::{Analysis, Entry};

use self::payload::Search;
use self::reads::Reads;
use self::resources::Resources;
use self::source::Source;
use super::roles::Roles;
use super::values::Values;
use super::{Brief, Invention};
use crate::error::Result;
use crate::scenario::Chosen;
use crate::submit::Needs;

/// The private memory of each lane, where no NIR says.
const USUAL_PRIVATE: u32 = 1024;
const MOST_SCRATCH: u32 = 256 << 10;
/// The least SLM of a workgroup, where no NIR says.
const USUAL_SLM: u32 = 16 << 10;

/// The shader that is to run, and what is known of it.
struct Listed<'a> {
    brief: &'a Brief<'a>,
    /// Every width of a fragment shader, or the one of another stage. `chosen` is the one that is simplest to read.
    widths: &'a [Chosen],
    chosen: &'a Chosen,
    source: &'a Source<'a>,
    needs: Needs,
    reads: Reads,
    payload: PayloadState,
    /// Whether the payload was found from the NIR and the code, and so has to be stated.
    is_inferred: bool,
}

pub(super) fn invent(brief: &Brief) -> Result<Invention> {
    let mut invention = Invention::default();
    let widths = choice::choose(brief, &mut invention)?;
    let simplest = widths
        .iter()
        .min_by_key(|own| (own.polygons(), own.shader.simd));
    let chosen = simplest.expect("a choice has a shader");
    let source = Source::of(&chosen.shader);
    let listed = Listed::new(brief, &widths, chosen, &source)?;
    if listed.is_inferred {
        let basis = match source.nir {
            Some(_) => "the NIR and the code",
            None => "the code alone",
        };
        invention.notes.push(format!(
            "The payload is inferred from {basis}, so a check cannot show that a driver delivers another."
        ));
    }
    listed.scratch(&mut invention);
    match listed.payload.stage() {
        Stage::Cs => listed.compute(&mut invention)?,
        _ => listed.draw(&mut invention)?,
    }
    Ok(invention)
}

impl<'a> Listed<'a> {
    fn new(
        brief: &'a Brief,
        widths: &'a [Chosen],
        chosen: &'a Chosen,
        source: &'a Source,
    ) -> Result<Self> {
        let (shader, needs) = (&chosen.shader, Needs::of(chosen)?);
        let (generation, reads) = (shader.program.isa.generation, Reads::of(&shader.program));
        let given = brief
            .given_as(&["state", "simd"])
            .and_then(SimdWidth::from_lanes);
        let simd = needs
            .simd
            .or(given)
            .unwrap_or(generation.caps().native_simd);
        let mut plain = PayloadState::plain(generation, shader.stage.unwrap_or(Stage::Cs), simd);
        if let PayloadState::Fs(payload) = &mut plain {
            payload.polygons = chosen.polygons();
        }
        let symbolic = chosen.symbolic.as_ref().map(|own| own.1);
        let of_runtime =
            (shader.header.as_ref()).map(|_| super::kernel::payload(&needs, simd, generation));
        let known = chosen.logged_payload().or(symbolic).or(of_runtime);
        let others = widths
            .iter()
            .filter(|own| known.is_none() && !std::ptr::eq(*own, chosen));
        let others = others.filter_map(|own| {
            Some((
                own.shader.simd?,
                own.polygons(),
                Reads::of(&own.shader.program),
            ))
        });
        let search = Search {
            generation,
            source,
            reads: &reads,
            other_widths: &Vec::from_iter(others),
        };
        Ok(Self {
            payload: known.map_or_else(|| search.payload(plain), Ok)?,
            is_inferred: known.is_none(),
            brief,
            widths,
            chosen,
            source,
            needs,
            reads,
        })
    }

    fn layout(&self) -> Result<Layout> {
        Ok(Layout::new(
            self.chosen.shader.program.isa.generation,
            &self.payload,
        )?)
    }

    fn roles(&self, inline_dwords: u32) -> Result<Roles> {
        let program = &self.chosen.shader.program;
        let entry = self
            .needs
            .entry_with_local_ids
            .and_then(|own| program.index_at(own));
        Ok(Roles::new(
            program,
            entry.unwrap_or(InstIndex(0)),
            &self.layout()?,
            inline_dwords,
        ))
    }

    fn resources(&self, roles: &'a Roles, extent: [u32; 3], local: [u32; 3]) -> Resources<'a> {
        Resources {
            brief: self.brief,
            source: self.source,
            roles,
            values: Values::new(self.brief, extent),
            extent,
            local,
            most_count: i64::MAX,
            is_of_igc: self.chosen.shader.header.is_some(),
            pointees: Default::default(),
        }
    }

    /// Gives a shader that spills, or has private arrays, more scratch space than it can need.
    fn scratch(&self, invention: &mut Invention) {
        let of_width = |chosen: &Chosen| {
            let needs = match std::ptr::eq(chosen, self.chosen) {
                true => self.needs.scratch,
                false => Needs::of(chosen).ok()?.scratch,
            };
            needs.is_none().then_some(())?;
            let (shader, lanes) = (
                &chosen.shader,
                chosen.shader.simd.map_or(32, SimdWidth::lanes),
            );
            let private = shader.listing.as_ref().and_then(|own| own.scratch_size);
            let spills = Analysis::new(&shader.program, &Entry::default())
                .usage
                .spills;
            // A spill stores up to four dwords for each lane.
            let of_lane = private
                .map_or(USUAL_PRIVATE, |own| own.0)
                .saturating_add(16 * spills);
            Some(
                of_lane
                    .saturating_mul(lanes)
                    .min(MOST_SCRATCH)
                    .next_power_of_two(),
            )
        };
        if let Some(size) = self.widths.iter().filter_map(of_width).max() {
            invention.set(&["state", "scratch"], size.max(1024));
        }
    }

    /// A workgroup's SLM, which without NIR is only a guess.
    fn slm(&self, roles: &Roles) -> u32 {
        let guess = roles
            .slm_reach
            .min(1 << 15)
            .next_power_of_two()
            .max(USUAL_SLM / 2)
            * 2;
        self.needs.slm.map_or(guess, |own| own.0)
    }

    fn finish(&self, resources: Resources, invention: &mut Invention) {
        let shader = &self.chosen.shader;
        let count = |own: &Chosen| own.shader.program.relocation_placeholders().count();
        resources.finish(self.widths.iter().map(count).max().unwrap_or(0), invention);
        // IGC's dumps name their tables, whose contents they leave out.
        for relocation in shader
            .relocations
            .iter()
            .filter(|_| shader.header.is_some())
        {
            if let eusim_isa::container::Target::External(name) = &relocation.target {
                invention.set(&["relocations", name], "table");
                invention.set(
                    &["buffers", "table"],
                    toml::toml! { type = "u32"  count = 65536 },
                );
            }
        }
    }
}
