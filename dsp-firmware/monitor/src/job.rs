//! A command that has been checked, as a row of pieces that can run in any order on any core.

use core::ops::Range;

use sidecore_abi::command::{Command, Launch, LoadId, Nanos, Payload, Terms};
use sidecore_abi::fault::{Cause, Fault};
use sidecore_abi::kernel::Groups;
use sidecore_abi::mailbox::ClientId;
use sidecore_abi::{Address, CoreId, LINE, Position, Size, Span};

use crate::crew::Crew;
use crate::{Arena, CoreData, Port};

/// A piece of a copy or a fill.
const BLOCK: Size = Size(32 << 10);

pub struct Job<'a> {
    pub command: Command<'a>,
    pub terms: Terms,
    pub place: Place,
    /// The room that it takes in its ring.
    pub size: Size,
    pub pieces: u32,
    /// Of a launch, in each dimension.
    groups: [u32; 3],
}

/// Whose a command is, and where it lies in which core's ring.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub client: ClientId,
    pub lead: CoreId,
    pub position: Position,
}

/// The same for jobs whose pieces should cost about the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    Kernel(LoadId, Address, [u32; 3]),
    Memory,
}

impl<'a> Job<'a> {
    /// If the command is malformed or reaches outside shared memory, gives how much of the ring to
    /// skip.
    #[inline(always)]
    pub fn read(
        crew: &Crew<'_, impl Port>,
        place: Place,
        payload: &'a mut Payload,
    ) -> Result<Self, Size> {
        let (shared, ring) = (crew.port.shared(), crew.channel.commands());
        let (command, terms) = Command::read(shared, ring, place.position, payload).ok_or(LINE)?;
        let (size, mut groups) = (command.size(), [0; 3]);
        let blocks =
            |span: Span| (shared.span().contains(span)).then(|| span.size.0.div_ceil(BLOCK.0));
        let pieces = match &command {
            Command::Marker => Some(0),
            Command::Launch(launch, _) if is_sound(launch, shared.span()) => {
                groups = launch.range.groups();
                (groups[0].checked_mul(groups[1])).and_then(|it| it.checked_mul(groups[2]))
            }
            Command::Launch(..) => None,
            Command::Copy(copy) => {
                blocks(copy.from).and(blocks(Span::new(copy.to, copy.from.size)))
            }
            Command::Fill(span, pattern) => {
                let repeats = pattern.len().is_power_of_two() && pattern.len() <= LINE.bytes();
                blocks(*span).filter(|_| repeats)
            }
        };
        Ok(Self {
            command,
            terms,
            place,
            size,
            pieces: pieces.ok_or(size)?,
            groups,
        })
    }

    #[inline]
    pub fn likeness(&self) -> Likeness {
        match &self.command {
            Command::Launch(it, _) => Likeness::Kernel(it.load, it.entry, it.range.local_size),
            _ => Likeness::Memory,
        }
    }

    /// The most time that one core may spend on it.
    #[inline]
    pub fn limit(&self) -> Option<Nanos> {
        match &self.command {
            Command::Launch(launch, _) => launch.limit.time(),
            _ => None,
        }
    }

    /// `deadline` is by the port's clock.
    #[inline(always)]
    pub fn run<P: Port>(
        &self,
        port: &P,
        arena: &Arena,
        mut pieces: Range<u32>,
        deadline: Option<Nanos>,
    ) -> Result<(), Fault> {
        let Command::Launch(launch, arguments) = &self.command else {
            self.write_blocks(port, pieces);
            return Ok(());
        };
        let core_data = Some(launch.lasting.core_data).filter(|it| it.size != Size(0));
        core_data.inspect(|&it| P::CoreData::fetch(it));
        let mut outcome = Ok(());
        while outcome.is_ok() && !pieces.is_empty() {
            outcome = self.run_row(port, arena, launch, arguments, &mut pieces, deadline);
        }
        core_data.inspect(|&it| P::CoreData::put_back(it));
        outcome
    }

    /// Takes from `pieces` the work-groups that one call of the kernel can run, and runs them.
    ///
    /// Inlined into the loop, it would have all that any row may need worked out beforehand.
    #[inline(never)]
    fn run_row(
        &self,
        port: &impl Port,
        arena: &Arena,
        launch: &Launch,
        arguments: &[u8],
        pieces: &mut Range<u32>,
        deadline: Option<Nanos>,
    ) -> Result<(), Fault> {
        let (range, width, core) = (&launch.range, self.groups[0], port.core());
        let first = match pieces.start {
            in_first_row if in_first_row < width => [in_first_row, 0, 0],
            piece => self.group_id(piece),
        };
        let size = |d: usize| {
            range.local_size[d].min(range.global_size[d] - first[d] * range.local_size[d])
        };
        // A smaller group at the end of the row runs by itself.
        let is_ragged = width.wrapping_mul(range.local_size[0]) != range.global_size[0];
        let count = (width - u32::from(is_ragged) - first[0])
            .min(pieces.end - pieces.start)
            .max(1);
        pieces.start += count;
        let groups = Groups {
            range: *range,
            num_groups: self.groups,
            first,
            local_size: [size(0), size(1), size(2)],
            count,
            local_memory: arena.local_memory.start + launch.lasting.core_data.size,
            context: arena.context.start,
            core: core.0,
            client: self.place.client.0,
            rank: self.terms.cores.rank(core),
        };
        port.call(
            launch,
            arguments,
            groups,
            deadline.map(|it| it.since(port.now())),
        )?;
        match deadline.is_some_and(|it| port.now() > it) {
            true => Err(Fault::new(Cause::TIME_LIMIT)),
            false => Ok(()),
        }
    }

    /// A piece of a launch is one work-group, counted with dimension 0 changing fastest.
    #[inline(never)]
    fn group_id(&self, piece: u32) -> [u32; 3] {
        let [width, height, _] = self.groups;
        let row = piece / width;
        [piece % width, row % height, row / height]
    }

    #[inline(never)]
    fn write_blocks(&self, port: &impl Port, blocks: Range<u32>) {
        match self.command {
            Command::Marker | Command::Launch(..) => {}
            Command::Copy(copy) => {
                let part = blocks_of(copy.from, blocks);
                let to = copy.to + (part.start - copy.from.start);
                port.shared().copy(part, to);
            }
            Command::Fill(span, pattern) => {
                let line = core::array::from_fn(|index| pattern[index & (pattern.len() - 1)]);
                port.shared().fill(blocks_of(span, blocks), &line);
            }
        }
    }
}

#[inline(always)]
fn is_sound(launch: &Launch, shared: Span) -> bool {
    let (entry, core_data) = (Span::new(launch.entry, Size(1)), launch.lasting.core_data);
    let in_code = shared.contains(launch.code) && launch.code.contains(entry);
    let has_home = core_data.size == Size(0) || shared.contains(core_data);
    in_code && has_home && !launch.range.local_size.contains(&0)
}

fn blocks_of(span: Span, blocks: Range<u32>) -> Span {
    let (_, rest) = span.split(BLOCK * blocks.start);
    let wanted = Size(BLOCK.0.saturating_mul(blocks.end - blocks.start));
    rest.split(wanted.min(rest.size)).0
}
