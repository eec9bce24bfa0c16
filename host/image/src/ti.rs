//! Reads the binaries of TI's `clocl`.

use std::ops::Range;

use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::{EM_TI_C6000, ET_EXEC};
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::section_header::{SHN_ABS, SHN_UNDEF};
use goblin::elf::sym::STB_LOCAL;
use goblin::elf::{Elf, Header, ProgramHeader, RelocSection, SectionHeader, Sym, Symtab};
use goblin::strtab::Strtab;
use sidecore_abi::{Address, Size};
use zerocopy::FromBytes;
use zerocopy::little_endian::U32;

use crate::object::{Binding, Definition, Object, Relocation, Section, Symbol, extent};
use crate::{BITCODE_SECTION, CORE_DATA_SECTION, Error, Kind, MANIFEST_SECTION, c6000, damaged};

const FORM: Ctx = Ctx {
    container: Container::Little,
    le: Endian::Little,
};
/// TI's name for the data pointer's value.
const STATIC_BASE: &str = "__TI_STATIC_BASE";

pub struct Binary<'a> {
    pub kind: Kind,
    /// LLVM 3.6's, with each kernel in the form that runs a whole work-group.
    pub bitcode: &'a [u8],
    /// The linked ELF file, which alone has the C functions that the kernels call.
    pub executable: Option<&'a [u8]>,
}

impl<'a> Binary<'a> {
    /// Takes an ELF file, or what TI's CL_PROGRAM_BINARIES gives. `None` if it is neither.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        Self::bare(bytes).or_else(|| Self::wrapped(bytes))
    }

    fn bare(bytes: &'a [u8]) -> Option<Self> {
        let file = File::parse(bytes).ok()?;
        let is_linked = file.header.e_type == ET_EXEC;
        let is_tis = file.header.e_machine == EM_TI_C6000 && !file.has(MANIFEST_SECTION);
        is_tis.then_some(Self {
            kind: if is_linked {
                Kind::Executable
            } else {
                Kind::Object
            },
            bitcode: bytes.get(file.section(BITCODE_SECTION)?.file_range()?)?,
            executable: is_linked.then_some(bytes),
        })
    }

    fn wrapped(bytes: &'a [u8]) -> Option<Self> {
        let (header, rest) = <[U32; 4]>::read_from_prefix(bytes).ok()?;
        let [kind, _state, first, second] = header.map(|it| it.get() as usize);
        let (code, rest) = rest.split_at_checked(first)?;
        let rest = rest.get(..second)?;
        match kind {
            2 => Self::bare(rest),
            3 => Some(Self {
                kind: Kind::Library,
                bitcode: rest,
                executable: None,
            }),
            4 if rest.is_empty() => Self::bare(code),
            4 => Some(Self {
                kind: Kind::Executable,
                bitcode: rest,
                executable: Some(code),
            }),
            _ => None,
        }
    }
}

/// Whether this is an ELF file of machine code alone.
pub fn lacks_bitcode(bytes: &[u8]) -> bool {
    File::parse(bytes).is_ok_and(|it| !it.has(BITCODE_SECTION))
}

/// A linked executable as an object again, if it is one. Its calls of TI's firmware become imports,
/// and it offers every function and variable that it names.
pub fn unlink<'a>(name: &str, bytes: &'a [u8]) -> Result<Option<Object<'a>>, Error> {
    let file = File::parse(bytes)?;
    if (file.header.e_type, file.header.e_machine) != (ET_EXEC, EM_TI_C6000) {
        return Ok(None);
    }
    let (spans, mut sections): (Vec<_>, Vec<_>) = file.memory()?.into_iter().unzip();
    let locate = |address: u64| {
        let section = spans.iter().position(|it| it.contains(&address));
        let section = section.or_else(|| spans.iter().position(|it| it.end == address))?;
        Some((section, Size((address - spans[section].start) as u32)))
    };
    let table = file.symbols()?;
    let define = |&(name, symbol): &(&'a str, Sym)| {
        let definition = match symbol.st_shndx as u32 {
            SHN_UNDEF => Definition::Elsewhere,
            SHN_ABS => Definition::Absolute(Address(symbol.st_value as u32)),
            _ => locate(symbol.st_value)
                .map(|(section, offset)| Definition::In { section, offset })?,
        };
        Some(Symbol {
            name: if name == STATIC_BASE {
                c6000::DATA_POINTER
            } else {
                name
            },
            binding: Binding::Weak,
            definition,
            is_function: symbol.is_function(),
        })
    };
    let mut symbols = Vec::from_iter(table.iter().filter_map(define));
    for relocation in &file.relocations()? {
        let target = table.get(relocation.r_sym);
        let target = target.ok_or_else(|| damaged("a relocation has no symbol"))?;
        let symbol = match callee_of_trampoline(target.0) {
            Some(name) => import(name, is_in_kernel(&table, relocation.r_offset)),
            None => define(target).map(|it| Symbol {
                binding: Binding::Local,
                ..it
            }),
        };
        // What is left out serves only the old code of the kernels, which never runs.
        if let Some((symbol, (section, offset))) = symbol.zip(locate(relocation.r_offset)) {
            sections[section].relocations.push(Relocation {
                offset,
                kind: relocation.r_type,
                symbol: symbols.len(),
                addend: relocation.r_addend,
            });
            symbols.push(symbol);
        }
    }
    Ok(Some(Object {
        name: name.into(),
        machine: EM_TI_C6000,
        sections: sections.into_iter().map(Some).collect(),
        symbols,
    }))
}

fn callee_of_trampoline(symbol: &str) -> Option<&str> {
    Some(symbol.strip_prefix("$Tramp$")?.split_once("$$")?.1)
}

/// C never calls OpenCL's built-ins. What a kernel seems to call is optional but still bound, as a
/// C function with no name may follow the kernel's code.
fn import(name: &str, is_optional: bool) -> Option<Symbol<'_>> {
    let is_built_in = name.starts_with("_Z") || name == "barrier" || name.ends_with("mem_fence");
    (!is_built_in).then_some(Symbol {
        name,
        binding: if is_optional {
            Binding::Weak
        } else {
            Binding::Global
        },
        definition: Definition::Elsewhere,
        is_function: true,
    })
}

/// Functions have no sizes, and only kernels are global.
fn is_in_kernel(symbols: &[(&str, Sym)], address: u64) -> bool {
    let before = symbols.iter().map(|it| it.1);
    let before = before.filter(|it| it.is_function() && it.st_value <= address);
    (before.max_by_key(|it| it.st_value)).is_some_and(|it| it.st_bind() != STB_LOCAL)
}

/// Goblin's own parser refuses TI's dynamic segment, which has no address.
struct File<'a> {
    bytes: &'a [u8],
    header: Header,
    sections: Vec<SectionHeader>,
    names: Strtab<'a>,
}

impl<'a> File<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let header = Elf::parse_header(bytes).map_err(damaged)?;
        let form = Ctx::new(header.container().map_err(damaged)?, Endian::Little);
        let sections =
            SectionHeader::parse(bytes, header.e_shoff as usize, header.e_shnum.into(), form);
        let sections = sections.map_err(damaged)?;
        let names = strings(bytes, sections.get(usize::from(header.e_shstrndx)))?;
        Ok(Self {
            bytes,
            header,
            sections,
            names,
        })
    }

    fn section(&self, name: &str) -> Option<&SectionHeader> {
        (self.sections.iter()).find(|it| self.names.get_at(it.sh_name) == Some(name))
    }

    fn has(&self, name: &str) -> bool {
        self.section(name).is_some()
    }

    /// Whole segments, since code counts on the distances between its near data.
    fn memory(&self) -> Result<Vec<(Range<u64>, Section<'a>)>, Error> {
        let (start, count) = (self.header.e_phoff as usize, self.header.e_phnum.into());
        let segments = ProgramHeader::parse(self.bytes, start, count, FORM).map_err(damaged)?;
        let per_core = self.section(CORE_DATA_SECTION).filter(|it| it.sh_size != 0);
        let load = |segment: &ProgramHeader| {
            let contents = self.bytes.get(segment.file_range());
            let contents = contents.filter(|it| it.len() as u64 <= segment.p_memsz);
            let contents = contents.ok_or_else(|| damaged("a segment is cut short"))?;
            let (name, contents, size) = match per_core {
                // The kernels' `local` variables follow it.
                Some(it) if it.sh_addr == segment.p_vaddr => {
                    (CORE_DATA_SECTION, &[][..], it.sh_size)
                }
                _ if segment.is_executable() => (".text", contents, segment.p_memsz),
                _ => (".data", contents, segment.p_memsz),
            };
            let span = segment.p_vaddr..segment.p_vaddr + size;
            let (size, alignment) = extent(size, segment.p_align)?;
            let section = Section {
                name,
                is_code: segment.is_executable(),
                contents,
                size,
                alignment,
                relocations: Vec::new(),
            };
            Ok((span, section))
        };
        (segments.iter().filter(|it| it.p_type == PT_LOAD))
            .map(load)
            .collect()
    }

    fn symbols(&self) -> Result<Vec<(&'a str, Sym)>, Error> {
        let table = self.section(".dynsym");
        let table = table.ok_or_else(|| damaged("it has no dynamic symbols"))?;
        let names = strings(self.bytes, self.sections.get(table.sh_link as usize))?;
        let count = table.sh_size as usize / Sym::size(FORM.container);
        let symbols = Symtab::parse(self.bytes, table.sh_offset as usize, count, FORM);
        let named = |it: Sym| (names.get_at(it.st_name).unwrap_or_default(), it);
        Ok(symbols.map_err(damaged)?.iter().map(named).collect())
    }

    fn relocations(&self) -> Result<RelocSection<'a>, Error> {
        let Some(table) = self.section(".rela.dyn") else {
            return Ok(RelocSection::default());
        };
        let (start, size) = (table.sh_offset as usize, table.sh_size as usize);
        RelocSection::parse(self.bytes, start, size, true, FORM).map_err(damaged)
    }
}

fn strings<'a>(bytes: &'a [u8], table: Option<&SectionHeader>) -> Result<Strtab<'a>, Error> {
    let table = table.ok_or_else(|| damaged("a table of names is missing"))?;
    Strtab::parse(bytes, table.sh_offset as usize, table.sh_size as usize, 0).map_err(damaged)
}
