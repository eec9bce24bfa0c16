use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;

use crate::context::context;
use crate::ffi::owned_text;
use crate::{TypeKind, Value};

handle!(Type(LLVMTypeRef));
handle!(
    /// The sizes and alignments of types in a module.
    Layout(LLVMTargetDataRef)
);

impl Type {
    bind! {
        pub fn void() -> Self = LLVMVoidTypeInContext(context());
        pub fn int(bits: u32) -> Self = LLVMIntTypeInContext(context(), bits);
        pub fn double() -> Self = LLVMDoubleTypeInContext(context());
        pub fn pointer(space: u32) -> Self = LLVMPointerTypeInContext(context(), space);
        pub fn function(result: Self, parameters: &[Self]) -> Self
            = LLVMFunctionType(result, parameters, parameters.len(), false);
        pub fn times(self, lanes: u32) -> Self = LLVMVectorType(self, lanes);
        pub fn array(self, length: u64) -> Self = LLVMArrayType2(self, length);

        pub fn kind(self) -> TypeKind = LLVMGetTypeKind(self);
        pub fn bits(self) -> u32 = LLVMGetIntTypeWidth(self);
        pub fn address_space(self) -> u32 = LLVMGetPointerAddressSpace(self);
        pub fn element(self) -> Self = LLVMGetElementType(self);
        pub fn field(self, index: u32) -> Self = LLVMStructGetTypeAtIndex(self, index);
        pub fn array_length(self) -> u64 = LLVMGetArrayLength2(self);
        pub fn field_count(self) -> u32 = LLVMCountStructElementTypes(self);
        pub fn result(self) -> Self = LLVMGetReturnType(self);
        pub fn is_variadic(self) -> bool = LLVMIsFunctionVarArg(self);
        pub fn parameter_count(self) -> u32 = LLVMCountParamTypes(self);
        fn vector_length(self) -> u32 = LLVMGetVectorSize(self);

        pub fn zero(self) -> Value = LLVMConstNull(self);
        pub fn poison(self) -> Value = LLVMGetPoison(self);
        fn scalar_constant(self, value: u64) -> Value = LLVMConstInt(self, value, false);
    }

    pub fn word() -> Self {
        Self::int(32)
    }

    pub fn bytes(count: u64) -> Self {
        Self::int(8).array(count)
    }

    /// The number of elements, if this is a vector.
    pub fn lanes(self) -> Option<u32> {
        (self.kind() == TypeKind::LLVMVectorTypeKind).then(|| self.vector_length())
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(self) -> Self {
        self.lanes().map_or(self, |_| self.element())
    }

    pub fn is_integer(self) -> bool {
        self.kind() == TypeKind::LLVMIntegerTypeKind
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == TypeKind::LLVMPointerTypeKind
    }

    /// An integer, cut to size, or a vector that has it in every lane.
    pub fn constant(self, value: u64) -> Value {
        let spare_bits = u64::BITS.saturating_sub(self.scalar().bits());
        let scalar = self
            .scalar()
            .scalar_constant(value & u64::MAX >> spare_bits);
        let splat = |lanes| Value::vector(&vec![scalar; lanes as usize]);
        self.lanes().map_or(scalar, splat)
    }

    pub fn spelling(self) -> String {
        owned_text(ffi!(LLVMPrintTypeToString(self)))
    }
}

impl Layout {
    bind! {
        /// With padding, as `sizeof` gives it.
        pub fn size(self, ty: Type) -> u64 = LLVMABISizeOfType(self, ty);
        /// Without padding.
        pub fn stored_size(self, ty: Type) -> u64 = LLVMStoreSizeOfType(self, ty);
        pub fn bits(self, ty: Type) -> u64 = LLVMSizeOfTypeInBits(self, ty);
        pub fn alignment(self, ty: Type) -> u32 = LLVMABIAlignmentOfType(self, ty);
        pub fn offset(self, ty: Type, field: u32) -> u64 = LLVMOffsetOfElement(self, ty, field);
    }
}
