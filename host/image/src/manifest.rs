//! The `.sidecore` section: JSON that tells the runtime all it needs without reading bitcode.

use serde::{Deserialize, Serialize};
use sidecore_abi::Size;
use sidecore_abi::kernel::MAX_ARGUMENTS;

use crate::checks::Checks;
use crate::{Error, Target, damaged};

/// Raised when an older release would misread a new binary. A new field with a default needs none.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub kind: Kind,
    /// Present in an executable, and only there.
    pub native: Option<Native>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Object,
    Library,
    Executable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Native {
    pub target: Target,
    /// The [version of the kernel ABI](sidecore_abi::kernel::VERSION) that the code follows.
    pub abi: u32,
    /// In the order of the source.
    pub kernels: Vec<Kernel>,
}

/// A kernel's descriptor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    /// The symbol of its [entry point](sidecore_abi::kernel).
    pub entry: String,
    pub arguments: Vec<Argument>,
    /// Its attributes as CL_KERNEL_ATTRIBUTES gives them.
    pub attributes: String,
    pub required_local_size: Option<[u32; 3]>,
    /// Whether the local size must divide the global size, as in OpenCL C 1.2.
    pub uniform_groups: bool,
    /// False if nothing that the kernel does depends on how its items are grouped.
    pub sees_groups: bool,
    /// Whether it has faster code for buffers that do not overlap: see [`Self::apart_flag`].
    #[serde(default)]
    pub asks_if_apart: bool,
    /// Whether it may call `printf`.
    pub prints: bool,
    /// Its own `local` variables.
    #[serde(with = "SizeInBytes")]
    pub local_size: Size,
    /// What each work-item keeps across barriers.
    #[serde(with = "SizeInBytes")]
    pub context_size: Size,
    /// The private variables on its stack, those of the functions that it calls included.
    #[serde(with = "SizeInBytes")]
    pub stack_size: Size,
    /// If it checks its own accesses and barriers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checks: Option<Checks>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    /// As CL_KERNEL_ARG_TYPE_NAME gives it, such as `real4*`.
    pub type_name: String,
    /// The same with typedefs resolved, such as `float4*`.
    pub base_type: String,
    /// Where a pointer points, or `Private` for a value.
    pub space: AddressSpace,
    pub qualifiers: Qualifiers,
    /// Its place in the argument block.
    #[serde(with = "SizeInBytes")]
    pub offset: Size,
    /// `sizeof` its type, so 4 for any pointer.
    #[serde(with = "SizeInBytes")]
    pub size: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Qualifiers {
    pub constant: bool,
    pub restrict: bool,
    pub volatile: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Size")]
struct SizeInBytes(u32);

impl Manifest {
    pub(crate) fn parse(json: &[u8]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        // Read alone first, so that a newer binary is not called damaged.
        let Versioned { version } = serde_json::from_slice(json).map_err(damaged)?;
        if version > FORMAT_VERSION {
            return Err(Error::Version(version));
        }
        let manifest: Self = serde_json::from_slice(json).map_err(damaged)?;
        if (manifest.kind == Kind::Executable) != manifest.native.is_some() {
            return Err(damaged("only an executable has native code, and it must"));
        }
        manifest.kernels().iter().try_for_each(Kernel::check)?;
        Ok(manifest)
    }

    pub fn kernels(&self) -> &[Kernel] {
        self.native.as_ref().map_or(&[], |native| &native.kernels)
    }
}

impl Kernel {
    /// The size of its argument block.
    pub fn arguments_size(&self) -> Size {
        let ends = self.arguments.iter().map(|it| it.offset + it.size);
        ends.max().unwrap_or_default()
    }

    /// Where a word follows the arguments, which is 1 if no two buffers overlap and otherwise 0.
    pub fn apart_flag(&self) -> Option<Size> {
        self.asks_if_apart.then(|| self.last_word())?
    }

    /// Where the address of its [ledger](crate::checks) follows the arguments instead.
    #[inline]
    pub fn ledger(&self) -> Option<(Size, &Checks)> {
        let checks = self.checks.as_ref()?;
        Some((self.last_word()?, checks))
    }

    fn last_word(&self) -> Option<Size> {
        (self.has_room_for_flag()).then(|| self.arguments_size().round_up(Size(4)))
    }

    pub fn has_room_for_flag(&self) -> bool {
        self.arguments_size() + Size(4) <= MAX_ARGUMENTS
    }

    fn check(&self) -> Result<(), Error> {
        let sound = |argument: &Argument| {
            u64::from(argument.offset.0) + u64::from(argument.size.0) <= MAX_ARGUMENTS.0.into()
                && (argument.space == AddressSpace::Private || argument.size == Size(4))
        };
        let empty_group = self.required_local_size.is_some_and(|it| it.contains(&0));
        if empty_group || !self.arguments.iter().all(sound) {
            let name = &self.name;
            return Err(damaged(format!("`{name}` has an impossible descriptor")));
        }
        Ok(())
    }
}
