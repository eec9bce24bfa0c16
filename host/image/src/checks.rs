//! What the compiler and the runtime agree on for a kernel that checks itself, as SIDECORE_CHECK
//! asks.
//!
//! A word after its arguments points to a *ledger*, which the runtime makes for one launch. Each
//! core has a page of it to itself:
//!
//! | Part | Holds |
//! |---|---|
//! | [`Checks::ZEROS`] | What a load that is out of bounds reads instead |
//! | [`Checks::SINK`] | Where such a store goes |
//! | [`Checks::SIZES`] | A word for each [`Object`], from the runtime |
//! | [`Checks::finding`] | A [`Finding`] for each [`Site`] |

use serde::{Deserialize, Serialize};
use sidecore_abi::{LINE, Size, kernel};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{AddressSpace, SourceLine};

/// Stands in the manifest for the kernel ABI, so that no release takes such code for ordinary code.
pub const ABI: u32 = 1 << 16 | kernel::VERSION;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checks {
    pub objects: Vec<Object>,
    pub sites: Vec<Site>,
}

/// What a pointer can point into.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Object {
    /// It has no bytes and starts at address 0.
    Nothing,
    Argument(usize),
    Variable {
        name: String,
        space: AddressSpace,
        bytes: u32,
    },
}

/// A place in the code that can go wrong.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub act: Act,
    pub line: Option<SourceLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Act {
    Read,
    Write,
    Atomic,
    Barrier,
}

/// How often a site went wrong on one core, and how it did so first.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Finding {
    pub count: u64,
    /// The global id.
    pub item: [u32; 3],
    /// An index into [`Checks::objects`].
    pub object: u32,
    /// Of an access, in its object. For a barrier, the items that reached it.
    pub offset: u32,
    /// The bytes of an access. For a barrier, the items in the group.
    pub size: u32,
    /// The kernel's own counts of the items that wait at a barrier, and that have yet to leave it.
    pub waiting: u32,
    pub leaving: u32,
}

impl Checks {
    /// That of `double16`.
    pub const WIDEST_ACCESS: Size = LINE;
    pub const ZEROS: Size = Size(0);
    pub const SINK: Size = Self::WIDEST_ACCESS;
    pub const SIZES: Size = Size(2 * Self::WIDEST_ACCESS.0);

    /// Its offset in a page.
    pub fn finding(&self, site: usize) -> Size {
        let sizes = Size::of::<u32>() * self.objects.len() as u32;
        (Self::SIZES + sizes).round_up(Size(8)) + Size::of::<Finding>() * site as u32
    }

    pub fn page_size(&self) -> Size {
        self.finding(self.sites.len()).round_up(LINE)
    }
}
