//! Lays out a kernel binary, and makes the bytes that a core will run.

use sidecore_abi::services::CORE_DATA;
use sidecore_abi::{Address, LINE, Size, Span};

use crate::object::{Object, Symbol};
use crate::program::{Addresses, Block, Program, SymbolId};
use crate::{CORE_DATA_SECTION, Error, Kernel, damaged};

/// Where a program's sections lie relative to each other: code first, then data.
pub struct Layout<'a> {
    program: Program<'a>,
    block: Block,
    core_data: Block,
    entries: Vec<SymbolId>,
    code: Size,
}

/// A program that is ready to run at one address.
pub struct Placed {
    pub bytes: Vec<u8>,
    pub code: Span,
    /// What each core's copy of `.mem_l2` starts as, in whole lines.
    pub core_data: Vec<u8>,
    /// Each kernel's entry point, in the manifest's order.
    pub entries: Vec<Address>,
}

impl<'a> Layout<'a> {
    pub(crate) fn new(object: Object<'a>, kernels: &[Kernel]) -> Result<Self, Error> {
        let entry = |kernel: &Kernel| {
            let is_entry = |it: &Symbol| it.is_function && it.name == kernel.entry;
            let symbol = object.symbols.iter().position(is_entry);
            let symbol = symbol.ok_or_else(|| damaged(format!("`{}` has no code", kernel.name)))?;
            Ok(SymbolId { object: 0, symbol })
        };
        let entries = kernels.iter().map(entry).collect::<Result<_, Error>>()?;
        let (mut program, mut block) = (Program::default(), Block::default());
        program.add(object)?;
        let (code, data): (Vec<_>, Vec<_>) =
            (program.sections()).partition(|&id| program.section(id).is_code);
        program.append(&mut block, &code)?;
        let code = block.size;
        // Data never shares a line with code, which cores fetch through another cache.
        block.reserve(Size(0), LINE)?;
        let is_own = |&id: &_| program.section(id).name.starts_with(CORE_DATA_SECTION);
        let (own, shared): (Vec<_>, Vec<_>) = data.into_iter().partition(is_own);
        program.append(&mut block, &shared)?;
        let mut core_data = Block::default();
        program.append(&mut core_data, &own)?;
        Ok(Self {
            program,
            block,
            core_data,
            entries,
            code,
        })
    }

    pub fn size(&self) -> Size {
        self.block.size
    }

    pub fn code_size(&self) -> Size {
        self.code
    }

    pub fn alignment(&self) -> Size {
        self.block.alignment
    }

    /// The names that the firmware must provide.
    pub fn imports(&self) -> impl Iterator<Item = &str> {
        self.program.objects[0].imports().map(|it| it.name)
    }

    /// Gives the offset of a symbol from its number in the file, if its section is loaded.
    pub(crate) fn symbol_offsets(&self) -> impl Fn(usize) -> Option<Size> {
        let addresses = Addresses {
            sections: self.block.at(Address(0)).collect(),
            import: &|_| None,
        };
        move |symbol| {
            let address = self
                .program
                .address(SymbolId { object: 0, symbol }, &addresses);
            address.ok().map(|it| Size(it.0))
        }
    }

    /// Relocates the program to `base`. `import` gives the address of a name in the firmware.
    pub fn place(
        &self,
        base: Address,
        import: impl Fn(&str) -> Option<Address>,
    ) -> Result<Placed, Error> {
        let window = import(CORE_DATA).unwrap_or_default();
        let padding = Size(window.0.wrapping_neg() % self.core_data.alignment.0.max(1));
        let own = self.core_data.at(window + padding);
        let addresses = Addresses {
            sections: self.block.at(base).chain(own).collect(),
            import: &import,
        };
        let mut core_data = vec![0; (padding + self.core_data.size).round_up(LINE).bytes()];
        let variables = &mut core_data[padding.bytes()..];
        (self.program).fill(&self.core_data, window + padding, &addresses, variables)?;
        let mut bytes = vec![0; self.size().bytes()];
        (self.program).fill(&self.block, base, &addresses, &mut bytes)?;
        let address = |&entry| self.program.address(entry, &addresses);
        Ok(Placed {
            bytes,
            core_data,
            code: Span::new(base, self.code),
            entries: self.entries.iter().map(address).collect::<Result<_, _>>()?,
        })
    }
}
