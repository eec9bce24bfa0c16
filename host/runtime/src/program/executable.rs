use std::sync::Arc;

use sidecore_abi::command::{Launch, Needs};
use sidecore_abi::fault::Fault;
use sidecore_abi::kernel::Range;
use sidecore_abi::{Address, Size};
use sidecore_device::Loaded;
use sidecore_image::{Image, Kernel};

/// How far back a source line is looked for.
const NEAR: Size = Size(64);

/// A binary whose code is loaded on one device.
pub struct Executable {
    pub image: Arc<Image>,
    pub loaded: Loaded,
}

impl Executable {
    #[inline]
    pub fn kernels(&self) -> &[Kernel] {
        self.image.manifest().kernels()
    }

    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels().iter().find(|it| it.name == name)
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
    pub fn prints(&self) -> bool {
        self.kernel().prints || self.executable.loaded.prints()
    }

    /// What its program's `.mem_l2` takes of local memory.
    #[inline]
    pub fn core_data(&self) -> u64 {
        self.executable.loaded.core_data().0.into()
    }

    #[inline]
    pub fn launch(&self, range: Range, needs: Needs) -> Launch {
        self.executable.loaded.launch(self.index, range, needs)
    }

    /// Its binary, and where that is loaded.
    pub fn code(&self) -> (&Image, Address) {
        (&self.executable.image, self.executable.loaded.span().start)
    }

    /// The source line that is to blame, if the program was built with `-g`.
    pub fn line_of(&self, fault: Fault) -> Option<String> {
        let (image, start) = self.code();
        let lines = image.lines().ok()?;
        let line_at = |address: Address| {
            let offset = address.0.checked_sub(start.0)?;
            let function = lines.function_at(Size(offset))?;
            // What the compiler adds, such as a wait, has no line. The code before it has.
            let near = (offset.saturating_sub(NEAR.0)..=offset).rev().map(Size);
            near.take_while(|&it| lines.function_at(it) == Some(function))
                .find_map(|it| lines.at(it))
        };
        let line = line_at(fault.place).or_else(|| line_at(fault.caller));
        line.map(ToString::to_string)
    }
}
