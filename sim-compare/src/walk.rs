//! Follows a value that differs between two threads back through both, to where the difference begins.

use std::collections::HashSet;

use eusim_isa::InstIndex;
use eusim_isa::message::{Message, Operation};

use super::code::{Alignment, operation};
use super::comparison::Cause;
use super::operands::Place;
use super::pair::Pair;
use super::payload::{self, Origin};
use super::recompiled::{KnownValues, lone_inputs};
use super::suspect::{Rank, Suspect, judge_origins};
use super::trace::{Node, Trace};

/// Two reads whose values differ.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub reads: Pair<Node>,
    /// The link that these values go into.
    pub consumer: Option<usize>,
}

/// What says which results of the two threads stand for each other.
pub(super) enum Guide<'a> {
    Code(&'a Alignment),
    /// Results stand for each other if the same operation makes them from corresponding values.
    Values(KnownValues),
}

pub(super) struct Walk<'a> {
    pub traces: Pair<&'a Trace<'a>>,
    pub guide: Guide<'a>,
    pub links: Vec<Link>,
    /// The links that have been followed.
    followed: usize,
    seen: HashSet<Pair<Node>>,
    pub best: Option<Suspect>,
}

impl<'a> Walk<'a> {
    pub fn new(traces: Pair<&'a Trace<'a>>, guide: Guide<'a>) -> Self {
        Self {
            traces,
            guide,
            links: Vec::new(),
            followed: 0,
            seen: HashSet::new(),
            best: None,
        }
    }

    fn alignment(&self) -> Option<&'a Alignment> {
        match self.guide {
            Guide::Code(alignment) => Some(alignment),
            Guide::Values(_) => None,
        }
    }

    pub fn rank(&self) -> Option<Rank> {
        self.best.as_ref().map(|own| own.rank)
    }

    /// Whether no other output could give a better suspect.
    pub fn is_settled(&self) -> bool {
        (self.best.as_ref()).is_some_and(|own| own.rank == Rank::Own && !own.is_guess)
    }

    pub fn values(&self, nodes: Pair<Node>) -> Pair<u64> {
        self.traces
            .zip(nodes)
            .map(|(trace, node)| trace.value(node))
    }

    fn indices(&self, steps: Pair<usize>) -> Pair<InstIndex> {
        (self.traces.zip(steps)).map(|(trace, step)| trace.steps[step].index)
    }

    fn is_changed(&self, bad_step: usize) -> bool {
        let index = self.traces.bad.steps[bad_step].index;
        self.alignment().is_some_and(|own| own.is_changed(index))
    }

    /// Follows two reads, if their values differ.
    pub fn follow(&mut self, reads: Pair<Node>) {
        self.add_link(reads, None);
        while let Some(link) = self.links.get(self.followed) {
            self.visit(link.reads, self.followed);
            self.followed += 1;
        }
    }

    fn add_link(&mut self, reads: Pair<Node>, consumer: Option<usize>) {
        if self.values(reads).differs() {
            self.links.push(Link { reads, consumer });
        }
    }

    /// Keeps the suspect with the best rank. Among those, a changed instruction goes before an
    /// unchanged one, and then the earliest of the surest.
    pub fn consider(&mut self, suspect: Suspect) {
        let order = |own: &Suspect| {
            let is_changed = self.alignment().is_some_and(|all| all.is_changed(own.at));
            (own.rank, !is_changed, own.is_guess, own.step)
        };
        if (self.best.as_ref()).is_none_or(|best| order(&suspect) < order(best)) {
            self.best = Some(suspect);
        }
    }

    /// A suspect at two steps, with no values.
    pub fn at_steps(&self, rank: Rank, cause: Cause, steps: Pair<usize>) -> Suspect {
        let indices = self.indices(steps);
        Suspect {
            rank,
            cause,
            step: steps.bad,
            at: indices.bad,
            good_at: Some(indices.good),
            nodes: None,
            is_guess: false,
            link: None,
        }
    }

    fn at_nodes(&self, rank: Rank, cause: Cause, nodes: Pair<Node>, link: usize) -> Suspect {
        Suspect {
            nodes: Some(nodes),
            link: Some(link),
            ..self.at_steps(rank, cause, nodes.map(|own| own.step))
        }
    }

    /// The lowest bit in which two reads differ, kept within each of them.
    pub fn differing_bit(&self, reads: Pair<Node>) -> Pair<u32> {
        let values = self.values(reads);
        let bit = (values.good ^ values.bad).trailing_zeros();
        (self.traces.zip(reads)).map(|(own, read)| bit.min(own.operand(read).bits.len() as u32 - 1))
    }

    fn visit(&mut self, mut reads: Pair<Node>, link: usize) {
        let bits = self.differing_bit(reads);
        if self.alignment().is_none() {
            reads = (self.traces.zip(reads).zip(bits))
                .map(|((own, read), bit)| own.uncopied(read, bit));
        }
        let both = self.traces.zip(reads).zip(bits);
        let origins = both.map(|((trace, read), bit)| Origin::of(trace, read, bit));
        let producers = both.map(|((trace, read), bit)| trace.producer(read, bit));
        let results = producers.both().filter(|&own| self.correspond(own));
        let is_changed = self.is_changed(reads.bad.step);
        let is_overwritten =
            results.is_none() && producers.bad.is_some_and(|own| self.is_changed(own.step));
        match (origins.both(), results) {
            _ if is_overwritten && !is_changed => self.visit_unrelated(reads, producers, link),
            // The same register holds another part of the driver's data, so the prologue is at fault.
            (Some(origins), Some(results))
                if self.alignment().is_some()
                    && !is_changed
                    && origins.as_ref().map(Origin::name).differs() =>
            {
                self.visit_results(results, link)
            }
            (Some(origins), _) => {
                let (rank, cause) = judge_origins(origins, is_changed);
                self.consider(self.at_nodes(rank, cause, reads, link));
            }
            // A changed instruction may read another part of the same result.
            (_, Some(results)) if !(is_changed && self.is_other_part(reads, results)) => {
                self.visit_results(results, link)
            }
            _ => self.visit_unrelated(reads, producers, link),
        }
    }

    /// Whether two reads take different parts of what their instructions produce.
    fn is_other_part(&self, reads: Pair<Node>, results: Pair<Node>) -> bool {
        let parts = self
            .traces
            .zip(reads)
            .zip(results)
            .map(|((trace, read), result)| {
                let (read, result) = (trace.operand(read), trace.operand(result));
                let offset = read.bits.start.wrapping_sub(result.bits.start);
                (result.lane, result.element, offset, read.bits.len())
            });
        parts.differs()
    }

    fn is_moved(&self, reads: Pair<Node>) -> bool {
        let both = self.traces.zip(reads);
        both.map(|(own, read)| &own.operand(read).bits).differs()
    }

    fn correspond(&self, results: Pair<Node>) -> bool {
        let steps = results.map(|own| own.step);
        let indices = self.indices(steps);
        match self.alignment() {
            Some(alignment) => alignment.in_bad(indices.good) == Some(indices.bad),
            None => {
                let kinds = self.traces.zip(steps).map(|(trace, step)| {
                    let message = trace.steps[step].footprint.message;
                    let opcode = message.is_none().then(|| trace.instruction(step).opcode);
                    (opcode, message.as_ref().map(std::mem::discriminant))
                });
                !kinds.differs()
            }
        }
    }

    /// Looks for the difference between two results among the sources of their instructions.
    fn visit_results(&mut self, results: Pair<Node>, link: usize) {
        if !self.seen.insert(results) {
            return;
        }
        let both = self.traces.zip(results);
        let known = self.links.len();
        let places = both.map(|(trace, result)| relative_place(trace, result));
        let sources = both.map(|(trace, result)| Vec::from_iter(trace.sources(result)));
        let is_same_place = places.both().is_some_and(|own| !own.differs());
        let is_load = matches!(self.traces.bad.steps[results.bad.step].footprint.message,
            Some(Message::Memory(access)) if access.operation == Operation::Load);
        let pairs = match &self.guide {
            _ if is_same_place && is_load => Some(Vec::new()),
            Guide::Code(_) => Some(self.pair_sources(sources)),
            Guide::Values(values) => values.pair_sources(self.traces, sources),
        };
        let Some(pairs) = pairs else {
            return self.visit_recompiled(self.links[link].reads, link);
        };
        for reads in pairs {
            self.add_link(reads, Some(link));
        }
        let instructions = both.map(|(trace, result)| trace.instruction(result.step));
        let is_send = instructions.bad.send.is_some();
        let is_explained = self.links.len() > known;
        let is_other_operation = match self.alignment() {
            Some(_) => {
                instructions.map(operation).differs()
                    || self.is_changed(results.bad.step) && !is_explained && !is_same_place
            }
            None => !is_explained && !is_send,
        };
        if is_other_operation {
            self.consider(self.at_nodes(Rank::Own, Cause::OtherOperation, results, link));
        } else if is_send || !is_explained {
            let values = self.traces.zip(self.values(results));
            let are_pointers = values.map(|(trace, value)| payload::is_pointer(trace, value));
            let rank = match are_pointers.good && are_pointers.bad {
                true => Rank::Incidental,
                false => Rank::Received,
            };
            self.consider(self.at_nodes(rank, Cause::OtherInput, results, link));
        }
    }

    /// Pairs the sources of two aligned instructions, which come in the same order.
    fn pair_sources(&self, mut sources: Pair<Vec<Node>>) -> Vec<Pair<Node>> {
        let traces = self.traces;
        let pairs = sources.good.into_iter().filter_map(|good| {
            let is_alike =
                |&bad: &Node| traces.bad.operand(bad).used == traces.good.operand(good).used;
            let bad = sources.bad.remove(sources.bad.iter().position(is_alike)?);
            Some(Pair { good, bad })
        });
        pairs.collect()
    }

    /// Two reads get their values from instructions that do not stand for each other.
    fn visit_unrelated(&mut self, reads: Pair<Node>, producers: Pair<Option<Node>>, link: usize) {
        let Some(alignment) = self.alignment() else {
            return self.visit_recompiled(reads, link);
        };
        let reader = self.at_nodes(Rank::Own, Cause::OtherSource, reads, link);
        let overwriter = producers.bad.filter(|own| self.is_changed(own.step));
        let misplacer = producers.good.and_then(|own| {
            let good = self.traces.good.steps[own.step].index;
            Some((
                good,
                alignment
                    .in_bad(good)
                    .filter(|&own| alignment.is_changed(own))?,
            ))
        });
        let is_dropped = |own: Node| {
            alignment
                .in_bad(self.traces.good.steps[own.step].index)
                .is_none()
        };
        let is_moved = self.is_changed(reads.bad.step) && self.is_moved(reads);
        let is_added = |own: Node| alignment.is_added(self.traces.bad.steps[own.step].index);
        self.consider(match (overwriter, misplacer) {
            (Some(bad), _) if is_moved && is_added(bad) => {
                let nodes = Pair { bad, ..reads };
                let added = self.at_nodes(Rank::Own, Cause::OtherOperation, nodes, link);
                Suspect {
                    good_at: None,
                    ..added
                }
            }
            _ if is_moved => reader,
            (Some(result), _) => Suspect {
                cause: Cause::Overwrite,
                step: result.step,
                at: self.traces.bad.steps[result.step].index,
                good_at: None,
                ..reader
            },
            (_, Some((good, at))) => Suspect {
                cause: Cause::OtherDestination,
                at,
                good_at: Some(good),
                ..reader
            },
            _ if producers.good.is_some_and(is_dropped) => reader,
            _ => Suspect {
                rank: Rank::Received,
                ..reader
            },
        });
    }

    /// Two values are computed in different ways, so each is followed on its own.
    fn visit_recompiled(&mut self, reads: Pair<Node>, link: usize) {
        let Guide::Values(values) = &self.guide else {
            return;
        };
        let nodes = values.first_novel(self.traces, reads);
        let both = self.traces.zip(nodes);
        let is_result = both.map(|(trace, node)| trace.operand(node).is_result());
        let is_loaded = both.map(|(trace, node)| trace.instruction(node.step).send.is_some());
        let suspect = match lone_inputs(self.traces, nodes) {
            Some(inputs) => {
                let (rank, cause) = judge_origins(inputs.clone().map(|own| own.1), false);
                self.at_nodes(rank, cause, inputs.map(|own| own.0), link)
            }
            _ if !is_result.bad => self.at_nodes(Rank::Own, Cause::OtherSource, nodes, link),
            _ if is_loaded.bad => self.at_nodes(Rank::Received, Cause::OtherInput, nodes, link),
            _ => self.at_nodes(Rank::Own, Cause::OtherOperation, nodes, link),
        };
        self.consider(Suspect {
            is_guess: true,
            ..suspect
        });
    }
}

/// Where a result was loaded from, with an address in memory counted from its buffer's start.
fn relative_place(trace: &Trace, result: Node) -> Option<Place> {
    match trace.place(result)? {
        Place::Memory(address) => trace.dispatch.offset_in_buffer(address).map(Place::Memory),
        other => Some(other),
    }
}
