use std::ptr;

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use crate::context::context;
use crate::ffi::{FromC, array, counted_text};
use crate::{Module, Value};

handle!(Metadata(LLVMMetadataRef));

fn kind(name: &str) -> u32 {
    ffi!(LLVMGetMDKindIDInContext(context(), name, name.len()))
}

impl Metadata {
    bind! {
        pub fn text(text: &str) -> Self = LLVMMDStringInContext2(context(), text, text.len());
        pub fn node(items: &[Self]) -> Self = LLVMMDNodeInContext2(context(), items, items.len());
        pub fn of(value: Value) -> Self = LLVMValueAsMetadata(value);
        pub(crate) fn as_value(self) -> Value = LLVMMetadataAsValue(context(), self);
    }

    /// A node whose first item is itself, as a loop's is.
    pub fn cyclic(items: &[Self]) -> Self {
        let itself = Self::from_c(ffi!(LLVMTemporaryMDNode(
            context(),
            ptr::null_mut(),
            0usize
        )));
        let node = Self::node(&[&[itself], items].concat());
        ffi!(LLVMMetadataReplaceAllUsesWith(itself, node));
        node
    }

    /// An empty node that equals no other. The C API makes one only by parsing it.
    pub fn distinct() -> Self {
        let module = Module::parse_any(b"!nodes = !{!0}\n!0 = distinct !{}");
        module.expect("the text is sound").metadata(c"nodes")[0]
    }

    /// Its items: constants as themselves, and nested metadata as [`Metadata::of`] takes it.
    pub fn items(self) -> Vec<Value> {
        let node = self.as_value();
        if !bool::from_c(ffi!(LLVMIsAMDNode(node))) {
            return Vec::new();
        }
        let count = ffi!(LLVMGetMDNodeNumOperands(node));
        let items: Vec<Option<Value>> = array(count, |all| ffi!(LLVMGetMDNodeOperands(node, all)));
        items.into_iter().flatten().collect()
    }
}

impl Value {
    bind! {
        pub fn set_metadata(self, name: &str, node: Metadata)
            = LLVMSetMetadata(self, kind(name), node.as_value());
    }

    /// What [`Self::set_metadata`] gave an instruction.
    pub fn attached(self, name: &str) -> Option<Metadata> {
        Option::from_c(ffi!(LLVMGetMetadata(self, kind(name)))).map(Metadata::of)
    }

    /// Lets another function hold this one's instructions, with their source lines.
    pub fn move_debug_info_to(self, other: Self) {
        let subprogram = ffi!(LLVMGetSubprogram(self));
        ffi!(LLVMSetSubprogram(other, subprogram));
        ffi!(LLVMSetSubprogram(self, ptr::null_mut()));
    }

    /// The text of a metadata string, and otherwise nothing.
    pub fn metadata_text(self) -> String {
        counted_text(|length: &mut u32| ffi!(LLVMGetMDString(self, length)))
    }

    pub fn function_metadata(self, name: &str) -> Option<Metadata> {
        let mut count = 0usize;
        let all = ffi!(LLVMGlobalCopyAllMetadata(self, &mut count));
        let named =
            |&index: &usize| ffi!(LLVMValueMetadataEntriesGetKind(all, index)) == kind(name);
        let node = |index| Metadata::from_c(ffi!(LLVMValueMetadataEntriesGetMetadata(all, index)));
        let found = (0..count).find(named).map(node);
        ffi!(LLVMDisposeValueMetadataEntries(all));
        found
    }
}
