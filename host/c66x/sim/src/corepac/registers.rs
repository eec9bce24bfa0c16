//! The registers of the caches and the extended memory controller. Every operation ends at once.

use std::ops::Range;

use sidecore_board::Region;
use sidecore_c66x_isa::Address;

use super::{Attributes, CorePac, L1D_BYTES, L1d, L2, mpax};
use crate::BusError;
use crate::soc::{Access, NO_SUCH_REGISTER, Reply};

const L2_SIZE: u32 = 0x0000;
const L1P_SIZE: u32 = 0x0020;
const L1D_SIZE: u32 = 0x0040;
/// Pairs of an address and a count of words.
const BLOCK_OPERATIONS: Range<u32> = 0x4000..0x4050;
const ATTRIBUTES: u32 = 0x8000;

const FAULT_ADDRESS: u32 = 0x200;
const FAULT_STATUS: u32 = 0x204;
const FAULT_CLEAR: u32 = 0x208;
const PREFETCH_COMMAND: u32 = 0x300;

/// The size code of an L1 that is all cache. Larger codes mean the same.
const ALL_CACHE: u32 = 4;
const MAX_BLOCK_WORDS: u32 = 0xffff;
/// The MARs below this cover the core's own address space, whose cacheability is fixed.
const FIRST_FREE_MAR: usize = 16;
const EVERYTHING: Range<u64> = 0..1 << 32;
/// The extended memory controller's report of an access that it refused.
const XMC_FAULT_EVENT: u8 = 110;

#[derive(Default)]
pub(super) struct Registers {
    l2_size: u32,
    block_addresses: [u32; 10],
    fault_address: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    L1p,
    L1d,
    /// With L1D.
    L2,
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    WriteBack,
    Invalidate,
    Both,
}

/// The operation that a write to this register starts.
fn operation_at(offset: u32) -> Option<(Level, Operation)> {
    Some(match offset {
        0x4004 | 0x5000 => (Level::L2, Operation::WriteBack),
        0x4014 | 0x5004 => (Level::L2, Operation::Both),
        0x401c | 0x5008 => (Level::L2, Operation::Invalidate),
        0x4024 | 0x5028 => (Level::L1p, Operation::Invalidate),
        0x4044 | 0x5040 => (Level::L1d, Operation::WriteBack),
        0x4034 | 0x5044 => (Level::L1d, Operation::Both),
        0x404c | 0x5048 => (Level::L1d, Operation::Invalidate),
        _ => return None,
    })
}

impl CorePac {
    pub(super) fn access_register(
        &mut self,
        address: u32,
        bytes: usize,
        access: Access,
    ) -> Result<u32, BusError> {
        let refused = |reason| BusError::Refused(Address(address), reason);
        let blocks = self.soc.corepac;
        if self.soc.map.l2.offset_of(address).is_some() {
            return Err(refused("this part of L2 is cache"));
        } else if (self.soc.map.l1d).is_some_and(|it| it.offset_of(address).is_some()) {
            return Err(refused("this part of L1D is cache"));
        }
        let reply = if bytes != 4 || !address.is_multiple_of(4) {
            Err("no memory is mapped there, and registers take only aligned words")
        } else if let Some(offset) = blocks.cache_registers().offset_of(address) {
            self.access_caches(offset, access)
        } else if let Some(offset) = blocks.interrupt_registers().offset_of(address) {
            self.interrupts.access(offset, access)
        } else if let Some(offset) = blocks.xmc_registers().offset_of(address) {
            self.access_xmc(offset, access)
        } else if let Some(edma) = &mut self.edma
            && let Some(offset) = edma.placement.registers().offset_of(address)
        {
            edma.access(offset, access)
        } else {
            return self.soc.access(Address(address), access);
        };
        reply.map_err(refused)
    }

    /// Reports a failed access as the extended memory controller would.
    pub fn report_fault(&mut self, address: Address) {
        self.registers.fault_address.get_or_insert(address.0);
        self.interrupts.raise(1 << XMC_FAULT_EVENT);
    }

    fn access_xmc(&mut self, offset: u32, access: Access) -> Reply {
        if mpax::REGISTERS.contains(&offset) {
            return self.mpax.access(offset, access, self.soc.ddr_offset);
        }
        let fault = &mut self.registers.fault_address;
        match (offset, access) {
            (FAULT_ADDRESS, Access::Read) => return Ok(fault.unwrap_or(0)),
            (FAULT_STATUS, Access::Read) => return Ok(fault.is_some().into()),
            (FAULT_CLEAR, Access::Write(1)) => *fault = None,
            (PREFETCH_COMMAND, Access::Write(1)) => self.prefetched.clear(),
            _ => return Err(NO_SUCH_REGISTER),
        }
        Ok(0)
    }

    fn access_caches(&mut self, offset: u32, access: Access) -> Reply {
        let block = (offset.wrapping_sub(BLOCK_OPERATIONS.start) / 8) as usize;
        let is_block = BLOCK_OPERATIONS.contains(&offset);
        match (offset, access, operation_at(offset)) {
            (L2_SIZE, Access::Read, _) => Ok(self.registers.l2_size),
            (L2_SIZE, Access::Write(code), _) => self.resize_l2(code & 7),
            (L1D_SIZE, Access::Read, _) => Ok(u32::BITS - (self.l1d.bytes() >> 12).leading_zeros()),
            (L1D_SIZE, Access::Write(code), _) => self.resize_l1d(code & 7),
            (L1P_SIZE, Access::Write(code), _) if code & 7 < ALL_CACHE => {
                Err("the simulator models L1P only as 32 KiB of cache")
            }
            (L1P_SIZE, ..) => Ok(ALL_CACHE),
            (ATTRIBUTES.., ..) => Ok(self.access_mar((offset - ATTRIBUTES) as usize / 4, access)),
            (_, Access::Read, Some(_)) => Ok(0),
            (_, Access::Write(0), Some(_)) => Ok(0),
            (_, Access::Write(words), Some((level, operation))) if is_block => {
                if words > MAX_BLOCK_WORDS {
                    return Err("the count of words has only 16 bits");
                }
                let start = u64::from(self.registers.block_addresses[block]);
                self.maintain(level, operation, start..start + 4 * u64::from(words))
            }
            (_, Access::Write(1), Some((level, operation))) => {
                self.maintain(level, operation, EVERYTHING)
            }
            (_, _, None) if is_block && operation_at(offset + 4).is_some() => {
                Ok(access.apply(&mut self.registers.block_addresses[block]))
            }
            _ => Err(NO_SUCH_REGISTER),
        }
    }

    fn access_mar(&mut self, index: usize, access: Access) -> u32 {
        let all = Attributes::CACHEABLE | Attributes::WRITE_THROUGH | Attributes::PREFETCHABLE;
        let Attributes(bits) = &mut self.attributes[index];
        if let Access::Write(value) = access {
            let writable = match index {
                FIRST_FREE_MAR.. => all,
                _ => all & !Attributes::CACHEABLE,
            };
            *bits = *bits & !writable | value & writable;
        }
        *bits & all
    }

    fn resize_l1d(&mut self, code: u32) -> Reply {
        let bytes = match code {
            0 => 0,
            _ => L1D_BYTES.min(2 << 10 << code),
        };
        if bytes != self.l1d.bytes() {
            self.maintain(Level::L1d, Operation::Both, EVERYTHING)?;
            self.l1d = L1d::new(bytes);
            let size = L1D_BYTES - bytes;
            let sram = self.soc.map.l1d.map(|it| Region { size, ..it });
            self.l1d_sram_region = sram.unwrap_or(self.l1d_sram_region);
            // What becomes cache loses its contents.
            (self.l1d_sram).write(size as usize, &vec![0xa5; bytes as usize]);
        }
        Ok(0)
    }

    fn resize_l2(&mut self, code: u32) -> Reply {
        let l2 = self.soc.map.l2;
        let largest = L2::MAX_BYTES.min(1 << l2.size.ilog2());
        let bytes = match code {
            0 => 0,
            _ => largest.min(16 << 10 << code),
        };
        if bytes != self.l2.bytes() {
            self.maintain(Level::L2, Operation::Both, EVERYTHING)?;
            self.l2 = L2::new(bytes);
            self.sram_region.size = l2.size - bytes;
        }
        self.registers.l2_size = code;
        Ok(0)
    }

    fn maintain(&mut self, level: Level, operation: Operation, range: Range<u64>) -> Reply {
        if level == Level::L1p {
            self.stale_code.push(range);
            return Ok(0);
        }
        let invalidates = operation != Operation::WriteBack;
        let keeps_data = operation != Operation::Invalidate;
        for line in self.l1d.flush(range.clone(), invalidates) {
            if keeps_data {
                self.write_back_from_l1d(&line);
            } else if self.sram_region.offset_of(line.address).is_some() {
                return Err("this invalidation would lose data written to L2 SRAM");
            }
        }
        if level == Level::L2 {
            for line in self.l2.flush(range, invalidates) {
                if keeps_data {
                    self.write_memory(line.address, &line.data);
                }
            }
        }
        Ok(0)
    }
}
