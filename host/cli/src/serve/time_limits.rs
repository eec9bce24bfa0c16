//! Stops kernels that are out of time, by the simulator's clock. A C66x has no timer of its own.

use std::time::Duration;

use sidecore_abi::fault::TRIES_TO_STOP;
use sidecore_abi::mailbox::Mailbox;
use sidecore_abi::{Address, Span, Word};
use sidecore_board::Board;
use sidecore_c66x_sim::{Cluster, CoreId};
use sidecore_device::Watch;
use sidecore_runtime::image::firmware::span;

pub struct TimeLimits {
    watch: Watch,
    shared: Span,
    clock_mhz: u64,
    /// For each core, how often its kernel has been found overdue but inside a service.
    tries: Vec<u32>,
}

impl TimeLimits {
    pub fn new(board: &Board) -> Self {
        let shared = (board.linux.as_ref()).map_or_else(Span::default, |it| span(it.cmem));
        Self {
            watch: Watch::new(Mailbox::new(shared.start, board.dsp.cores)),
            shared,
            clock_mhz: board.dsp.clock_mhz.into(),
            tries: vec![0; board.dsp.cores as usize],
        }
    }

    /// How many cycles to run at a time. It varies between tries, or a kernel's loop could keep
    /// in step with them and always be found in the same service.
    pub fn step(&self) -> u64 {
        Cluster::STEP - u64::from(self.tries.iter().sum::<u32>() % 61)
    }

    pub fn enforce(&mut self, cluster: &mut Cluster) {
        let load = |word: Word| {
            let mut bytes = [0; 4];
            let address = sidecore_c66x_isa::Address(word.0.0);
            (cluster.soc().read_memory(address, &mut bytes)).expect("the mailbox is memory");
            u32::from_le_bytes(bytes)
        };
        let now = Duration::from_micros(cluster.now() / self.clock_mhz);
        self.watch.look_through(load, now);
        for (turn, tries) in self.watch.turns().zip(&mut self.tries) {
            *tries = if turn.is_overdue() { *tries + 1 } else { 0 };
            let core = CoreId(turn.core.0 as u8);
            let code = Address(cluster.core(core).program_counter().0);
            let is_in_kernel = (self.shared.start..self.shared.end()).contains(&code);
            if *tries > 0 && (is_in_kernel || *tries > TRIES_TO_STOP) {
                cluster.request_nmi(core);
                *tries = 0;
            }
        }
    }
}
