//! How many instructions the simulator runs in a second of its thread's CPU time.

use std::sync::Arc;
use std::time::Duration;

use cpu_time::ThreadTime;
use sidecore_board::Board;
use sidecore_c66x_isa::{Address, Register, assemble};
use sidecore_c66x_sim::{Core, CoreId, Soc, Stop};

const TARGET_MILLIONS: f64 = 100.0;
const ROUNDS: usize = 5;
const ROUND_TIME: Duration = Duration::from_millis(300);
/// Every word of the input: a float a little above 1.1, whose products are inexact.
const WORD: u32 = 0x3f8c_ccd3;

/// A function of an input array in A4, a count in B4 and an output array in A6.
struct Workload {
    name: &'static str,
    source: &'static str,
    count: u32,
    input_bytes: u32,
    in_ddr: bool,
    /// Of A4 afterwards, from the count.
    expected: fn(u32) -> u32,
}

const WORKLOADS: &[Workload] = &[
    Workload {
        name: "scalar checksum, branch loop, 1 or 2 a packet",
        source: "
                    add .L2 -2,b4,b4
                 || zero .L1 a7
            again:  ldw .D1 *a4++,a5
                    bdec .S2 again,b4
                    shl .S1 a7,5,a8
                 || add .L2 1,b6,b6
                    sub .L1 a8,a7,a7
                    nop
                    add .L1 a7,a5,a7
                    stw .D1 a7,*a6
                    mv .L1 a7,a4",
        count: 2048,
        input_bytes: 8 << 10,
        in_ddr: false,
        expected: |count| (0..count).fold(0, |sum: u32, _| sum.wrapping_mul(31).wrapping_add(WORD)),
    },
    Workload {
        name: "16-bit dot product, branch loop, 7 a packet",
        source: "
                    add .L2 -7,b4,b4
                 || mv .S2X a4,b6
                 || zero .L1 a7
                 || zero .D2 b7
                    sub .L1 a4,a4,a9:a8
                 || sub .L2 b4,b4,b9:b8
                 || zero .D1 a5
                 || zero .D2 b5
                 || b .S1 again
                    b .S1 again
                    b .S1 again
                    b .S1 again
                    b .S1 again
                    b .S1 again
                 || add .L2 9,b4,b4
            again:  lddw .D1 *a4++,a9:a8
                 || lddw .D2 *b6++,b9:b8
                 || dotp2 .M1X a8,b8,a5
                 || dotp2 .M2X b9,a9,b5
                 || add .L1 a5,a7,a7
                 || add .L2 b5,b7,b7
                 || bdec .S2 again,b4
                    nop 5
                    add .L1X a7,b7,a4",
        count: 2040,
        input_bytes: 16 << 10,
        in_ddr: false,
        expected: |count| squares().wrapping_mul(2 * count),
    },
    Workload {
        name: "16-bit dot product, sploop",
        source: "
                    mvc .S2 b4,ilc
                 || mv .L2X a4,b6
                 || zero .L1 a7
                 || zero .D2 b7
                    nop 3
                    sploop 1
                    lddw .D1 *a4++,a9:a8
                 || lddw .D2 *b6++,b9:b8
                    nop 4
                    dotp2 .M1X a8,b8,a5
                 || dotp2 .M2X b9,a9,b5
                    nop 3
                    spkernel 9,0
                 || add .L1 a5,a7,a7
                 || add .L2 b5,b7,b7
                    nop
                    add .L1X a7,b7,a4",
        count: 2048,
        input_bytes: 16 << 10,
        in_ddr: false,
        expected: |count| squares().wrapping_mul(2 * count),
    },
    Workload {
        name: "paired float dot product, sploop",
        source: "
                    mvc .S2 b4,ilc
                 || mv .L2X a4,b6
                    sub .L1 a4,a4,a17:a16
                 || sub .L2 b4,b4,b17:b16
                    nop 2
                    sploop 3
                    lddw .D1 *a4++,a9:a8
                 || lddw .D2 *b6++,b9:b8
                    nop 4
                    dmpysp .M1X a9:a8,b9:b8,a19:a18
                 || dmpysp .M2X b9:b8,a9:a8,b19:b18
                    nop 3
                    spkernel 3,0
                 || daddsp .L1 a19:a18,a17:a16,a17:a16
                 || daddsp .L2 b19:b18,b17:b16,b17:b16
                    nop 3
                    mv .L1 a16,a4",
        count: 2048,
        input_bytes: 16 << 10,
        in_ddr: false,
        expected: |count| {
            let square = f32::from_bits(WORD).powi(2);
            (0..count).fold(0.0, |sum: f32, _| sum + square).to_bits()
        },
    },
    Workload {
        name: "vector add through write-through DDR, sploop",
        source: "
                    mvc .S2 b4,ilc
                 || mv .L2X a6,b6
                    nop 3
                    sploop 1
                    lddw .D1 *a4++,a9:a8
                    nop 4
                    add .L2X 1,a8,b8
                 || add .S2X 2,a8,b9
                    spkernel 6,0
                 || stdw .D2 b9:b8,*b6++
                    ldw .D2 *-b6[1],a4",
        count: 1 << 17,
        input_bytes: 1 << 20,
        in_ddr: true,
        expected: |_| WORD + 2,
    },
    Workload {
        name: "16-bit dot products of 64 elements, sploop each",
        source: "
                    add .L2 -2,b4,b4
                 || mvk .S2 16,b2
                 || zero .L1 a7
                 || zero .D2 b7
            again:  mvc .S2 b2,ilc
                 || mv .L2X a4,b6
                    nop 3
                    sploop 1
                    lddw .D1 *a4++,a9:a8
                 || lddw .D2 *b6++,b9:b8
                    nop 4
                    dotp2 .M1X a8,b8,a5
                 || dotp2 .M2X b9,a9,b5
                    nop 3
                    spkernel 4,0
                 || add .L1 a5,a7,a7
                 || add .L2 b5,b7,b7
                    bdec .S2 again,b4
                    nop 5
                    add .L1X a7,b7,a4",
        count: 128,
        input_bytes: 16 << 10,
        in_ddr: false,
        expected: |count| squares().wrapping_mul(32 * count),
    },
];

/// The sum of the squares of both halves of `WORD`.
fn squares() -> u32 {
    let square = |half: u32| i32::from(half as i16).pow(2).cast_unsigned();
    square(WORD) + square(WORD >> 16)
}

impl Workload {
    /// Millions of instructions and of cycles a second, in the median round.
    fn measure(&self) -> [f64; 2] {
        let board = Board::default();
        let mut core = Core::new(Arc::new(Soc::new(&board).unwrap()), CoreId(0)).unwrap();
        let map = board.memory.unwrap();
        let (code, ddr) = (Address(map.l2.base), map.shared.last().unwrap().base);
        let stack = code + 0x1000;
        let call = |core: &mut Core, function, arguments: &[u32]| {
            core.prepare_call(function, stack, arguments).unwrap();
            assert_eq!(core.run(u64::MAX), Ok(Stop::Returned));
            core.register(Register::a(4))
        };

        let source = format!(
            "{}\nbnop .S2 b3,5\npoke: stw .D1 b4,*a4\nbnop .S2 b3,5",
            self.source
        );
        let program = assemble(&source, code).unwrap();
        core.write_memory(code, &program.bytes()).unwrap();
        // 128 KiB of L2 cache, and DDR cacheable, write-through and prefetchable.
        let caches = board.corepac.unwrap().caches;
        call(&mut core, program.labels["poke"], &[caches, 3]);
        call(
            &mut core,
            program.labels["poke"],
            &[caches + 0x8000 + 4 * (ddr >> 24), 0xb],
        );
        let input = if self.in_ddr { ddr } else { stack.0 + 0x1000 };
        let words = WORD.to_le_bytes().repeat(self.input_bytes as usize / 4);
        core.write_memory(Address(input), &words).unwrap();

        let (arguments, expected) = (
            [input, self.count, input + self.input_bytes],
            (self.expected)(self.count),
        );
        let mut rounds = [(); ROUNDS].map(|()| {
            let (start, before) = (ThreadTime::now(), core.counters());
            while start.elapsed() < ROUND_TIME {
                for _ in 0..10 {
                    assert_eq!(call(&mut core, code, &arguments), expected, "{}", self.name);
                }
            }
            let (micros, after) = (start.elapsed().as_secs_f64() * 1e6, core.counters());
            [
                after.instructions - before.instructions,
                after.cycles - before.cycles,
            ]
            .map(|count| count as f64 / micros)
        });
        rounds.sort_by(|a, b| a[0].total_cmp(&b[0]));
        rounds[ROUNDS / 2]
    }
}

fn main() {
    println!(
        "{:50}{:>16}{:>12}",
        "C66x simulator, millions a second", "instructions", "cycles"
    );
    let only = std::env::args().skip(1).find(|one| !one.starts_with('-'));
    let is_wanted = |one: &&Workload| one.name.contains(only.as_deref().unwrap_or_default());
    for workload in WORKLOADS.iter().filter(is_wanted) {
        let [instructions, cycles] = workload.measure();
        println!("{:50}{instructions:16.0}{cycles:12.0}", workload.name);
        if instructions < TARGET_MILLIONS {
            println!("  which is below the target of {TARGET_MILLIONS}");
        }
    }
}
