//! Loads a program and calls its functions, as the EABI says.

use sidecore_c66x_isa::{Address, Register};

use super::{Core, RETURN_ADDRESS};
use crate::{Error, Executable};

const RETURN_POINTER: Register = Register::b(3);
const DATA_POINTER: Register = Register::b(14);
const STACK_POINTER: Register = Register::b(15);
const REGISTER_ARGUMENTS: usize = 10;
/// The least room that `load` looks for when it places the stack.
const STACK_BYTES: u32 = 64 << 10;

impl Core {
    /// Copies a program into memory and resets the core to its entry point. Sets the data pointer
    /// if the program names one, and returns the top of the largest memory that it leaves free.
    pub fn load(&mut self, executable: &Executable) -> Result<Address, Error> {
        self.reset(executable.entry());
        self.copy_in(executable)?;
        let segments = executable.segments()?;
        self.symbols = executable.symbols();
        let data_pointer = ["__c6xabi_DSBT_BASE", "__TI_STATIC_BASE"]
            .into_iter()
            .find_map(|name| executable.address_of(name).ok());
        self.set_register(DATA_POINTER, data_pointer.unwrap_or_default().0);

        let map = &self.cpu.corepac.soc.map;
        let regions = map.shared.iter().map(|one| one.region()).chain([map.l2]);
        let room_at_top = regions.map(|region| {
            let ends = segments.iter().filter_map(|segment| {
                Some(region.offset_of(segment.address.0)? + segment.bytes as u32)
            });
            (region.size - ends.max().unwrap_or(0), region.end())
        });
        match room_at_top.max() {
            // The caller's frame has two words for the callee to use.
            Some((STACK_BYTES.., end)) => Ok(Address((end - 8) as u32)),
            _ => Err(Error::NoRoomForStack),
        }
    }

    pub(crate) fn copy_in(&self, executable: &Executable) -> Result<(), Error> {
        for segment in executable.segments()? {
            self.cpu.corepac.locate(segment.address, segment.bytes)?;
            self.write_memory(segment.address, &vec![0; segment.bytes])?;
            self.write_memory(segment.address, segment.contents)?;
        }
        Ok(())
    }

    /// Makes the next `run` call `function`, with word-sized arguments placed as the EABI says.
    /// The core must be fresh from a reset or from an earlier call.
    pub fn prepare_call(
        &mut self,
        function: Address,
        stack_top: Address,
        arguments: &[u32],
    ) -> Result<(), Error> {
        let (in_registers, on_stack) = arguments.split_at(arguments.len().min(REGISTER_ARGUMENTS));
        for (index, &value) in (0..).zip(in_registers) {
            let in_file = [Register::a, Register::b][usize::from(index % 2)];
            self.set_register(in_file(4 + index / 2 * 2), value);
        }
        let stack = Address(stack_top.0.wrapping_sub(4 * on_stack.len() as u32) & !7);
        for (slot, value) in (1..).zip(on_stack) {
            self.write_memory(stack + 4 * slot, &value.to_le_bytes())?;
        }
        self.set_register(STACK_POINTER, stack.0);
        self.set_register(RETURN_POINTER, RETURN_ADDRESS.0);
        self.cpu.pc = function;
        self.is_idle = false;
        Ok(())
    }
}
