//! Assembly whose operands are virtual registers and NIR's names for what a payload holds.
//!
//! It becomes a program for a layout that has all it names, with each virtual register in a place
//! of its own after the payload. Rebinding then fits that to the real layout and register file.

mod intrinsic;
mod scan;

use std::collections::BTreeMap;

use eusim_core::layout::{self, Layout};
use eusim_core::platform::Isa;
use eusim_core::size::Bytes;
use eusim_core::state::PayloadState;
use eusim_isa::analysis::{Entry, storage};
use eusim_isa::text::TextError;
use eusim_isa::{InstIndex, Location, Program, Register};

use self::intrinsic::Site;
pub use self::scan::is_symbolic;
use self::scan::{Name, Scanned, Symbol};
use crate::analysis::Analysis;
use crate::operand::Position;
use crate::{Refusal, need, target};

#[derive(Debug, thiserror::Error)]
pub enum AssemblyError {
    #[error(transparent)]
    Text(#[from] TextError),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assembled {
    /// The assembled code, which may name more registers than any thread has.
    pub program: Program,
    /// The layout that `program` is bound to.
    pub layout: Layout,
    /// The smallest payload state that delivers all that `program` reads.
    pub payload: PayloadState,
}

/// One symbolic operand.
struct Use<'a> {
    symbol: &'a Symbol,
    at: usize,
    position: Position,
    /// Where the value lies in the payload, or `None` for a virtual register.
    site: Option<Site>,
    /// The distance from the start of the field or virtual register to the end of the last register
    /// that the operand touches.
    reach: Bytes,
}

impl Use<'_> {
    fn advance(&self, program: &mut Program, by: u32) -> Result<(), Refusal> {
        let size = program.isa.generation.grf_size().0;
        if let Some(Location::Direct {
            register: Register::Grf(number),
            byte,
        }) = self
            .position
            .location_mut(&mut program.instructions[self.at].1)
        {
            let place = u32::from(*number) * size + u32::from(*byte) + by;
            if place as usize >= storage::GRF.len() {
                return Err(Refusal::Limit(
                    "its payload and virtual registers exceed 16 KiB together",
                ));
            }
            (*number, *byte) = ((place / size) as u16, (place % size) as u8);
        }
        Ok(())
    }
}

pub fn assemble(text: &str, isa: Isa) -> Result<Assembled, AssemblyError> {
    let Scanned {
        header,
        plain,
        symbols,
    } = scan::scan(text)?;
    let (generation, mut program) = (isa.generation, Program::parse(&plain, isa)?);
    let stated = layout::Choices::parse(generation, header.stage, header.simd, &header.words)
        .map_err(Refusal::from)?
        .state;
    let mut uses = uses(&program, &symbols, stated)?;
    measure(&mut program, &mut uses)?;

    let (mut payload, mut sizes) = (stated, BTreeMap::new());
    for Use {
        symbol,
        site,
        reach,
        ..
    } in &uses
    {
        if let Some(site) = site {
            payload.request(site.field, *reach);
        } else if let Name::Virtual(name) = &symbol.name {
            let most = sizes.entry(name).or_default();
            *most = reach.0.max(*most);
        }
    }
    if let PayloadState::Gs(payload) = &mut payload {
        // A layout may leave an input to be pulled through the handles.
        payload.vertex_handles = true;
    }
    let layout = Layout::new(generation, &payload).map_err(Refusal::from)?;

    let mut free = layout.first_free.bytes(generation).0;
    let mut place = |size| {
        free += size;
        free - size
    };
    let places: BTreeMap<_, _> = sizes
        .into_iter()
        .map(|(name, size)| (name, place(size)))
        .collect();
    for each in &uses {
        let start = match (&each.symbol.name, each.site) {
            (Name::Virtual(name), _) => places[name],
            (_, site) => site
                .and_then(|site| site.field_start(&layout, each.reach))
                .ok_or_else(|| {
                    each.symbol.error(
                        "the payload has no room for this",
                        "see `eusim layout` for what the stage can be given",
                    )
                })?,
        };
        each.advance(&mut program, start)?;
    }

    let entry = Entry::of_layout(InstIndex(0), &layout);
    let read = Analysis::new(&program, &entry)?.liveness().at_entry;
    let needs = need::needs(&layout, |byte| read.contains(byte));
    Ok(Assembled {
        payload: target::smallest(generation, payload, &needs),
        program,
        layout,
    })
}

/// Pairs the symbols with the operands that stand for them, which come in the same order.
fn uses<'a>(
    program: &Program,
    symbols: &'a [Symbol],
    stated: PayloadState,
) -> Result<Vec<Use<'a>>, AssemblyError> {
    let positions = || {
        [Position::Destination]
            .into_iter()
            .chain((0..3).map(Position::Source))
    };
    let operands = program
        .instructions
        .iter()
        .enumerate()
        .flat_map(|(at, (_, instruction))| {
            let is_general = |position: &Position| {
                matches!(position.register(instruction), Some((Register::Grf(_), _)))
            };
            positions()
                .filter(is_general)
                .map(move |position| (at, position))
        });
    let operands = Vec::from_iter(operands);
    if operands.len() != symbols.len() {
        return Err(Refusal::Limit("a symbol stands where no register belongs").into());
    }
    let plain = Layout::new(program.isa.generation, &stated).map_err(Refusal::from)?;
    let paired = symbols
        .iter()
        .zip(operands)
        .map(|(symbol, (at, position))| {
            let site = match &symbol.name {
                Name::Virtual(_) => None,
                Name::Header => Some(Site::HEADER),
                Name::Intrinsic(..) if position == Position::Destination => {
                    return Err(symbol
                        .error(
                            "a payload value cannot be written",
                            "write a virtual register, such as %result",
                        )
                        .into());
                }
                Name::Intrinsic(name, arguments) => {
                    let site = Site::new(name, arguments, &plain, stated);
                    Some(site.map_err(|(cause, mend)| symbol.error(cause, mend))?)
                }
            };
            Ok(Use {
                symbol,
                at,
                position,
                site,
                reach: Bytes(0),
            })
        });
    paired.collect()
}

/// Moves each operand to its offset within what it names, and finds how far it reaches from there.
fn measure(program: &mut Program, uses: &mut [Use]) -> Result<(), Refusal> {
    let size = program.isa.generation.grf_size().0;
    for each in uses.iter() {
        let within = each.site.map_or(0, |site| site.offset);
        each.advance(program, within + size * u32::from(each.symbol.later))?;
    }
    let entry = Entry::default();
    let analysis = Analysis::new(program, &entry)?;
    for each in uses {
        let own = analysis.operands[each.at]
            .iter()
            .find(|operand| operand.position == each.position);
        each.reach = Bytes(size * own.map_or(1, |operand| operand.registers.end as u32));
    }
    Ok(())
}
