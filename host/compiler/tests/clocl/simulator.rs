//! Runs what `clocl` makes for the C66x.

use std::sync::Arc;

use sidecore_board::Board;
use sidecore_c66x_isa::{Address, Register};
use sidecore_c66x_sim::{Core, CoreId, Executable, Soc, Stop};

const MAX_CYCLES: u64 = 200_000_000;

pub struct Simulation<'a> {
    pub core: Core,
    executable: Executable<'a>,
    stack: Address,
}

impl<'a> Simulation<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        let executable = Executable::parse(file).unwrap();
        let soc = Arc::new(Soc::new(&Board::default()).unwrap());
        let mut core = Core::new(soc, CoreId(0)).unwrap();
        let stack = core.load(&executable).unwrap();
        Self {
            core,
            executable,
            stack,
        }
    }

    pub fn address_of(&self, name: &str) -> Address {
        self.executable.address_of(name).unwrap()
    }

    #[track_caller]
    pub fn call(&mut self, function: &str) -> u32 {
        self.core
            .prepare_call(self.address_of(function), self.stack, &[])
            .unwrap();
        match self.core.run(MAX_CYCLES) {
            Ok(stop) => assert_eq!(stop, Stop::Returned, "{function}"),
            Err(fault) => panic!("{function}: {fault}"),
        }
        self.core.register(Register::a(4))
    }
}
