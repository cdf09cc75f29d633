//! AUB files: what Intel's runtime would have written to a GPU's memory and registers.
//!
//! Pages over 4 KiB, discontiguous writes and unknown packets are errors. So are `pvc` buffers that
//! overlap once their addresses are cut to 48 bits.

mod context;
mod packet;
mod physical;
mod uploads;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use eusim_core::machine::Machine;
use eusim_units::{Backing, Touched};

use self::context::{Context, Ports};
use self::packet::{Packet, Packets, damaged};
use self::physical::{Extent, Frames, Physical};
use self::uploads::Uploads;
use crate::contents::{Contents, Pages};
use crate::device::{Binding, BufferId, Device, Halted, Queue, Run, changed_runs};
use crate::streamer::Progress;
use crate::{BufferSink, DeviceError, Replayed};

/// The platform of each device number in a version packet.
const DEVICES: [(u32, &str); 5] = [
    (12, "skl"),
    (19, "icl"),
    (22, "tgl"),
    (36, "dg2"),
    (39, "pvc"),
];

/// Whether `path` is a regular file that ends in `.aub` or starts with a version packet.
pub(crate) fn is_aub(path: &Path) -> bool {
    let mut header = [0; 4];
    let mut read = || File::open(path)?.read_exact(&mut header);
    path.is_file()
        && (path.extension().is_some_and(|extension| extension == "aub")
            || read().is_ok() && packet::is_version(u32::from_le_bytes(header)))
}

pub struct Aub {
    pub(crate) machine: Machine,
    path: PathBuf,
    packets: Packets,
}

impl Aub {
    pub(crate) fn open(path: &Path) -> Result<Self, DeviceError> {
        let open = || {
            let mut packets = Packets::open(path)?;
            let Some(Packet::Version { device }) = packets.next()? else {
                return Err(damaged("it does not start with a version packet"));
            };
            let platform = DEVICES.iter().find(|&&(number, _)| number == device);
            let (_, platform) = platform.ok_or_else(|| {
                io::Error::other(format!(
                    "the AUB file is for device {device}, and eusim replays those for {}",
                    DEVICES.map(|(_, platform)| platform).join(", ")
                ))
            })?;
            Ok(Self {
                machine: Machine::builtin(platform).map_err(io::Error::other)?,
                path: path.to_owned(),
                packets,
            })
        };
        open().map_err(DeviceError::file(path))
    }

    pub(crate) fn play(
        mut self,
        device: &mut Device,
        save: Option<BufferSink>,
    ) -> Result<(Replayed, Option<Halted>), DeviceError> {
        let mut player = Player {
            device,
            address_bits: self.machine.isa.generation.caps().address_bits,
            memory: Physical::default(),
            ports: Ports::default(),
            submitted: BTreeSet::new(),
            waiting: BTreeSet::new(),
            uploads: save.map(|sink| Uploads::new(&mut *sink)),
            replayed: Replayed::default(),
        };
        let halted = match player.play(&mut self.packets) {
            Ok(()) => None,
            Err(Stop::Early(halted)) => Some(halted),
            Err(Stop::Device(error)) => return Err(error),
            Err(Stop::Input(cause)) => {
                let cause = io::Error::other(format!("at byte {}, {cause}", self.packets.offset));
                return Err(DeviceError::file(&self.path)(cause));
            }
        };
        if let Some(uploads) = player.uploads {
            uploads.finish(&player.memory.frames);
        }
        Ok((player.replayed, halted))
    }
}

enum Stop {
    Input(io::Error),
    Device(DeviceError),
    Early(Halted),
}

impl From<io::Error> for Stop {
    fn from(cause: io::Error) -> Self {
        Self::Input(cause)
    }
}

struct Mapped(Arc<Extent>, Arc<Frames>);

impl Backing for Mapped {
    fn read(&self, offset: u64, page: &mut [u8]) -> io::Result<()> {
        self.0.read(&self.1, offset, page);
        Ok(())
    }
}

struct Player<'a, 'e> {
    device: &'a mut Device<'e>,
    address_bits: u32,
    memory: Physical,
    ports: Ports,
    /// The contexts whose rings may hold more batches. `waiting` has those at a semaphore.
    submitted: BTreeSet<Context>,
    waiting: BTreeSet<Context>,
    uploads: Option<Uploads<'a>>,
    replayed: Replayed,
}

impl Player<'_, '_> {
    fn play(&mut self, packets: &mut Packets) -> Result<(), Stop> {
        while let Some(packet) = packets.next()? {
            match packet {
                Packet::MemoryWrite {
                    space,
                    address,
                    bytes,
                } => self.memory.write(space, address, bytes)?,
                Packet::RegisterWrite { offset, value } => {
                    if let Some(context) = self.ports.write(offset, value) {
                        self.submitted.insert(context);
                        self.settle()?;
                    }
                }
                Packet::Comment(text) => self.comment(&String::from_utf8_lossy(text))?,
                Packet::Version { .. } | Packet::Ignored => {}
            }
        }
        self.settle()?;
        match self.waiting.first() {
            Some(Context(image)) => Err(Stop::Input(io::Error::other(format!(
                "the AUB file ends while the context at {image:#x} waits at a semaphore"
            )))),
            None => Ok(()),
        }
    }

    /// Reads a comment packet, in which the runtime names an enqueued kernel or an uploaded buffer.
    fn comment(&mut self, text: &str) -> Result<(), Stop> {
        let text = text.split('\0').next().unwrap_or_default();
        if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_') {
            self.device.announce(text);
        } else if let (Some(range), Some(uploads)) = (uploads::announced(text), &mut self.uploads) {
            uploads.begin(range, &self.memory.frames);
        }
        Ok(())
    }

    /// Runs the contexts until none can go on.
    fn settle(&mut self) -> Result<(), Stop> {
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) {
            for context in self.submitted.clone() {
                has_moved |= self.advance(context)?;
            }
        }
        Ok(())
    }

    /// Runs a context's batch to its end or to a semaphore, and returns whether it made progress.
    fn advance(&mut self, context: Context) -> Result<bool, Stop> {
        let mut start = None;
        if !self.waiting.remove(&context) {
            start = context.next_batch(&mut self.memory)?;
            if start.is_none() {
                self.submitted.remove(&context);
                return Ok(false);
            }
            self.replayed.batches += 1;
        }
        let root = context.root_table(&self.memory)?;
        let extents = self.memory.extents(root, self.address_bits)?;
        let bindings = (0..).zip(&*extents).map(|(number, extent)| Binding {
            buffer: BufferId(number),
            address: extent.start,
            size: extent.size(),
            name: None,
        });
        let run = Run {
            queue: Queue {
                context: context.0,
                engine: 0,
            },
            start,
            bindings: bindings.collect(),
        };
        let frames = &self.memory.frames;
        let (progress, touched) = (self.device).run(&run, |index| {
            Arc::new(Mapped(extents[index].clone(), frames.clone()))
        });
        for page in touched {
            self.keep(&extents[page.buffer], page)?;
        }
        if progress.as_ref().is_err_and(DeviceError::is_early_stop) {
            let contents = extents.iter().map(|extent| {
                let mapped = Mapped(extent.clone(), self.memory.frames.clone());
                Arc::new(Contents {
                    pages: Pages::new(),
                    beneath: Some(Arc::new(mapped)),
                })
            });
            let contents = contents.collect();
            return Err(Stop::Early(Halted { run, contents }));
        }
        let progress = progress.map_err(Stop::Device)?;
        if progress != Progress::Finished {
            self.waiting.insert(context);
        }
        Ok(progress != Progress::StillWaiting)
    }

    /// Stores what the GPU changed in a page.
    fn keep(&mut self, extent: &Arc<Extent>, page: Touched) -> io::Result<()> {
        let Some(after) = page.after.filter(|after| *after != page.before) else {
            return Ok(());
        };
        self.replayed.written += 1;
        extent.write(Arc::make_mut(&mut self.memory.frames), page.offset, &after)?;
        if let Some(uploads) = &mut self.uploads {
            let address = |at| extent.start + page.offset + at as u64;
            for run in changed_runs(&page.before, &after, 16) {
                uploads.note_change(address(run.start)..address(run.end), extent);
            }
        }
        Ok(())
    }
}
