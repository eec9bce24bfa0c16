//! What each target tells the work-item vectoriser.

use sidecore_image::Target;

use crate::vectorise::{Profile, Tile, Tiling};

/// A size that no element has, or a cost that is never worth paying.
const NEVER: u32 = u32::MAX;

pub struct Shape {
    /// The words in a vector register.
    lanes: u32,
    registers: u32,
    /// The bytes of the smallest element whose masked accesses are cheap.
    pub narrowest_masked: u32,
    /// The same for gathers and scatters.
    pub narrowest_gathered: u32,
    /// The most instructions that are better run under an empty mask than branched around.
    pub branch_cost: u32,
    /// What a vector access costs under an empty mask, in the same terms.
    pub idle_access_cost: u32,
    /// Whether a branch before each gather is cheap enough to look for lanes in a row.
    pub tests_for_density: bool,
    /// Whether 16-bit lanes can be multiplied without widening them.
    pub multiplies_halves: bool,
    /// Whether an inner loop is faster if its loads may move above its stores.
    pub overlaps_turns: bool,
    /// The most that an item's private arrays may take, and the most lanes that get a copy.
    pub private_bytes: u64,
    pub private_lanes: u32,
    choose: fn(&Self, &Profile) -> Tiling,
}

const SSE: Shape = Shape {
    lanes: 4,
    registers: 16,
    narrowest_masked: NEVER,
    narrowest_gathered: NEVER,
    branch_cost: 12,
    // Its address may lie in an unmapped page, and then it takes hundreds of cycles not to fault.
    idle_access_cost: NEVER,
    tests_for_density: true,
    multiplies_halves: true,
    overlaps_turns: false,
    private_bytes: 1024,
    private_lanes: 4,
    choose: out_of_order,
};

const AVX2: Shape = Shape {
    lanes: 8,
    private_lanes: 8,
    narrowest_masked: 4,
    ..SSE
};

const AVX512: Shape = Shape {
    lanes: 16,
    private_lanes: 16,
    registers: 32,
    narrowest_masked: 1,
    narrowest_gathered: 4,
    ..SSE
};

const C66X: Shape = Shape {
    lanes: 1,
    registers: 64,
    narrowest_masked: NEVER,
    narrowest_gathered: NEVER,
    idle_access_cost: 1,
    branch_cost: 24,
    tests_for_density: false,
    multiplies_halves: false,
    overlaps_turns: true,
    private_bytes: 256,
    private_lanes: 4,
    choose: software_pipelined,
};

impl Shape {
    /// `None` if items are best run one by one.
    pub fn of(target: Target) -> Option<&'static Self> {
        match target {
            Target::X86V1 | Target::X86V2 => Some(&SSE),
            Target::X86V3 => Some(&AVX2),
            Target::X86V4 => Some(&AVX512),
            Target::C66x => Some(&C66X),
            Target::CortexM => None,
        }
    }

    pub fn tiling(&self, profile: &Profile) -> Tiling {
        if profile.is_lonely {
            return Tiling::default();
        }
        let mut tiling = (self.choose)(self, profile);
        if profile.has_arrays {
            tiling
                .full
                .iter_mut()
                .for_each(|it| it.lanes = it.lanes.min(self.private_lanes));
            tiling.full.dedup();
        }
        tiling
            .full
            .retain(|tile| profile.width.is_none_or(|width| tile.lanes <= width));
        tiling
    }
}

/// The greatest power of two that is at most `count`, within 1 and `most`.
fn fitting(count: u32, most: u32) -> u32 {
    1 << count.clamp(1, most).ilog2()
}

/// A processor that overlaps successive tiles by itself, but not the turns of an inner loop.
fn out_of_order(shape: &Shape, profile: &Profile) -> Tiling {
    /// What moving one lane in or out of a vector costs, in scalar instructions.
    const LANE_COST: u64 = 5;
    /// A larger region is compiled in one shape only.
    const LARGE: u32 = 150;
    /// The turns of a loop whose loads are made as one, and then transposed.
    const UNROLL: u32 = 4;
    let by_lanes = profile.scattered - profile.walking / 2 + profile.replicated;
    if by_lanes * LANE_COST * if profile.has_divergent_loop { 2 } else { 1 } > profile.work {
        return Tiling::default();
    }
    // A few items with long loops over data of their own are left to LLVM's loop vectoriser.
    let masks =
        profile.narrowest >= shape.narrowest_masked && !(profile.has_loop && profile.scattered > 0);
    let masked = masks.then_some(shape.lanes);
    let row = |vectors| Tile {
        lanes: vectors * shape.lanes,
        rows: 1,
    };
    let words = profile.carried + profile.held;
    let room = fitting(shape.registers * 3 / 4 / words.max(1), 16);
    let mut full = if profile.size > LARGE && masks {
        Vec::new()
    } else if profile.size > LARGE || profile.scattered + profile.replicated > 0 {
        vec![row(1)]
    } else if profile.rows_share && room >= 4 {
        let vectors = if profile.in_groups { 1 } else { room / 4 };
        vec![Tile {
            rows: 4,
            ..row(vectors)
        }]
    } else if profile.has_divergent_loop && profile.streams {
        // Such items mostly step by the global size, so each turn should use much of its new page.
        vec![row(room.min(4))]
    } else if profile.carried > 0 {
        // The more lanes, the longer they wait for the slowest, and the more groups are too narrow.
        let most = match (profile.has_divergent_loop, profile.in_groups) {
            (true, _) => 2,
            (_, true) => 4,
            _ => 8,
        };
        vec![row(room.min(most))]
    } else if profile.in_groups {
        vec![row(1)]
    } else {
        vec![row(4 / profile.narrowest)]
    };
    if !masks && full.last() != Some(&row(1)) {
        full.push(row(1));
    }
    let unroll = (profile.walking > 0 && !full.is_empty()).then_some(UNROLL);
    Tiling {
        full,
        masked,
        unroll,
    }
}

/// The C66x's code generator overlaps the turns of the innermost loop, and gives each lane
/// registers of its own. So lanes serve to fill an inner loop, and to pack elements into words.
fn software_pipelined(shape: &Shape, profile: &Profile) -> Tiling {
    /// Two items of a larger region fill the units.
    const LARGE: u32 = 60;
    /// Two items of a larger one are too long to be pipelined.
    const PIPELINED: u32 = 100;
    /// Eight lanes of a larger region, with their spills, would fill the program cache.
    const HUGE: u32 = 200;
    /// A region of this size waits for its sums, or for memory, unless it has many lanes.
    const SMALL: u32 = 14;
    let row = |lanes| Tile { lanes, rows: 1 };
    let words = profile.carried + profile.held + u32::from(profile.scattered > 0);
    let room = fitting(shape.registers / 2 / words.max(1), 16);
    let full = if profile.has_divergent_loop && profile.scattered > 0 {
        vec![row(1)]
    } else if profile.rows_share && room >= 16 {
        vec![Tile { lanes: 8, rows: 2 }, row(8)]
    } else if profile.has_loop
        && room >= 16
        && profile.size <= SMALL
        && profile.narrowest < 4
        && profile.scattered == 0
        && !profile.in_groups
    {
        vec![row(16)]
    } else if profile.has_loop {
        // Each lane of a divergent loop has a mask and a result to keep as well.
        let is_crowded = profile.has_divergent_loop || profile.size > HUGE;
        vec![row(room.min(if is_crowded { 4 } else { 8 }))]
    } else if profile.size > LARGE {
        // Where the loop over tiles cannot be pipelined, lanes must fill the units.
        let is_pipelined = profile.size <= PIPELINED && !profile.has_branches;
        vec![row(
            if is_pipelined { 2 } else { 4 }.max(4 / profile.narrowest)
        )]
    } else if profile.scattered > 0 {
        vec![row(4)]
    } else if profile.size <= SMALL {
        vec![row(16 / profile.narrowest)]
    } else {
        vec![row((8 / profile.narrowest).max(4))]
    };
    let is_worthwhile = |it: &Tile| it.lanes > 1 || profile.has_guards;
    Tiling {
        full: full.into_iter().filter(is_worthwhile).collect(),
        masked: None,
        unroll: (profile.walking > 0).then_some(2),
    }
}
