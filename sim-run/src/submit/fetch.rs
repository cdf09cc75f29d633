//! Programs vertex fetch with a draw's input.

use eusim_core::draw::{
    Buffer, ComponentControl, Generated, GeneratedValue, IndexFormat, Indices, Topology,
    VertexElement, VertexFetch,
};
use eusim_core::state::{PayloadState, Stage};

use super::driver::Driver;
use crate::error::{Result, bail, ensure};
use crate::scenario::graphics::DrawWork;
use crate::scenario::named;

pub(super) const SLOT: u32 = 16;

/// A vertex has its header and up to 35 more; a patch has up to 32 such vertices.
pub(super) const MOST_SLOTS: [u32; 2] = [35, 2048];

pub(super) fn fetch(
    driver: &Driver,
    work: &DrawWork,
    payload: PayloadState,
) -> Result<VertexFetch> {
    let stage = payload.stage();
    let (buffer, slots, vertices) = match (&work.input, work.slots, work.vertices) {
        (Some(input), Some(slots), None) => inputs(driver, input, slots, stage)?,
        (None, None, Some(vertices)) if stage == Stage::Vs => (Buffer::default(), 0, vertices),
        (.., Some(_)) => bail!("`vertices` is for a vs with no `input` and no `slots`"),
        _ => bail!("{stage} needs `input` and `slots`"),
    };
    let pitch = SLOT * slots;
    let mut fetch = VertexFetch {
        topology: work.topology.map_or(usual_topology(payload), Into::into),
        vertices,
        instances: work.instances.unwrap_or(1),
        elements: (0..slots)
            .map(|slot| VertexElement {
                buffer,
                pitch,
                offset: SLOT * slot,
                ..VertexElement::default()
            })
            .collect(),
        ..VertexFetch::default()
    };
    let zeros = VertexElement {
        components: [ComponentControl::Zero; 4],
        ..VertexElement::default()
    };
    match stage {
        // Mesa expects the vertex and instance IDs at the end of one more attribute.
        Stage::Vs => {
            fetch.elements.push(zeros);
            let ids =
                (4 * slots + 2..).zip([GeneratedValue::VertexId(0), GeneratedValue::InstanceId]);
            fetch.generated = ids
                .map(|(dword, value)| Generated { dword, value })
                .collect();
        }
        Stage::Tcs | Stage::Tes if work.topology.is_some() => {
            bail!("{stage} takes patches, and no `topology`")
        }
        Stage::Tes | Stage::Mesh => {}
        _ => fetch.elements.insert(0, zeros),
    }
    if let Some(name) = &work.indices {
        let listed = named(&driver.scenario.buffers, name)?;
        let element = listed.element;
        let format = match (element.size, element.is_float()) {
            (1, false) => IndexFormat::Byte,
            (2, false) => IndexFormat::Word,
            (4, false) => IndexFormat::Dword,
            _ => bail!("indices are u8, u16 or u32, and `{name}` holds {element}"),
        };
        fetch.vertices = listed.count() as u32;
        fetch.indices = Some(Indices {
            buffer: driver.buffers[name].into(),
            format,
            base_vertex: 0,
            cut: None,
        });
    }
    Ok(fetch)
}

/// The buffer of a draw's inputs, the slots in each, and their number.
fn inputs(driver: &Driver, name: &str, slots: u32, stage: Stage) -> Result<(Buffer, u32, u32)> {
    let most = MOST_SLOTS[usize::from(matches!(stage, Stage::Tes | Stage::Mesh))];
    ensure!(
        (1..=most).contains(&slots),
        "`slots` is {slots}, and must be from 1 to {most}"
    );
    let buffer = Buffer::from(*named(&driver.buffers, name)?);
    let pitch = u64::from(SLOT * slots);
    ensure!(
        buffer.size % pitch == 0,
        "the {} bytes of `{name}` are not a whole number of inputs with {slots} slots of {SLOT} bytes",
        buffer.size
    );
    Ok((buffer, slots, (buffer.size / pitch) as u32))
}

pub(super) fn usual_topology(payload: PayloadState) -> Topology {
    match payload {
        PayloadState::Tcs(payload) => Topology::PatchList(payload.vertices_in),
        PayloadState::Tes(_) => Topology::PatchList(1),
        PayloadState::Gs(payload) => match payload.vertices_in {
            1 => Topology::PointList,
            2 => Topology::LineList,
            4 => Topology::LineListAdjacency,
            6 => Topology::TriangleListAdjacency,
            _ => Topology::TriangleList,
        },
        PayloadState::Fs(_) => Topology::TriangleList,
        _ => Topology::PointList,
    }
}
