//! A timeline of threads, in the Trace Event Format that Perfetto and Chrome open.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use eusim_core::machine::Machine;
use eusim_core::state::Stage;
use eusim_dispatch::ThreadSpan;
use eusim_run::record::{Recording, Traced};
use serde_json::{Value, json};

/// A longer trace would be slow to open.
pub const MOST_TRACED_THREADS: usize = 100_000;

/// The format groups tracks by process: one for the whole GPU, and then one for each subslice.
const GPU: u32 = 1;
/// The track IDs for each EU, which are more than any EU has thread slots.
const SLOTS: u32 = 16;

struct Events<'a, W> {
    file: W,
    machine: &'a Machine,
    is_first: bool,
}

pub fn write_trace(
    mut file: impl Write,
    machine: &Machine,
    recording: &Recording,
) -> io::Result<()> {
    let about = json!({
        "format": 1,
        "platform": machine.name,
        "clock_mhz": machine.clock_mhz,
        "omitted_threads": recording.omitted,
    });
    write!(
        file,
        r#"{{"displayTimeUnit":"ns","otherData":{about},"traceEvents":["#
    )?;
    let mut events = Events {
        file,
        machine,
        is_first: true,
    };
    events.name_tracks(recording)?;
    for dispatch in &recording.traced {
        events.dispatch(dispatch)?;
        events.count_threads(dispatch)?;
    }
    events.file.write_all(b"\n]}\n")
}

impl<W: Write> Events<'_, W> {
    fn emit(&mut self, event: Value) -> io::Result<()> {
        let is_first = std::mem::take(&mut self.is_first);
        self.file.write_all(if is_first { b"\n" } else { b",\n" })?;
        Ok(serde_json::to_writer(&mut self.file, &event)?)
    }

    /// Perfetto counts whole nanoseconds. A slice's two ends are rounded, and not its length, so
    /// that neighbours cannot overlap.
    fn nanoseconds(&self, cycle: u64) -> f64 {
        (cycle as f64 * 1e3 / f64::from(self.machine.clock_mhz)).round()
    }

    /// A process and a thread, whose IDs are from one series.
    fn track(&self, stay: &ThreadSpan) -> (u32, u32) {
        let (machine, first) = (self.machine, GPU + 1);
        let eu = stay.subslice * machine.subslice.eus + stay.eu;
        let slot = first + machine.subslices + eu * SLOTS + stay.slot;
        (first + stay.subslice, slot)
    }

    fn name_tracks(&mut self, recording: &Recording) -> io::Result<()> {
        let name = |kind: &str, (pid, tid): (u32, u32), name: &str| json!({"ph": "M", "name": kind, "pid": pid, "tid": tid, "args": {"name": name}});
        let gpu = format!("GPU ({})", self.machine.name);
        self.emit(name("process_name", (GPU, GPU), &gpu))?;
        self.emit(name("thread_name", (GPU, GPU), "Dispatches"))?;
        let (mut subslices, mut slots) = (BTreeSet::new(), BTreeSet::new());
        for stay in recording.traced.iter().flat_map(|traced| &traced.stays) {
            let track = self.track(stay);
            // Tracks are sorted by name, hence the zeros.
            if subslices.insert(stay.subslice) {
                let subslice = format!("Subslice {:02}", stay.subslice);
                self.emit(name("process_name", track, &subslice))?;
            }
            if slots.insert(track) {
                let slot = format!("EU {:02}, slot {}", stay.eu, stay.slot);
                self.emit(name("thread_name", track, &slot))?;
            }
        }
        Ok(())
    }

    fn slice(
        &mut self,
        (pid, tid): (u32, u32),
        (category, name): (&str, &str),
        [start, end]: [u64; 2],
        mut arguments: Value,
    ) -> io::Result<()> {
        arguments["cycles"] = json!(end - start);
        let [start, end] = [start, end].map(|cycle| self.nanoseconds(cycle));
        self.emit(json!({
            "ph": "X", "pid": pid, "tid": tid, "cat": category, "name": name,
            "ts": start / 1e3, "dur": (end - start) / 1e3, "args": arguments,
        }))
    }

    fn dispatch(&mut self, dispatch: &Traced) -> io::Result<()> {
        let Traced { start, kernels, .. } = dispatch;
        self.slice(
            (GPU, GPU),
            ("dispatch", &kernels.join(", ")),
            [*start, start + dispatch.cycles],
            json!({"dispatch": dispatch.number}),
        )?;
        for stay in &dispatch.stays {
            let track = self.track(stay);
            let [launched, started, ended] =
                [stay.launched, stay.started, stay.ended].map(|cycle| start + cycle);
            self.slice(
                track,
                ("payload", "payload"),
                [launched, started],
                json!({}),
            )?;
            // As `--follow` takes it.
            let [x, y, z] = stay.thread.group;
            let thread = format!("{x},{y},{z}/{}", stay.thread.thread);
            self.slice(
                track,
                ("thread", &kernels[stay.kernel]),
                [started, ended],
                json!({"thread": thread}),
            )?;
        }
        Ok(())
    }

    fn count_threads(&mut self, dispatch: &Traced) -> io::Result<()> {
        let mut changes = BTreeMap::<(Stage, u64), i64>::new();
        for stay in &dispatch.stays {
            for (cycle, change) in [(stay.started, 1), (stay.ended, -1)] {
                *changes.entry((stay.thread.stage, cycle)).or_default() += change;
            }
        }
        // Once threads are left out, the count would be too low.
        let known_until = dispatch.stays.last().filter(|_| !dispatch.is_whole);
        let known_until = known_until.map_or(u64::MAX, |stay| stay.started);
        let mut threads = 0;
        for ((stage, cycle), change) in changes {
            threads += change;
            if change != 0 && cycle <= known_until {
                self.emit(json!({
                    "ph": "C", "pid": GPU, "name": stage,
                    "ts": self.nanoseconds(dispatch.start + cycle) / 1e3,
                    "args": {"threads": threads},
                }))?;
            }
        }
        Ok(())
    }
}
