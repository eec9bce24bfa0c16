//! A command that has been checked, as a row of pieces that can run in any order on any core.

use core::ops::Range;

use sidecore_abi::command::{Command, Launch, LoadId, Nanos};
use sidecore_abi::fault::{Cause, Fault};
use sidecore_abi::kernel::Groups;
use sidecore_abi::mailbox::ClientId;
use sidecore_abi::{Address, CoreSet, LINE, Size, Span};

use crate::{Arena, Port};

/// A piece of a copy or a fill.
const BLOCK: Size = Size(32 << 10);

pub struct Job<'a> {
    pub command: Command<'a>,
    pub client: ClientId,
    pub pieces: u32,
    cores: CoreSet,
    /// Of a launch, in each dimension.
    groups: [u32; 3],
}

/// The same for jobs whose pieces should cost about the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    Kernel(LoadId, Address, [u32; 3]),
    Memory,
}

impl<'a> Job<'a> {
    /// `None` if the command is malformed or reaches outside `shared`.
    pub fn new(
        command: Command<'a>,
        client: ClientId,
        cores: CoreSet,
        shared: Span,
    ) -> Option<Self> {
        let blocks = |span: Span| shared.contains(span).then(|| span.size.0.div_ceil(BLOCK.0));
        let mut groups = [0; 3];
        let pieces = match command {
            Command::Marker => 0,
            Command::Launch(launch, _) => {
                let entry = Span::new(launch.entry, Size(1));
                let in_code = shared.contains(launch.code) && launch.code.contains(entry);
                let core_data = launch.lasting.core_data;
                let has_home = core_data.size == Size(0) || shared.contains(core_data);
                if !in_code || !has_home || launch.range.local_size.contains(&0) {
                    return None;
                }
                groups = launch.range.groups();
                groups[0].checked_mul(groups[1])?.checked_mul(groups[2])?
            }
            Command::Copy(copy) => {
                blocks(copy.from).and(blocks(Span::new(copy.to, copy.from.size)))?
            }
            Command::Fill(span, pattern) => {
                let repeats = pattern.len().is_power_of_two() && pattern.len() <= LINE.bytes();
                blocks(span).filter(|_| repeats)?
            }
        };
        Some(Self {
            command,
            client,
            pieces,
            cores,
            groups,
        })
    }

    pub fn likeness(&self) -> Likeness {
        match self.command {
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
    pub fn run(
        &self,
        port: &impl Port,
        arena: &Arena,
        pieces: Range<u32>,
        deadline: Option<Nanos>,
    ) -> Result<(), Fault> {
        match self.command {
            Command::Marker => {}
            Command::Launch(launch, arguments) => {
                let core_data = Some(launch.lasting.core_data).filter(|it| it.size != Size(0));
                core_data.inspect(|&it| port.fetch_core_data(it));
                let outcome = self.run_groups(port, arena, &launch, arguments, pieces, deadline);
                core_data.inspect(|&it| port.put_core_data_back(it));
                return outcome;
            }
            Command::Copy(copy) => {
                let part = blocks_of(copy.from, pieces);
                let to = copy.to + (part.start - copy.from.start);
                port.shared().copy(part, to);
            }
            Command::Fill(span, pattern) => {
                let line = core::array::from_fn(|index| pattern[index & (pattern.len() - 1)]);
                port.shared().fill(blocks_of(span, pieces), &line);
            }
        }
        Ok(())
    }

    /// A piece of a launch is one work-group, counted with dimension 0 changing fastest.
    fn run_groups(
        &self,
        port: &impl Port,
        arena: &Arena,
        launch: &Launch,
        arguments: &[u8],
        mut pieces: Range<u32>,
        deadline: Option<Nanos>,
    ) -> Result<(), Fault> {
        let range = launch.range;
        let num_groups @ [width, height, _] = self.groups;
        let is_ragged = width.wrapping_mul(range.local_size[0]) != range.global_size[0];
        let whole_groups_in_row = width - u32::from(is_ragged);
        while !pieces.is_empty() {
            let first = match pieces.start {
                in_first_row if in_first_row < width => [in_first_row, 0, 0],
                piece => [
                    piece % width,
                    piece / width % height,
                    piece / width / height,
                ],
            };
            let local_size = core::array::from_fn(|d| {
                range.local_size[d].min(range.global_size[d] - first[d] * range.local_size[d])
            });
            // A smaller group at the end of the row runs by itself.
            let count = (whole_groups_in_row - first[0]).clamp(1, pieces.end - pieces.start);
            let groups = Groups {
                range,
                num_groups,
                first,
                local_size,
                count,
                local_memory: arena.local_memory.start + launch.lasting.core_data.size,
                context: arena.context.start,
                core: port.core().0,
                client: self.client.0,
                rank: self.cores.rank(port.core()),
            };
            let allowance = deadline.map(|it| it.since(port.now()));
            port.call(launch, arguments, groups, allowance)?;
            if deadline.is_some_and(|it| port.now() > it) {
                return Err(Fault::new(Cause::TIME_LIMIT));
            }
            pieces.start += count;
        }
        Ok(())
    }
}

fn blocks_of(span: Span, blocks: Range<u32>) -> Span {
    let (_, rest) = span.split(BLOCK * blocks.start);
    let wanted = Size(BLOCK.0.saturating_mul(blocks.end - blocks.start));
    rest.split(wanted.min(rest.size)).0
}
