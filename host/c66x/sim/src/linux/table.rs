//! Reads a resource table by Linux's layout, sharing no definition with the code that writes it.

use sidecore_board::Region;
use sidecore_c66x_isa::Address;

use crate::{Error, Executable};

const RPMSG: u32 = 7;
const VDEV_BYTES: u32 = 28;
const VRING_BYTES: u32 = 20;

pub struct Table {
    /// Carveouts, and ranges for the IOMMU to map.
    pub memories: Vec<Region>,
    pub trace: Option<Region>,
    /// The word that starts with the rpmsg device's status.
    pub status: Address,
    pub rings: [RingEntry; 2],
}

#[derive(Clone, Copy)]
pub struct RingEntry {
    /// Where Linux writes the ring's address.
    pub place: Address,
    pub alignment: u32,
    pub entries: u32,
}

impl Table {
    pub fn read(image: &Executable) -> Result<Self, Error> {
        let refused = Error::Refused;
        let (address, bytes) = image
            .section(".resource_table")
            .ok_or(refused("it has no resource table"))?;
        let word = |offset: u32| {
            let word = bytes.get(offset as usize..).and_then(<[u8]>::first_chunk);
            word.map(|it| u32::from_le_bytes(*it))
                .ok_or(refused("its resource table is cut short"))
        };
        if [word(0)?, word(8)?, word(12)?] != [1, 0, 0] {
            return Err(refused("its resource table has a bad header"));
        }
        let (mut memories, mut trace, mut device) = (Vec::new(), None, None);
        for index in 0..word(4)? {
            let entry = word(16 + 4 * index)?;
            let (kind, base) = (word(entry)?, word(entry + 4)?);
            match kind {
                0 | 1 => memories.push(Region {
                    base,
                    size: word(entry + 12)?,
                }),
                2 => {
                    trace = Some(Region {
                        base,
                        size: word(entry + 8)?,
                    })
                }
                3 if base == RPMSG && word(entry + 24)? == 2 << 8 => device = Some(entry),
                _ => return Err(refused("it asks for an unknown resource")),
            }
        }
        let device = device.ok_or(refused("it has no rpmsg device"))?;
        let ring = |index| {
            let entry = device + VDEV_BYTES + VRING_BYTES * index;
            let (alignment, entries) = (word(entry + 4)?, word(entry + 8)?);
            match alignment.is_power_of_two() && entries.is_power_of_two() {
                true => Ok(RingEntry {
                    place: address + entry,
                    alignment,
                    entries,
                }),
                false => Err(refused("a ring has an impossible size")),
            }
        };
        Ok(Self {
            memories,
            trace,
            status: address + device + 24,
            rings: [ring(0)?, ring(1)?],
        })
    }
}
