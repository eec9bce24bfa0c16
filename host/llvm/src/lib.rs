//! A thin layer over LLVM's C API.
//!
//! Values, blocks and types are plain handles into one context, which lives as long as its thread.
//! As in LLVM itself, a handle must not be used once its object is erased or its module is gone,
//! and a method for one kind of value must not be called on another.

#[macro_use]
mod ffi;

mod attributes;
mod builder;
mod constants;
mod context;
mod globals;
mod instructions;
mod machine;
mod metadata;
mod module;
mod types;
mod value;

pub use attributes::{Attribute, Place};
pub use builder::Builder;
pub use context::{configure, on_fatal_error};
pub use instructions::Block;
pub use llvm_sys::{
    LLVMAtomicRMWBinOp as AtomicUpdate, LLVMCallConv as Convention, LLVMIntPredicate as Predicate,
    LLVMLinkage as Linkage, LLVMOpcode as Opcode, LLVMRealPredicate as FloatPredicate,
    LLVMTypeKind as TypeKind,
};
pub use machine::{Machine, Output};
pub use metadata::Metadata;
pub use module::Module;
pub use types::{Layout, Type};
pub use value::Value;

/// The permissions that a floating-point instruction can have.
pub mod fast_math {
    pub use llvm_sys::{
        LLVMFastMathAll as ALL, LLVMFastMathApproxFunc as APPROXIMATE,
        LLVMFastMathNoInfs as NO_INFINITIES, LLVMFastMathNoNaNs as NO_NANS,
        LLVMFastMathNoSignedZeros as NO_SIGNED_ZEROS,
    };
}
