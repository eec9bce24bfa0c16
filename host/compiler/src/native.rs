//! C66x machine code from other compilers.
//!
//! Each object travels in the portable module as a variable, so that it is linked, stored and
//! rebuilt along with the rest. It joins the generated code at the very end.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use sidecore_c66x_isa::assemble_relocatable;
use sidecore_image::link::{Seam, embed, members};
use sidecore_image::object::{Binding, Object};
use sidecore_image::{Target, c6000, ti};
use sidecore_llvm::{Builder, Linkage, Module, Type, Value};

use crate::error::{Error, Result};
use crate::signature::Subject;
use crate::{assembly, libc, portable};

/// Marks the symbols that such code defines or uses.
pub const PREFIX: &str = "native.";
/// A hash and a file's name follow.
const CARRIER: &str = "native.file.";
const TABLE: &str = "native.imports";
const SUPPORT: &str = include_str!("../helpers/foreign.s");
const SET_DATA_POINTER: &str = "__sidecore_set_data_pointer";

/// Makes a module carry an object, or one of TI's executables.
pub fn attach(module: &Module, name: &str, file: &[u8]) -> Result<()> {
    parse(name, file)?;
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(file);
    let name = format!("{CARRIER}{hash:x}.{name}");
    define(module, &name, Value::of_bytes(file)).set_linkage(Linkage::LLVMWeakODRLinkage);
    portable::record_c(module);
    Ok(())
}

fn define(module: &Module, name: &str, contents: Value) -> Value {
    let variable = module.add_variable(contents.ty(), 0);
    variable.set_name(name);
    variable.set_initializer(contents);
    variable.set_read_only(true);
    variable
}

fn parse<'a>(name: &str, file: &'a [u8]) -> Result<Object<'a>> {
    let executable = ti::unlink(name, file).map_err(Error::binary)?;
    executable.map_or_else(|| members::parse(name, file).map_err(Error::binary), Ok)
}

struct File {
    name: String,
    bytes: Vec<u8>,
}

fn carriers(module: &Module) -> Vec<(Value, File)> {
    let carrier = |variable: Value| {
        let name = variable
            .name()
            .strip_prefix(CARRIER)?
            .split_once('.')?
            .1
            .into();
        let bytes = variable.initializer()?.bytes()?;
        Some((variable, File { name, bytes }))
    };
    module.variables().into_iter().filter_map(carrier).collect()
}

fn objects<'a>(files: impl IntoIterator<Item = &'a File>) -> Result<Vec<Object<'a>>> {
    files
        .into_iter()
        .map(|it| parse(&it.name, &it.bytes))
        .collect()
}

fn undefined(module: &Module) -> impl Iterator<Item = Value> {
    (module.symbols()).filter(|it| it.is_declaration() && it.is_used())
}

/// Removes the objects that a whole program does not use.
pub fn prune(module: &Module) -> Result<()> {
    let carriers = carriers(module);
    if carriers.is_empty() {
        return Ok(());
    }
    let objects = objects(carriers.iter().map(|it| &it.1))?;
    let wanted = Vec::from_iter(undefined(module).map(Value::name));
    let is_defined = |name: &str| module.symbol(name).is_some_and(|it| !it.is_declaration());
    let needed = members::needed(
        &objects,
        wanted.iter().map(|it| &**it).collect(),
        is_defined,
    );
    let unused = carriers
        .iter()
        .enumerate()
        .filter(|it| !needed.contains(&it.0));
    unused.for_each(|(_, (variable, _))| variable.delete_variable());
    Ok(())
}

/// The objects that a module carried.
#[derive(Default)]
pub struct Natives {
    /// Only the C66x has any.
    files: Vec<File>,
    /// In the order of the table.
    imports: Vec<String>,
    /// What other targets have to do without, and the file that has it.
    withheld: Vec<(String, String)>,
}

impl Natives {
    /// Leaves the module with a reference to all that the objects use.
    pub fn take(module: &Module, target: Target) -> Result<Self> {
        let (variables, files): (Vec<_>, Vec<_>) = carriers(module).into_iter().unzip();
        variables.into_iter().for_each(Value::delete_variable);
        let (objects, mut natives) = (objects(&files)?, Self::default());
        if objects.is_empty() {
            return Ok(natives);
        }
        let home = |name: &str| {
            objects
                .iter()
                .find(|it| it.exports().any(|it| it.name == name))
        };
        for symbol in undefined(module) {
            let name = symbol.name();
            match home(&name) {
                Some(_) if target == Target::C66x => symbol.set_name(&format!("{PREFIX}{name}")),
                Some(object) => natives.withheld.push((name, object.name.clone())),
                None => {}
            }
        }
        if target == Target::C66x {
            let support = assemble_relocatable(SUPPORT)
                .map_err(Error::compiler)?
                .globals;
            let mut imports = BTreeMap::new();
            for import in objects.iter().flat_map(Object::used_imports) {
                *imports.entry(import.name).or_default() |= import.binding != Binding::Weak;
            }
            let is_supported = |name: &str| support.contains(name) || name == c6000::DATA_POINTER;
            imports
                .retain(|name, _| !name.is_empty() && !is_supported(name) && home(name).is_none());
            let entries = imports
                .iter()
                .map(|(name, is_required)| declare(module, name, *is_required));
            define(
                module,
                TABLE,
                Value::packed_struct(&Vec::from_iter(entries)),
            )
            .set_alignment(4);
            natives.imports = imports.into_keys().map(Into::into).collect();
            natives.files = files;
        }
        Ok(natives)
    }

    /// Adds to a complaint of undefined names.
    pub fn explain(&self, mut error: Error) -> Error {
        let is_missing = |it: &&(String, String)| error.message.contains(&format!("`{}`", it.0));
        let missing = Vec::from_iter(self.withheld.iter().filter(is_missing));
        for (name, file) in &missing {
            error.message += &format!("\nnote: {file} has `{name}` only as C66x machine code");
        }
        if !missing.is_empty() {
            error.message += "\nnote: for this device, name C sources that define them, or their \
                objects from Sidecore's cl6x, among the build options or on clocl's command line";
        }
        error
    }

    /// Makes each entry point prepare for the objects' code.
    pub fn enter(&self, module: &Module, kernels: &[Subject]) {
        if !self.files.is_empty() {
            let name = format!("{PREFIX}{SET_DATA_POINTER}");
            let set = module.add_function(&name, Type::function(Type::void(), &[]));
            for kernel in kernels {
                Builder::at_start(kernel.function).call(set, &[]);
            }
        }
    }

    pub fn join(&self, generated: Vec<u8>) -> Result<Vec<u8>> {
        if self.files.is_empty() {
            return Ok(generated);
        }
        let support = assemble_relocatable(SUPPORT).map_err(Error::compiler)?;
        let (bytes, mut objects) = (support.program.bytes(), objects(&self.files)?);
        let mut support = assembly::object("clocl".into(), &support, &bytes);
        // TI's own library may be among the objects.
        for symbol in support.symbols.iter_mut().filter(|it| it.is_function) {
            symbol.binding = Binding::Weak;
        }
        objects.push(support);
        let seam = Seam {
            prefix: PREFIX,
            table: TABLE,
            imports: &self.imports,
        };
        embed(&generated, objects, &seam).map_err(Error::program)
    }
}

fn declare(module: &Module, name: &str, is_required: bool) -> Value {
    let name = libc::name_for_c(name);
    module.symbol(name).unwrap_or_else(|| {
        let function = module.add_function(name, Type::function(Type::void(), &[]));
        if !is_required {
            function.set_linkage(Linkage::LLVMExternalWeakLinkage);
        }
        function
    })
}
