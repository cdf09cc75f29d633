//! Goes through two threads of nearly the same code side by side, and follows back what they send
//! or decide differently.

use eusim_isa::analysis::footprint::{Role, is_branch};
use eusim_isa::message::{Graphics, Message};

use super::census::lit_pixels;
use super::code::{Alignment, operation};
use super::comparison::Cause;
use super::operands::Use;
use super::pair::Pair;
use super::suspect::{Rank, Suspect};
use super::trace::Trace;
use super::walk::{Guide, Walk};

/// `halts` says whether the bad dispatch stopped in this thread.
pub(super) fn walk<'a>(
    traces: Pair<&'a Trace<'a>>,
    alignment: &'a Alignment,
    halts: bool,
) -> Walk<'a> {
    let mut walk = Walk::new(traces, Guide::Code(alignment));
    let pixels = lit_pixels(&traces.bad.described().layout, &traces.bad.grfs);
    let lit = (pixels.iter()).fold(0, |all, (channel, _)| all | 1 << channel);
    let (mut next, mut previous) = (Pair::<usize>::default(), None);
    while walk.rank() != Some(Rank::Own)
        && let Some(steps) = (traces.zip(next).map(|(own, at)| own.steps.get(at))).both()
    {
        let counterparts = alignment.counterparts(steps.map(|own| own.index));
        if counterparts.good.is_none() || counterparts.bad.is_none() {
            let is_added = counterparts.bad.is_none();
            let own = match is_added {
                true => traces.bad.instruction(next.bad),
                false => traces.good.instruction(next.good),
            };
            if is_branch(own.opcode) || own.send.is_some() {
                walk.consider(walk.at_steps(Rank::Own, Cause::OtherOperation, next));
            }
            *(if is_added {
                &mut next.bad
            } else {
                &mut next.good
            }) += 1;
            continue;
        }
        if counterparts.good != Some(steps.bad.index) || steps.map(|own| own.lanes.on).differs() {
            let at: Pair<usize> = previous.unwrap_or(next);
            let is_changed = |step: usize| alignment.is_changed(traces.bad.steps[step].index);
            let (rank, at) = match walk.rank() {
                _ if is_changed(at.bad) => (Rank::Own, at),
                _ if is_changed(next.bad) => (Rank::Own, next),
                None => (Rank::Received, at),
                Some(_) => (Rank::Incidental, at),
            };
            walk.consider(walk.at_steps(rank, Cause::OtherPath, at));
            return walk;
        }
        let stops_here =
            halts && !traces.bad.is_cut_short && next.bad + 1 == traces.bad.steps.len();
        follow_effects(&mut walk, next, lit, stops_here);
        let instructions = traces.zip(next).map(|(own, step)| own.instruction(step));
        let is_changed = alignment.is_changed(steps.bad.index);
        if steps.bad.footprint.is_output() && instructions.map(operation).differs() {
            walk.consider(walk.at_steps(Rank::Own, Cause::OtherOperation, next));
        }
        if stops_here && (is_changed && walk.rank() != Some(Rank::Own) || walk.rank().is_none()) {
            let rank = if is_changed {
                Rank::Own
            } else {
                Rank::Received
            };
            walk.consider(walk.at_steps(rank, Cause::Stop, next));
        }
        (previous, next) = (Some(next), next.map(|step| step + 1));
    }
    walk
}

/// Follows the operands of two steps that act outside the thread's registers, or that decide which
/// lanes work. `lit` has the channels of a fragment thread that are no helpers.
fn follow_effects(walk: &mut Walk, steps: Pair<usize>, lit: u32, stops_here: bool) {
    let Pair { good, bad } = walk.traces;
    let footprint = &bad.steps[steps.bad].footprint;
    let is_sent =
        stops_here || footprint.is_output() || footprint.message == Some(Message::Barrier);
    if !is_sent
        && !is_branch(bad.instruction(steps.bad).opcode)
        && bad.instruction(steps.bad).predicate.is_none()
    {
        return;
    }
    let writes_target = matches!(
        footprint.message,
        Some(Message::Graphics(Graphics::TargetWrite(_)))
    );
    let others = Vec::from_iter(good.nodes(steps.good));
    // Each lane's own values go first, since a header is mostly a copy of addresses and handles.
    let mut nodes = Vec::from_iter(bad.nodes(steps.bad));
    nodes.sort_by_key(|&node| bad.operand(node).lane.unwrap_or(u8::MAX));
    for node in nodes {
        let own = bad.operand(node);
        let is_effect = is_sent || matches!(own.used, Use::Predicate | Use::Register(Role::Target));
        let is_helper = writes_target && bad.channel(node).is_some_and(|own| lit >> own & 1 == 0);
        if !is_effect || is_helper || own.is_result() {
            continue;
        }
        let other = others.iter().find(|&&other| {
            let other = good.operand(other);
            (other.used, other.lane, other.element) == (own.used, own.lane, own.element)
        });
        if let Some(&other) = other {
            walk.follow(Pair {
                good: other,
                bad: node,
            });
        }
    }
}

/// The suspect for a thread that stops, where no thread of the good run says more.
pub(super) fn stop(trace: &Trace) -> Option<Suspect> {
    Some(Suspect {
        rank: Rank::Received,
        cause: Cause::Stop,
        step: trace.steps.len().checked_sub(1)?,
        at: trace.steps.last()?.index,
        good_at: None,
        nodes: None,
        is_guess: false,
        link: None,
    })
}
