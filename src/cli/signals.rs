//! Turns Ctrl-C and its like into an orderly end, which says where the run was and leaves no
//! temporary files.

use std::io;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use eusim_core::interrupt;
use eusim_device::node::ending_signals;
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// Work that has not noticed an interrupt in this time has no temporary files, and is cut short.
const GRACE: Duration = Duration::from_secs(2);
/// Signals that come closer together count as one: `timeout` signals its child, and then its group.
const ECHO: Duration = Duration::from_millis(500);

static CAUGHT: OnceLock<i32> = OnceLock::new();

/// Makes each later signal interrupt the work.
pub fn interrupt_work() -> io::Result<()> {
    let mut signals = Signals::new(ending_signals())?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            CAUGHT.get_or_init(|| signal);
            interrupt::request();
            std::thread::sleep(GRACE);
            end_if_caught();
        }
    });
    Ok(())
}

/// Makes a second signal end `exec`. The first ends its program, and the reports are still written.
pub fn end_at_second() -> io::Result<()> {
    let mut signals = Signals::new(ending_signals())?;
    std::thread::spawn(move || {
        let mut first = None;
        for signal in signals.forever() {
            if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
                let _ = emulate_default_handler(signal);
            }
        }
    });
    Ok(())
}

/// Ends the process by the signal that interrupted it, so that a shell's loop stops too.
pub fn end_if_caught() {
    if let Some(&signal) = CAUGHT.get() {
        // If it fails, the process ends with an error's status.
        let _ = emulate_default_handler(signal);
    }
}
