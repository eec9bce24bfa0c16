use std::ffi::CStr;
use std::{mem, ptr};

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use llvm_sys::target::LLVMGetModuleDataLayout;

use crate::context::{context, take_diagnostics};
use crate::ffi::*;
use crate::{Layout, Metadata, Type, Value};

pub struct Module(LLVMModuleRef);

impl ToC<LLVMModuleRef> for &Module {
    fn to_c(self) -> LLVMModuleRef {
        self.0
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        ffi!(LLVMDisposeModule(self.0));
    }
}

fn borrow(bytes: &[u8]) -> LLVMMemoryBufferRef {
    let start = bytes.as_ptr().cast::<std::ffi::c_char>();
    ffi!(LLVMCreateMemoryBufferWithMemoryRange(
        start,
        bytes.len(),
        c"program",
        false
    ))
}

impl Module {
    bind! {
        pub fn layout(&self) -> Layout = LLVMGetModuleDataLayout(self);
        pub fn set_layout(&self, layout: &str) = LLVMSetDataLayout(self, &*c_string(layout));
        pub fn set_triple(&self, triple: &str) = LLVMSetTarget(self, &*c_string(triple));
        pub fn function(&self, name: &str) -> Option<Value>
            = LLVMGetNamedFunctionWithLength(self, name, name.len());
        pub fn alias(&self, name: &str) -> Option<Value>
            = LLVMGetNamedGlobalAlias(self, name, name.len());
        pub fn add_function(&self, name: &str, ty: Type) -> Value
            = LLVMAddFunction(self, &*c_string(name), ty);
        pub fn add_variable(&self, ty: Type, space: u32) -> Value
            = LLVMAddGlobalInAddressSpace(self, ty, c"", space);
        pub fn add_metadata(&self, name: &CStr, node: Metadata)
            = LLVMAddNamedMetadataOperand(self, name, node.as_value());
    }

    pub fn parse(bitcode: &[u8]) -> Result<Self, String> {
        let (buffer, mut module) = (borrow(bitcode), ptr::null_mut());
        ffi!(LLVMParseBitcodeInContext2(context(), buffer, &mut module));
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        take_diagnostics().map(|_| Self(module))
    }

    /// Reads no function's body until it is linked.
    pub fn parse_lazily(bitcode: &'static [u8]) -> Result<Self, String> {
        let mut module = ptr::null_mut();
        ffi!(LLVMGetBitcodeModuleInContext2(
            context(),
            borrow(bitcode),
            &mut module
        ));
        take_diagnostics().map(|_| Self(module))
    }

    /// Reads bitcode or text.
    pub fn parse_any(bytes: &[u8]) -> Result<Self, String> {
        // The parser of text looks for a NUL after the end.
        let ended = [
            bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes),
            &[0],
        ]
        .concat();
        let (buffer, mut module) = (borrow(&ended[..ended.len() - 1]), ptr::null_mut());
        let parsed =
            checked(|why| ffi!(LLVMParseIRInContext2(context(), buffer, &mut module, why)));
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        parsed.map(|()| Self(module))
    }

    pub fn link(&self, other: Self) -> Result<(), String> {
        ffi!(LLVMLinkModules2(self, &other));
        // The linker has destroyed it.
        mem::forget(other);
        take_diagnostics().map(drop)
    }

    /// The function of that name, which is added if there is none.
    pub fn declare(&self, name: &str, ty: Type) -> Value {
        (self.function(name)).unwrap_or_else(|| self.add_function(name, ty))
    }

    pub fn intrinsic(&self, name: &str, types: &[Type]) -> Value {
        let id = ffi!(LLVMLookupIntrinsicID(name, name.len()));
        Value::from_c(ffi!(LLVMGetIntrinsicDeclaration(
            self,
            id,
            types,
            types.len()
        )))
    }

    pub fn verify(&self) -> Result<(), String> {
        let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        checked(|message| ffi!(LLVMVerifyModule(self, action, message)))
    }

    pub fn bitcode(&self) -> Vec<u8> {
        owned_bytes(ffi!(LLVMWriteBitcodeToMemoryBuffer(self)))
    }

    pub fn text(&self) -> String {
        owned_text(ffi!(LLVMPrintModuleToString(self)))
    }

    pub fn duplicate(&self) -> Self {
        Self(ffi!(LLVMCloneModule(self)))
    }

    pub fn triple(&self) -> String {
        borrowed_text(ffi!(LLVMGetTarget(self)))
    }

    pub fn layout_text(&self) -> String {
        borrowed_text(ffi!(LLVMGetDataLayoutStr(self)))
    }

    pub fn functions(&self) -> Vec<Value> {
        let next = |it| FromC::from_c(ffi!(LLVMGetNextFunction(it)));
        list::<Value>(FromC::from_c(ffi!(LLVMGetFirstFunction(self))), next)
    }

    pub fn variables(&self) -> Vec<Value> {
        let next = |it| FromC::from_c(ffi!(LLVMGetNextGlobal(it)));
        list::<Value>(FromC::from_c(ffi!(LLVMGetFirstGlobal(self))), next)
    }

    pub fn aliases(&self) -> Vec<Value> {
        let next = |it| FromC::from_c(ffi!(LLVMGetNextGlobalAlias(it)));
        list::<Value>(FromC::from_c(ffi!(LLVMGetFirstGlobalAlias(self))), next)
    }

    /// The functions that have no body.
    pub fn declarations(&self) -> impl Iterator<Item = Value> {
        (self.functions().into_iter()).filter(|it| it.is_declaration())
    }

    /// Functions and variables.
    pub fn symbols(&self) -> impl Iterator<Item = Value> {
        self.functions().into_iter().chain(self.variables())
    }

    pub fn symbol(&self, name: &str) -> Option<Value> {
        let variable = ffi!(LLVMGetNamedGlobalWithLength(self, name, name.len()));
        self.function(name).or(FromC::from_c(variable))
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.functions().into_iter().flat_map(Value::instructions)
    }

    pub fn metadata(&self, name: &CStr) -> Vec<Metadata> {
        let count = ffi!(LLVMGetNamedMetadataNumOperands(self, name));
        let nodes = array(count, |all| {
            ffi!(LLVMGetNamedMetadataOperands(self, name, all))
        });
        nodes.into_iter().map(Metadata::of).collect()
    }
}
