use std::sync::Arc;

use sidecore_abi::command::{Launch, Needs};
use sidecore_abi::kernel::Range;
use sidecore_abi::{Address, Size};
use sidecore_device::Loaded;
use sidecore_image::{Image, Kernel};

/// A binary whose code is loaded on one device.
pub struct Executable {
    pub image: Arc<Image>,
    pub loaded: Loaded,
}

impl Executable {
    pub fn kernels(&self) -> &[Kernel] {
        self.image.manifest().kernels()
    }

    pub fn entry(self: &Arc<Self>, name: &str) -> Option<Entry> {
        Some(Entry {
            index: self.kernels().iter().position(|it| it.name == name)?,
            executable: self.clone(),
        })
    }
}

/// One kernel of an executable, which it keeps loaded.
#[derive(Clone)]
pub struct Entry {
    executable: Arc<Executable>,
    index: usize,
}

impl Entry {
    #[inline]
    pub fn kernel(&self) -> &Kernel {
        &self.executable.kernels()[self.index]
    }

    #[inline]
    pub fn launch(&self, range: Range, needs: Needs) -> Launch {
        self.executable.loaded.launch(self.index, range, needs)
    }

    /// The source line of the code at `address`, if the program was built with `-g`.
    pub fn line_at(&self, address: Address) -> Option<String> {
        let Executable { image, loaded } = &*self.executable;
        let offset = Size(address.0.checked_sub(loaded.span().start.0)?);
        image.lines().ok()?.at(offset).map(ToString::to_string)
    }

    /// Whether one argument block serves both.
    pub fn has_arguments_of(&self, other: &Self) -> bool {
        let shape = |entry: &Self| -> Vec<_> {
            let arguments = entry.kernel().arguments.iter();
            arguments
                .map(|it| (it.base_type.clone(), it.space, it.offset, it.size))
                .collect()
        };
        Arc::ptr_eq(&self.executable, &other.executable) || shape(self) == shape(other)
    }
}
