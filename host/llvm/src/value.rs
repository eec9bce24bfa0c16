//! What any value can do. Constants, globals and instructions each have a file for the rest.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::ffi::{counted_text, list, owned_text};
use crate::{Block, Type};

handle!(
    /// A constant, a global, a function, a parameter or an instruction.
    Value(LLVMValueRef)
);
handle!(Use(LLVMUseRef));

impl Value {
    bind! {
        pub fn ty(self) -> Type = LLVMTypeOf(self);
        pub fn set_name(self, name: &str) = LLVMSetValueName2(self, name, name.len());
        pub fn replace_with(self, other: Self) = LLVMReplaceAllUsesWith(self, other);
        pub fn operand(self, index: u32) -> Self = LLVMGetOperand(self, index);
        pub fn set_operand(self, index: u32, value: Self) = LLVMSetOperand(self, index, value);
        pub fn alignment(self) -> u32 = LLVMGetAlignment(self);
        pub fn set_alignment(self, bytes: u32) = LLVMSetAlignment(self, bytes);

        pub fn is_instruction(self) -> bool = LLVMIsAInstruction(self);
        pub fn is_constant(self) -> bool = LLVMIsAConstant(self);
        pub fn is_expression(self) -> bool = LLVMIsAConstantExpr(self);
        pub fn is_function(self) -> bool = LLVMIsAFunction(self);
        pub fn is_variable(self) -> bool = LLVMIsAGlobalVariable(self);
        pub fn is_block(self) -> bool = LLVMValueIsBasicBlock(self);
        pub fn is_cast(self) -> bool = LLVMIsACastInst(self);
        pub fn is_used(self) -> bool = LLVMGetFirstUse(self);
        pub fn as_block(self) -> Block = LLVMValueAsBasicBlock(self);
        fn first_use(self) -> Option<Use> = LLVMGetFirstUse(self);
        pub fn is_symbol(self) -> bool = LLVMIsAGlobalValue(self);
        pub fn is_parameter(self) -> bool = LLVMIsAArgument(self);
        pub fn is_assembly(self) -> bool = LLVMIsAInlineAsm(self);
    }

    pub fn name(self) -> String {
        counted_text(|length: &mut usize| ffi!(LLVMGetValueName2(self, length)))
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..ffi!(LLVMGetNumOperands(self)) as u32).map(move |index| self.operand(index))
    }

    pub fn users(self) -> Vec<Self> {
        let uses = list(self.first_use(), Use::next);
        uses.into_iter().map(Use::user).collect()
    }

    pub fn spelling(self) -> String {
        owned_text(ffi!(LLVMPrintValueToString(self)))
    }
}

impl Use {
    bind! {
        fn next(self) -> Option<Self> = LLVMGetNextUse(self);
        fn user(self) -> Value = LLVMGetUser(self);
    }
}
