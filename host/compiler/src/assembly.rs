//! Assembly as an object for the linker.

use sidecore_abi::Size;
use sidecore_c66x_isa::{Reference, Relocatable};
use sidecore_image::object::{Binding, Definition, Object, Relocation, Section, Symbol};
use sidecore_image::{EM_TI_C6000, c6000};

pub fn object<'a>(name: String, code: &'a Relocatable, contents: &'a [u8]) -> Object<'a> {
    let labels = &code.program.labels;
    let symbol = |name: &'a String| {
        let label = labels.get(name).map(|address| Size(address.0));
        let is_local = label.is_some() && !code.globals.contains(name);
        Symbol {
            name,
            binding: if is_local {
                Binding::Local
            } else {
                Binding::Global
            },
            definition: label.map_or(Definition::Elsewhere, |offset| Definition::In {
                section: 0,
                offset,
            }),
            is_function: label.is_some() && !is_local,
        }
    };
    let mut symbols: Vec<_> = labels.keys().map(symbol).collect();
    let mut relocation = |reference: &'a Reference| {
        let known = symbols.iter().position(|it| it.name == reference.symbol);
        symbols.extend(known.is_none().then(|| symbol(&reference.symbol)));
        Relocation {
            offset: Size(reference.address.0),
            kind: reference.kind as u32,
            symbol: known.unwrap_or(symbols.len() - 1),
            addend: Some(reference.addend.into()),
        }
    };
    let section = Section {
        name: &code.section,
        is_code: true,
        contents,
        size: Size::of_val(contents).round_up(c6000::FETCH_PACKET),
        alignment: Size(code.alignment),
        relocations: code.references.iter().map(&mut relocation).collect(),
    };
    Object {
        name,
        machine: EM_TI_C6000,
        sections: vec![Some(section)],
        symbols,
    }
}
