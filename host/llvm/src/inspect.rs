//! What a code generator asks about instructions, constants and globals.

use std::slice;

use llvm_sys::core::*;
use llvm_sys::{LLVMAtomicRMWBinOp, LLVMRealPredicate};

use crate::ffi::{FromC, borrowed_text, counted_text, list, owned_text};
use crate::{Module, Type, Value};

impl Type {
    bind! {
        pub fn array_length(self) -> u64 = LLVMGetArrayLength2(self);
        pub fn field_count(self) -> u32 = LLVMCountStructElementTypes(self);
        pub fn result(self) -> Self = LLVMGetReturnType(self);
        pub fn is_variadic(self) -> bool = LLVMIsFunctionVarArg(self);
        pub fn parameter_count(self) -> u32 = LLVMCountParamTypes(self);
    }

    pub fn spelling(self) -> String {
        owned_text(ffi!(LLVMPrintTypeToString(self)))
    }
}

/// Constants and globals.
impl Value {
    bind! {
        /// Poison counts too.
        pub fn is_undefined(self) -> bool = LLVMIsUndef(self);
        pub fn is_symbol(self) -> bool = LLVMIsAGlobalValue(self);
        pub fn is_assembly(self) -> bool = LLVMIsAInlineAsm(self);
        pub fn is_per_thread(self) -> bool = LLVMIsThreadLocal(self);
        pub fn aliasee(self) -> Self = LLVMAliasGetAliasee(self);
        pub fn reinterpreted(self, ty: Type) -> Self = LLVMConstBitCast(self, ty);
    }

    pub fn spelling(self) -> String {
        owned_text(ffi!(LLVMPrintValueToString(self)))
    }

    /// The value of a constant integer of up to 128 bits.
    pub fn wide_integer(self) -> Option<i128> {
        let spelt = || self.spelling().split_once(' ')?.1.parse().ok();
        self.integer().map(i128::from).or_else(spelt)
    }

    /// The text of inline assembly.
    pub fn assembly(self) -> String {
        counted_text(|length: &mut usize| ffi!(LLVMGetInlineAsmAsmString(self, length)))
    }

    /// What inline assembly asks of its results and operands, with commas between.
    pub fn constraints(self) -> String {
        counted_text(|length: &mut usize| ffi!(LLVMGetInlineAsmConstraintString(self, length)))
    }

    /// Assembly with no instructions, across which no access to memory moves.
    pub fn memory_barrier(ty: Type) -> Self {
        let (clobbers, dialect) = (
            "~{memory}",
            llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
        );
        let length = clobbers.len();
        FromC::from_c(ffi!(LLVMGetInlineAsm(
            ty, "", 0usize, clobbers, length, true, false, dialect, false
        )))
    }

    /// The section that the source asks for.
    pub fn section(self) -> Option<String> {
        let name = ffi!(LLVMGetSection(self));
        (!name.is_null()).then(|| borrowed_text(name))
    }
}

/// Instructions.
impl Value {
    bind! {
        pub fn called(self) -> Self = LLVMGetCalledValue(self);
        pub fn is_tail_call(self) -> bool = LLVMIsTailCall(self);
        pub fn float_test(self) -> LLVMRealPredicate = LLVMGetFCmpPredicate(self);
        pub fn atomic_update(self) -> LLVMAtomicRMWBinOp = LLVMGetAtomicRMWBinOp(self);
        pub fn never_wraps_signed(self) -> bool = LLVMGetNSW(self);
        pub fn never_wraps_unsigned(self) -> bool = LLVMGetNUW(self);
    }

    /// The lanes that a shuffle takes, counting through both of its operands.
    pub fn shuffled_lanes(self) -> impl Iterator<Item = Option<usize>> {
        let lanes = 0..ffi!(LLVMGetNumMaskElements(self));
        lanes.map(move |lane| ffi!(LLVMGetMaskValue(self, lane)).try_into().ok())
    }

    /// The way to the member that `extractvalue` or `insertvalue` names.
    pub fn member_path(self) -> Vec<u32> {
        let (start, count) = (ffi!(LLVMGetIndices(self)), ffi!(LLVMGetNumIndices(self)));
        // SAFETY: the instruction holds that many indices.
        unsafe { slice::from_raw_parts(start, count as usize) }.to_vec()
    }

    /// The file and line, if the module has them.
    pub fn source_line(self) -> Option<(String, u32)> {
        let line = ffi!(LLVMGetDebugLocLine(self));
        let file = || counted_text(|length: &mut u32| ffi!(LLVMGetDebugLocFilename(self, length)));
        (line != 0).then(|| (file(), line))
    }
}

impl Module {
    pub fn aliases(&self) -> Vec<Value> {
        let next = |it| FromC::from_c(ffi!(LLVMGetNextGlobalAlias(it)));
        list::<Value>(FromC::from_c(ffi!(LLVMGetFirstGlobalAlias(self))), next)
    }
}
