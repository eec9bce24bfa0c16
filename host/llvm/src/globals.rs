//! Functions and global variables.

use llvm_sys::LLVMVisibility;
use llvm_sys::core::*;
use llvm_sys::target::LLVMPreferredAlignmentOfGlobal;

use crate::context::context;
use crate::ffi::{array, borrowed_text};
use crate::{Block, Layout, Linkage, Type, Value};

impl Value {
    bind! {
        pub fn is_declaration(self) -> bool = LLVMIsDeclaration(self);
        pub fn linkage(self) -> Linkage = LLVMGetLinkage(self);
        pub fn set_linkage(self, linkage: Linkage) = LLVMSetLinkage(self, linkage);
        pub fn reset_visibility(self)
            = LLVMSetVisibility(self, LLVMVisibility::LLVMDefaultVisibility);
        /// The type of a variable's contents, or a function's signature.
        pub fn value_type(self) -> Type = LLVMGlobalGetValueType(self);
        pub fn initializer(self) -> Option<Self> = LLVMGetInitializer(self);
        pub fn set_initializer(self, value: Self) = LLVMSetInitializer(self, value);
        pub fn is_read_only(self) -> bool = LLVMIsGlobalConstant(self);
        pub fn set_read_only(self, read_only: bool) = LLVMSetGlobalConstant(self, read_only);
        pub fn is_per_thread(self) -> bool = LLVMIsThreadLocal(self);
        pub fn aliasee(self) -> Self = LLVMAliasGetAliasee(self);
        pub fn delete_variable(self) = LLVMDeleteGlobal(self);

        pub fn convention(self) -> u32 = LLVMGetFunctionCallConv(self);
        pub fn set_convention(self, convention: u32) = LLVMSetFunctionCallConv(self, convention);
        pub fn entry_block(self) -> Block = LLVMGetEntryBasicBlock(self);
        pub fn append_block(self) -> Block = LLVMAppendBasicBlockInContext(context(), self, c"");
        pub fn parameter(self, index: u32) -> Self = LLVMGetParam(self, index);
        pub fn delete_function(self) = LLVMDeleteFunction(self);
    }

    pub fn is_intrinsic(self) -> bool {
        ffi!(LLVMGetIntrinsicID(self)) != 0
    }

    /// Where none is stated, the optimiser counts on more than the type's own.
    pub fn variable_alignment(self, layout: Layout) -> u32 {
        match self.alignment() {
            0 => ffi!(LLVMPreferredAlignmentOfGlobal(layout, self)),
            stated => stated,
        }
    }

    pub fn parameters(self) -> Vec<Self> {
        let count = ffi!(LLVMCountParams(self));
        array(count, |all| ffi!(LLVMGetParams(self, all)))
    }

    pub fn blocks(self) -> Vec<Block> {
        let count = ffi!(LLVMCountBasicBlocks(self));
        array(count, |all| ffi!(LLVMGetBasicBlocks(self, all)))
    }

    pub fn instructions(self) -> impl Iterator<Item = Self> {
        self.blocks().into_iter().flat_map(Block::instructions)
    }

    /// The calls of this function.
    pub fn calls(self) -> Vec<Self> {
        let mut users = self.users();
        users.retain(|it| it.callee() == Some(self));
        users
    }

    /// The section that the source asks for.
    pub fn section(self) -> Option<String> {
        let name = ffi!(LLVMGetSection(self));
        (!name.is_null()).then(|| borrowed_text(name))
    }
}
