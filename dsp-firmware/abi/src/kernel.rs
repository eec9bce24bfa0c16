//! The contract between compiled kernels and the firmware.
//!
//! A kernel's entry point is the C function
//! `void entry(const void *arguments, const Groups *groups)`, with 32-bit pointers. It runs
//! [`Groups::count`] whole work-groups. Neither record changes during the call.
//!
//! `arguments` is aligned to [`ARGUMENT_ALIGNMENT`] and laid out as the kernel's descriptor says.
//! A value is stored as it is, a buffer as its 32-bit address, and a `local` pointer as a 32-bit
//! offset from [`Groups::local_memory`], where the kernel's own `local` variables come first.
//! If the descriptor asks for it, a last word tells whether the buffers are apart.
//!
//! Code reaches the firmware only through undefined symbols, which the loader binds by name from
//! the firmware's [export table](crate::mailbox::Export): the services named here, and the helpers
//! that the target's code generator calls, such as `memcpy`.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{Address, Size};

/// Changes whenever code compiled earlier can no longer run. Such code is rebuilt from its bitcode.
pub const VERSION: u32 = 1;

/// The most that is ever asked of an argument's offset, however wide its type.
pub const ARGUMENT_ALIGNMENT: Size = Size(8);
/// The largest argument block. It holds any 1,024 bytes of arguments with their padding.
pub const MAX_ARGUMENTS: Size = Size(2048);

/// The service `int __sidecore_print(const Groups *groups, const void *message, uint size)`.
///
/// The message is the address of a `printf` format, then each argument as its 32-bit size and its
/// bytes, padded to a multiple of four. A vector of three has three elements and a string is its
/// address. The host does the formatting. Returns 0, or -1 if nothing will be printed.
pub const PRINT: &str = "__sidecore_print";
/// In the place of a format's address: the format is the first argument, and each string is itself.
pub const CARRIES_STRINGS: Address = Address(0);

/// The service `void __sidecore_trap(void)`, for a core with no instruction that traps.
pub const TRAP: &str = "__sidecore_trap";

/// The services `void NAME(volatile void *address)` of a core with neither coherent caches nor
/// atomic instructions. Plain accesses between the first two are atomic, and a load after the third
/// sees what other cores have stored.
pub const ATOMIC_BEGIN: &str = "__sidecore_atomic_begin";
pub const ATOMIC_END: &str = "__sidecore_atomic_end";
pub const REFRESH: &str = "__sidecore_refresh";

/// An N-dimensional range. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Range {
    pub dimensions: u32,
    pub offset: [u32; 3],
    pub global_size: [u32; 3],
    /// As enqueued. The last group of a dimension is smaller if this does not divide the range.
    pub local_size: [u32; 3],
}

impl Range {
    /// The number of work-groups in each dimension. No local size may be 0.
    #[inline(always)]
    pub fn groups(&self) -> [u32; 3] {
        // A C66x has no instruction for division, and most ranges leave dimensions unused.
        let count = |d: usize| match (self.global_size[d], self.local_size[d]) {
            (global, local) if global <= local => global.min(1),
            (global, local) => global.div_ceil(local),
        };
        [count(0), count(1), count(2)]
    }
}

/// A run of work-groups of one size, next to each other in dimension 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Groups {
    pub range: Range,
    pub num_groups: [u32; 3],
    /// The id of the first group.
    pub first: [u32; 3],
    /// The size of each of these groups, never 0.
    pub local_size: [u32; 3],
    /// How many groups to run, never 0.
    pub count: u32,
    /// This core's local memory, aligned to a [line](crate::LINE).
    pub local_memory: Address,
    /// Room for what work-items keep across barriers, aligned to a line: the descriptor's
    /// `context_size` for each item of one group, the number of items rounded up to
    /// [`CONTEXT_ITEMS`].
    pub context: Address,
    pub core: u32,
    /// The firmware's own note of whom the kernel runs for.
    pub client: u32,
    /// How many of the cores that may run the launch come before this one.
    pub rank: u32,
}

/// Context is reserved for a multiple of this many work-items, so that its arrays stay aligned.
pub const CONTEXT_ITEMS: u32 = 16;
