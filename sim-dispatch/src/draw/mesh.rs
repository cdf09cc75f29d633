//! The mesh pipeline: task groups launch mesh groups, whose entries hold whole primitives.

use std::sync::Arc;

use eusim_core::draw::{Draw, MeshEntry, Meshes, Topology};
use eusim_core::state::Stage;
use eusim_units::UrbEntry;

use super::assembly::{Kind, Primitive, Queue, Vertex};
use super::shaders::shader_of;
use super::shading::UrbStage;
use super::turn::Turn;
use crate::job::Group;
use crate::work::{Identity, Work};

/// The groups that a command or one task asks for.
struct Launch {
    task: Option<Arc<UrbEntry>>,
    counts: [u32; 3],
    indices: std::ops::Range<u64>,
}

impl Launch {
    /// A task's entry starts with the number of all groups, and then those in each dimension.
    fn of_task(task: &Vertex) -> Self {
        Self {
            task: Some(task.entry.clone()),
            counts: [1, 2, 3].map(|dword| task.dword(dword)),
            indices: 0..task.dword(0).into(),
        }
    }

    /// Gives `stage` its next group if it has room, and returns whether it did.
    fn feed(&mut self, stage: &mut UrbStage) -> bool {
        let Some(index) = stage.wants(1).then(|| self.indices.next()).flatten() else {
            return false;
        };
        let identity = Identity {
            primitive_id: index as u32,
            group_counts: self.counts,
            ..Identity::default()
        };
        let entry = stage.add(Vec::from_iter(self.task.clone()), Vec::new(), identity);
        (stage.output.0).push_back(Primitive::new(Kind::Point, vec![entry], index as u32));
        true
    }
}

pub(super) struct MeshStages {
    entry: MeshEntry,
    command: Launch,
    task: UrbStage,
    /// The mesh groups still to launch for the oldest task that has any left.
    launch: Option<Launch>,
    mesh: UrbStage,
    output: Queue,
}

impl MeshStages {
    pub fn new(draw: &Draw) -> Self {
        let Meshes {
            groups,
            first_group,
            has_tasks,
            entry,
            ..
        } = draw.meshes;
        let count = match has_tasks && shader_of(draw, Stage::Task).is_none() {
            true => 0,
            false => groups
                .map(u64::from)
                .into_iter()
                .fold(1, u64::saturating_mul),
        };
        Self {
            entry,
            command: Launch {
                task: None,
                counts: groups,
                indices: first_group.into()..count.saturating_add(first_group.into()),
            },
            task: UrbStage::new(draw, Stage::Task, draw.urb.task),
            launch: None,
            mesh: UrbStage::new(draw, Stage::Mesh, draw.urb.mesh),
            output: Queue::default(),
        }
    }

    /// Moves all that can move, and gives a group if one is ready. `fetched` stands in for a task
    /// shader's entries.
    pub fn advance(&mut self, fetched: &mut Queue, turn: &mut Turn) -> Option<Group<Work>> {
        let (first, tasks) = match self.task.is_on() {
            true => (&mut self.task, None),
            false => (&mut self.mesh, Some(fetched)),
        };
        turn.moved |= self.command.feed(first);
        if let Some(group) = first.group(true) {
            return Some(group);
        }
        if !self.mesh.is_on() {
            return None;
        }
        if self.launch.is_none() {
            let task = tasks.unwrap_or(&mut self.task.output).pop_shaded();
            self.launch = task.map(|task| Launch::of_task(&task.vertices[0]));
            turn.moved |= self.launch.is_some();
        }
        if let Some(launch) = &mut self.launch {
            turn.moved |= launch.feed(&mut self.mesh);
        }
        self.launch.take_if(|launch| launch.indices.is_empty());
        while self.output.0.is_empty()
            && let Some(mesh) = self.mesh.output.pop_shaded()
        {
            self.unpack(&mesh.vertices[0], turn);
            turn.moved = true;
        }
        self.mesh.group(true)
    }

    /// Whether nothing more will come to [`Self::output`].
    pub fn is_drained(&self) -> bool {
        self.command.indices.is_empty()
            && self.launch.is_none()
            && self.task.output.0.is_empty()
            && self.mesh.output.0.is_empty()
    }

    pub fn output(&mut self) -> &mut Queue {
        match self.mesh.is_on() {
            true => &mut self.output,
            false => &mut self.task.output,
        }
    }

    fn unpack(&mut self, mesh: &Vertex, turn: &mut Turn) {
        let entry = self.entry;
        let kind = match entry.topology {
            Topology::PointList => Kind::Point,
            Topology::LineList => Kind::Line { continues: false },
            _ => Kind::Triangle { odd: false },
        };
        let at = |offset| Vertex {
            offset,
            ..mesh.clone()
        };
        let count = mesh.dword(0).min(entry.most_primitives);
        turn.statistics.mesh_primitives += u64::from(count);
        for number in 0..count {
            let data = at(entry.primitive_at(number));
            if entry.primitive_header && data.dword(MeshEntry::CULL_MASK) & 1 != 0 {
                continue;
            }
            let indices = (0..entry.corners()).map(|corner| match entry.packed_indices {
                true => mesh.dword(MeshEntry::FIRST_INDEX + number) >> (8 * corner) & 0xff,
                false => mesh.dword(MeshEntry::FIRST_INDEX + number * entry.corners() + corner),
            });
            let vertices = indices.map(|index| at(entry.vertex_at(index)));
            self.output.0.push_back(Primitive {
                data: Some(data),
                ..Primitive::new(kind, vertices.collect(), number)
            });
        }
    }
}
