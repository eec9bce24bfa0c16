//! The files that are linked with a program: C, objects and archives.

use std::fs;
use std::path::{Path, PathBuf};

use sidecore_build::Dependency;
use sidecore_build::options::BuildOptions;
use sidecore_image::link::members;
use sidecore_image::ti;
use sidecore_llvm::{Linkage, Module};

use crate::error::{Error, Result};
use crate::frontend::{self, Notes, Source};
use crate::{library, native, portable};

const COFF_MAGIC: &[u8] = b"\xc2\x00";

/// All the files as one portable module.
pub fn read(files: &[PathBuf], options: &BuildOptions, notes: &mut Notes) -> Result<Module> {
    let module = portable::empty();
    for file in files {
        let name = file.display().to_string();
        let bytes = fs::read(file);
        let bytes =
            bytes.map_err(|cause| Error::program(format!("cannot read {name}: {cause}")))?;
        notes.depend_on(Some(vec![Dependency::as_read(file, &bytes)]));
        if is_c(file) {
            let source = Source {
                name: file,
                text: &bytes,
                headers: &[],
            };
            let compiled =
                portable::from_c(&frontend::compile_c(&source, options, notes)?, options)?;
            module.link(compiled).map_err(Error::program)?;
        } else if members::is_archive(&bytes) {
            for (name, bytes) in members::unpack(&name, &bytes).map_err(Error::program)? {
                add_object(&module, &name, bytes, weaken)?;
            }
        } else {
            add_object(&module, &name, &bytes, |_| {})?;
        }
    }
    Ok(module)
}

pub fn is_c(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "c")
}

fn add_object(module: &Module, name: &str, bytes: &[u8], prepare: fn(&Module)) -> Result<()> {
    if bytes.starts_with(COFF_MAGIC) {
        let cause = format!("{name} is in the COFF format; compile it with --abi=eabi");
        return Err(Error::program(cause));
    }
    if ti::lacks_bitcode(bytes) {
        return native::attach(module, name, bytes).map_err(Error::program);
    }
    let in_file = |cause| Error::program(format!("{name}: {cause}"));
    let object = portable::from_binary(bytes).map_err(|it| in_file(it.message))?;
    prepare(&object);
    module.link(object).map_err(in_file)
}

/// Lets any other definition take the place of this module's.
pub fn weaken(module: &Module) {
    for symbol in library::exports(module) {
        symbol.set_linkage(Linkage::LLVMWeakAnyLinkage);
    }
}
