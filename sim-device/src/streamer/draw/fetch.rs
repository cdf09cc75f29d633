//! A draw's parameters, and the vertex fetcher's state.

use eusim_core::draw::{
    Buffer, ComponentControl, Generated, GeneratedValue, IndexFormat, Indices, Topology,
    VertexElement, VertexFetch,
};
use eusim_core::platform::Generation;

use super::reader::Reader;
use crate::CommandError;
use crate::commands::*;
use crate::streamer::registers::{Register, Registers};

/// The Argument Format of an `EXECUTE_INDIRECT_DRAW`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arguments {
    Draw,
    DrawIndexed,
    Mesh3d,
}

impl Arguments {
    pub(super) fn of(command: Packet) -> Result<Self, CommandError> {
        use execute_indirect_draw::ARGUMENT_FORMAT;
        let all = [Self::Draw, Self::DrawIndexed, Self::Mesh3d];
        let format = all.get(command.get(ARGUMENT_FORMAT) as usize).copied();
        format.ok_or_else(|| command.not_modelled(ARGUMENT_FORMAT))
    }

    pub(super) fn dwords(self) -> usize {
        match self {
            Self::Draw => 4,
            Self::DrawIndexed => 5,
            Self::Mesh3d => 3,
        }
    }
}

#[derive(Default)]
pub(super) struct Parameters {
    pub is_tiled: bool,
    is_indexed: bool,
    vertices: u32,
    first_vertex: u32,
    instances: u32,
    first_instance: u32,
    base_vertex: u32,
    extended: [u32; 3],
}

impl Parameters {
    /// `values` are in the order of `3DPRIMITIVE`'s dwords.
    fn new(is_tiled: bool, is_indexed: bool, values: [u32; 8]) -> Self {
        let [
            vertices,
            first_vertex,
            instances,
            first_instance,
            base_vertex,
            extended @ ..,
        ] = values;
        Self {
            is_tiled,
            is_indexed,
            vertices,
            first_vertex,
            instances,
            first_instance,
            base_vertex,
            extended,
        }
    }

    pub fn of_primitive(command: Packet, registers: &Registers) -> Self {
        use primitive::*;
        let mut values = match command.flag(INDIRECT_PARAMETER_ENABLE) {
            true => Register::DRAW_PARAMETERS.map(|register| registers.get(register)),
            false => [
                VERTEX_COUNT_PER_INSTANCE,
                START_VERTEX_LOCATION,
                INSTANCE_COUNT,
                START_INSTANCE_LOCATION,
                BASE_VERTEX_LOCATION,
                EXTENDED_PARAMETER.at(0),
                EXTENDED_PARAMETER.at(1),
                EXTENDED_PARAMETER.at(2),
            ]
            .map(|field| command.get(field)),
        };
        if !command.flag(EXTENDED_PARAMETERS_PRESENT) {
            values[5..].fill(0);
        }
        Self::new(
            command.flag(TBIMR_ENABLE),
            command.flag(VERTEX_ACCESS_TYPE),
            values,
        )
    }

    /// The `number`th draw of an `EXECUTE_INDIRECT_DRAW`.
    pub fn of_arguments(
        arguments: [u32; 5],
        is_indexed: bool,
        number: u32,
        is_tiled: bool,
    ) -> Self {
        let [vertices, instances, first, fourth, fifth] = arguments;
        let values = match is_indexed {
            true => [
                vertices, first, instances, fifth, fourth, fourth, fifth, number,
            ],
            false => [vertices, first, instances, fourth, 0, first, fourth, number],
        };
        Self::new(is_tiled, is_indexed, values)
    }

    /// A `3DPRIMITIVE` that holds these parameters itself.
    pub fn to_primitive(&self, generation: Generation) -> Vec<u32> {
        use primitive::*;
        let mut dwords = Header::blank_command(OPCODE, 10);
        for (field, value) in [
            (TBIMR_ENABLE, self.is_tiled.into()),
            (VERTEX_ACCESS_TYPE, self.is_indexed.into()),
            (VERTEX_COUNT_PER_INSTANCE, self.vertices),
            (START_VERTEX_LOCATION, self.first_vertex),
            (INSTANCE_COUNT, self.instances),
            (START_INSTANCE_LOCATION, self.first_instance),
            (BASE_VERTEX_LOCATION, self.base_vertex),
            (EXTENDED_PARAMETERS_PRESENT, 1),
            (EXTENDED_PARAMETER.at(0), self.extended[0]),
            (EXTENDED_PARAMETER.at(1), self.extended[1]),
            (EXTENDED_PARAMETER.at(2), self.extended[2]),
        ] {
            Packet::new(&LAYOUT, generation, &[]).write(field, value.into(), &mut dwords);
        }
        dwords
    }

    pub fn is_empty(&self) -> bool {
        self.vertices == 0 || self.instances == 0
    }
}

pub(super) fn topology(command: Packet, field: Field) -> Result<Topology, CommandError> {
    use Topology::*;
    const FROM_ONE: [Topology; 12] = [
        PointList,
        LineList,
        LineStrip,
        TriangleList,
        TriangleStrip,
        TriangleFan,
        QuadList,
        QuadStrip,
        LineListAdjacency,
        LineStripAdjacency,
        TriangleListAdjacency,
        TriangleStripAdjacency,
    ];
    let code = command.get(field);
    Ok(match code {
        1..=12 => FROM_ONE[code as usize - 1],
        14 => Polygon,
        15 => RectList,
        16 => LineLoop,
        32..64 => PatchList(code - 31),
        _ => return Err(command.not_modelled(field)),
    })
}

impl Reader<'_> {
    pub(super) fn vertex_fetch(
        &self,
        parameters: &Parameters,
    ) -> Result<VertexFetch, CommandError> {
        let (vf, buffer) = (self.get(&vf::LAYOUT), self.get(&index_buffer::LAYOUT));
        let formats = [IndexFormat::Byte, IndexFormat::Word, IndexFormat::Dword];
        let indices = Indices {
            buffer: Buffer {
                address: buffer.address(index_buffer::BUFFER_STARTING_ADDRESS),
                size: buffer.qword(index_buffer::BUFFER_SIZE),
            },
            format: buffer.pick(index_buffer::INDEX_FORMAT, &formats)?,
            base_vertex: parameters.base_vertex,
            cut: (vf.flag(vf::INDEXED_DRAW_CUT_INDEX_ENABLE)).then(|| vf.get(vf::CUT_INDEX)),
        };
        let list = self.get(&vertex_elements::LAYOUT);
        let elements =
            (list.elements(vertex_elements::ELEMENT)).map(|element| list.nested(element));
        let elements =
            (elements.enumerate()).filter(|(_, element)| element.flag(vertex_element_state::VALID));
        Ok(VertexFetch {
            topology: topology(
                self.get(&vf_topology::LAYOUT),
                vf_topology::PRIMITIVE_TOPOLOGY_TYPE,
            )?,
            vertices: parameters.vertices,
            first_vertex: parameters.first_vertex,
            instances: parameters.instances,
            first_instance: parameters.first_instance,
            indices: parameters.is_indexed.then_some(indices),
            elements: elements
                .map(|(number, element)| self.element(number, element))
                .collect::<Result<_, _>>()?,
            generated: self.generated(parameters),
        })
    }

    fn element(&self, number: usize, element: Packet) -> Result<VertexElement, CommandError> {
        use {ComponentControl::*, vertex_element_state::*};
        let index = element.get(VERTEX_BUFFER_INDEX) as usize;
        let buffer = self.numbered(&vertex_buffer_state::LAYOUT, index);
        let instancing = self.numbered(&vf_instancing::LAYOUT, number);
        let control = |component| match element.get(COMPONENT_CONTROL.at(component)) {
            7 => Ok(PrimitiveId),
            _ => element.pick(
                COMPONENT_CONTROL.at(component),
                &[NoStore, Source, Zero, OneFloat, OneInt],
            ),
        };
        // The elements after the 32nd have no enables, and are never packed.
        let is_packed = number < 32 && self.get(&vf::LAYOUT).flag(vf::COMPONENT_PACKING_ENABLE);
        let enabled = is_packed.then(|| {
            (self.get(&vf_component_packing::LAYOUT))
                .get(vf_component_packing::VERTEX_ELEMENT_ENABLES.at(number))
        });
        Ok(VertexElement {
            buffer: Buffer {
                address: self.streamer.graphics.vertex_buffer_addresses[index],
                size: match buffer.flag(vertex_buffer_state::NULL_VERTEX_BUFFER) {
                    true => 0,
                    false => buffer.qword(vertex_buffer_state::BUFFER_SIZE),
                },
            },
            pitch: buffer.get(vertex_buffer_state::BUFFER_PITCH),
            offset: element.get(SOURCE_ELEMENT_OFFSET),
            format: element.get(SOURCE_ELEMENT_FORMAT),
            components: [control(0)?, control(1)?, control(2)?, control(3)?],
            step_rate: (instancing.flag(vf_instancing::INSTANCING_ENABLE))
                .then(|| instancing.get(vf_instancing::INSTANCE_DATA_STEP_RATE)),
            edge_flag: element.flag(EDGE_FLAG_ENABLE),
            disabled_components: enabled.map_or(0, |enabled| !enabled as u8 & 0xf),
        })
    }

    fn generated(&self, parameters: &Parameters) -> Vec<Generated> {
        use {GeneratedValue::*, vf_sgvs::*, vf_sgvs_2::*};
        let (ids, extended) = (self.get(&vf_sgvs::LAYOUT), self.get(&vf_sgvs_2::LAYOUT));
        let base = match parameters.is_indexed {
            true => parameters.base_vertex,
            false => parameters.first_vertex,
        };
        let adds_base = self.get(&vf::LAYOUT).flag(vf::VERTEXID_OFFSET_ENABLE);
        let placed = |command: Packet, [enable, element, component]: [Field; 3], value| {
            command.flag(enable).then(|| Generated {
                dword: 4 * command.get(element) + command.get(component),
                value,
            })
        };
        let vertex = [
            VERTEXID_ENABLE,
            VERTEXID_ELEMENT_OFFSET,
            VERTEXID_COMPONENT_NUMBER,
        ];
        let instance = [
            INSTANCEID_ENABLE,
            INSTANCEID_ELEMENT_OFFSET,
            INSTANCEID_COMPONENT_NUMBER,
        ];
        // XP0 and XP1 can be set to give the draw's base vertex and first instance instead.
        let parameter = |number: usize, own: Option<u32>| {
            let fields =
                [XP_ENABLE, XP_ELEMENT_OFFSET, XP_COMPONENT_NUMBER].map(|field| field.at(number));
            let own = own.filter(|_| extended.flag(XP_SOURCE_SELECT.at(number)));
            placed(
                extended,
                fields,
                Constant(own.unwrap_or(parameters.extended[number])),
            )
        };
        let all = [
            placed(ids, vertex, VertexId(if adds_base { base } else { 0 })),
            placed(ids, instance, InstanceId),
            parameter(0, Some(base)),
            parameter(1, Some(parameters.first_instance)),
            parameter(2, None),
        ];
        all.into_iter().flatten().collect()
    }
}
