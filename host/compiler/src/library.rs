//! Bitcode that is part of `clocl`, of which a module gets only what it refers to.

use sidecore_llvm::{Linkage, Module, Value};

use crate::error::{Error, Result};

pub struct Library<'a> {
    contents: Module,
    user: &'a Module,
    /// What it offers. These may be renamed before it is linked.
    pub exports: Vec<Value>,
}

impl<'a> Library<'a> {
    pub fn open(bitcode: &'static [u8], user: &'a Module) -> Result<Self> {
        let contents = Module::parse_lazily(bitcode).map_err(Error::compiler)?;
        contents.set_triple(&user.triple());
        contents.set_layout(&user.layout_text());
        let exports = exports(&contents);
        for symbol in &exports {
            // The linker takes these only if something refers to them.
            symbol.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
        }
        Ok(Self {
            contents,
            user,
            exports,
        })
    }

    pub fn link(self) -> Result<()> {
        self.user.link(self.contents).map_err(Error::compiler)
    }
}

/// The definitions that other modules can refer to, and not replace.
pub fn exports(module: &Module) -> Vec<Value> {
    let is_export =
        |it: &Value| !it.is_declaration() && it.linkage() == Linkage::LLVMExternalLinkage;
    module.symbols().filter(is_export).collect()
}
