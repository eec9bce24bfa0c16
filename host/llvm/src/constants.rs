//! Constants, and inline assembly.

use llvm_sys::core::*;

use crate::context::context;
use crate::ffi::{FromC, counted_bytes, counted_text};
use crate::{Opcode, Type, Value};

impl Value {
    bind! {
        pub fn vector(lanes: &[Self]) -> Self = LLVMConstVector(lanes, lanes.len());
        pub fn packed_struct(fields: &[Self]) -> Self
            = LLVMConstStructInContext(context(), fields, fields.len(), true);
        fn member(self, index: u32) -> Option<Self> = LLVMGetAggregateElement(self, index);
        pub fn expression_opcode(self) -> Opcode = LLVMGetConstOpcode(self);
        pub fn is_zero(self) -> bool = LLVMIsNull(self);
        /// Poison counts too.
        pub fn is_undefined(self) -> bool = LLVMIsUndef(self);
        fn is_integer(self) -> bool = LLVMIsAConstantInt(self);
        pub fn reinterpreted(self, ty: Type) -> Self = LLVMConstBitCast(self, ty);
    }

    pub fn word(value: u32) -> Self {
        Type::word().constant(value.into())
    }

    pub fn truth(value: bool) -> Self {
        Type::int(1).constant(value.into())
    }

    /// A constant vector of words, in which `None` stands for poison.
    pub fn words(lanes: impl IntoIterator<Item = Option<u32>>) -> Self {
        let lane = |it: Option<u32>| it.map_or(Type::word().poison(), Self::word);
        Self::vector(&Vec::from_iter(lanes.into_iter().map(lane)))
    }

    /// An array of bytes.
    pub fn of_bytes(bytes: &[u8]) -> Self {
        let start = bytes.as_ptr().cast::<std::ffi::c_char>();
        Self::from_c(ffi!(LLVMConstStringInContext2(
            context(),
            start,
            bytes.len(),
            true
        )))
    }

    /// The contents, if this is an array of bytes.
    pub fn bytes(self) -> Option<Vec<u8>> {
        let is_bytes = bool::from_c(ffi!(LLVMIsAConstantDataArray(self)))
            && bool::from_c(ffi!(LLVMIsConstantString(self)));
        is_bytes.then(|| counted_bytes(|length: &mut usize| ffi!(LLVMGetAsString(self, length))))
    }

    /// The parts of a structure, an array or a vector.
    pub fn members(self) -> impl Iterator<Item = Self> {
        (0..).map_while(move |index| self.member(index))
    }

    /// The value of a constant integer, sign-extended.
    pub fn integer(self) -> Option<i64> {
        (self.is_integer() && self.ty().bits() <= 64).then(|| ffi!(LLVMConstIntGetSExtValue(self)))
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
}
