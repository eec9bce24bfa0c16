//! The built-ins that have no definition in the library, since the compiler gives them meaning,
//! and the other conventions of SPIR that its passes share.

use sidecore_llvm::Value;

/// SPIR's address spaces. No target tells them apart.
pub mod space {
    use sidecore_image::AddressSpace;
    use sidecore_llvm::Type;

    pub const PRIVATE: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const LOCAL: u32 = 3;

    /// Where a type of pointer points, if that is to memory that items share.
    pub fn shared(pointer: Type) -> Option<AddressSpace> {
        match pointer.address_space() {
            GLOBAL => Some(AddressSpace::Global),
            CONSTANT => Some(AddressSpace::Constant),
            LOCAL => Some(AddressSpace::Local),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Barrier,
    Printf,
    Query(Query),
}

/// A work-item function. All but the first two take a dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    Dimensions,
    /// The address of the group's context, for TI's kernels to lay out.
    Context,
    GlobalOffset,
    GlobalSize,
    GlobalId,
    NumGroups,
    GroupId,
    EnqueuedLocalSize,
    LocalSize,
    LocalId,
}

impl Primitive {
    pub fn of(function: Value) -> Option<Self> {
        Some(Self::Query(match function.name().as_str() {
            "_Z7barrierj" => return Some(Self::Barrier),
            "printf" => return Some(Self::Printf),
            "_Z12get_work_dimv" => Query::Dimensions,
            "__sidecore_context" => Query::Context,
            "_Z17get_global_offsetj" => Query::GlobalOffset,
            "_Z15get_global_sizej" => Query::GlobalSize,
            "_Z13get_global_idj" => Query::GlobalId,
            "_Z14get_num_groupsj" => Query::NumGroups,
            "_Z12get_group_idj" => Query::GroupId,
            "_Z23get_enqueued_local_sizej" => Query::EnqueuedLocalSize,
            "_Z14get_local_sizej" => Query::LocalSize,
            "_Z12get_local_idj" => Query::LocalId,
            _ => return None,
        }))
    }

    pub fn called_by(instruction: Value) -> Option<Self> {
        Self::of(instruction.callee()?)
    }

    /// Whether it tells how items are divided into groups.
    pub fn sees_groups(self) -> bool {
        use Query::*;
        let blind = [Dimensions, GlobalOffset, GlobalSize, GlobalId].map(Self::Query);
        self != Self::Printf && !blind.contains(&self)
    }
}

/// The name in the source of a function that may be overloaded, and so mangled.
pub fn unmangled(symbol: &str) -> &str {
    let name = || {
        let rest = symbol.strip_prefix("_Z")?;
        let (length, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
        rest.get(..length.parse().ok()?)
    };
    name().unwrap_or(symbol)
}
