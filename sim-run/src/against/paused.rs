//! A run on a host thread of its own, which pauses after chosen dispatches.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::Scope;

use eusim_compare::dispatch::Executed;

use crate::error::Error;
use crate::input::Input;
use crate::simulator::Plan;

/// A dispatch, and the sender that lets its run go on. If the sender is dropped unused, the run ends.
/// The dispatch comes first, since it must be dropped before the run wakes.
struct Pause(Arc<Executed>, Sender<()>);

pub(super) struct PausedRun<'a> {
    input: &'a Input,
    current: Option<Pause>,
    pauses: Receiver<Pause>,
}

impl<'a> PausedRun<'a> {
    /// Starts the run, unless there are no `numbers` to pause at.
    pub fn new(
        scope: &'a Scope<'a, '_>,
        input: &'a Input,
        plan: Plan,
        numbers: BTreeSet<u64>,
    ) -> Self {
        let ((sender, pauses), is_needed) = (channel(), !numbers.is_empty());
        let inspect = move |dispatch: Arc<Executed>| {
            if !numbers.contains(&dispatch.number) {
                return ControlFlow::Continue(());
            }
            let (resume, resumed) = channel();
            match sender.send(Pause(dispatch, resume)).is_ok() && resumed.recv().is_ok() {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            }
        };
        let plan = Plan {
            inspector: Some(Arc::new(inspect)),
            ..plan
        };
        if is_needed {
            // The input's first run has already given any error.
            scope.spawn(move || drop(input.run(plan)));
        }
        Self {
            input,
            current: None,
            pauses,
        }
    }

    /// `number` is that of the current pause, or of the next.
    pub fn advance_to(&mut self, number: u64) -> Result<&Arc<Executed>, Error> {
        let earlier = self.current.take_if(|pause| pause.0.number != number);
        if let Some(Pause(dispatch, resume)) = earlier {
            drop(dispatch);
            let _ = resume.send(());
        }
        let pause = self.current.take().or_else(|| self.pauses.recv().ok());
        let pause = pause.ok_or_else(|| {
            let cause = "its second run was interrupted, or the file has changed";
            Error::input(self.input.path(), cause)
        })?;
        Ok(&self.current.insert(pause).0)
    }
}
