//! What a process has mapped, from `/proc/PID/maps`.

use rustix::process::Pid;

/// The name of the node's file, which holds every buffer.
pub(super) const NODE_FILE: &str = "eusim-buffers";

pub(super) struct Maps(String);

impl Maps {
    /// A process that has ended has nothing mapped.
    pub fn of(pid: Pid) -> Self {
        let bytes = std::fs::read(format!("/proc/{}/maps", pid.as_raw_nonzero()));
        Self(String::from_utf8_lossy(&bytes.unwrap_or_default()).into())
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        (self.0.lines()).filter_map(|line| Some(&line[line.find('/')?..]))
    }

    /// The offset in the node's file that is mapped at `address`.
    pub fn node_offset(&self, address: u64) -> Option<u64> {
        let number = |text| u64::from_str_radix(text, 16).ok();
        let mut lines = self.0.lines().filter(|line| line.contains(NODE_FILE));
        lines.find_map(|line| {
            let mut words = line.split(' ');
            let (start, end) = words.next()?.split_once('-')?;
            let (range, offset) = (number(start)?..number(end)?, number(words.nth(1)?)?);
            (range.contains(&address)).then(|| offset + (address - range.start))
        })
    }
}
