use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::context::context;
use crate::ffi::{FromC, counted_text};
use crate::{Type, Value};

handle!(Attribute(LLVMAttributeRef));

/// What an attribute of a function or of a call describes.
#[derive(Clone, Copy)]
pub enum Place {
    Function,
    Result,
    Parameter(u32),
}

impl Place {
    fn index(self) -> u32 {
        match self {
            Self::Function => llvm_sys::LLVMAttributeFunctionIndex,
            Self::Result => llvm_sys::LLVMAttributeReturnIndex,
            Self::Parameter(number) => number + 1,
        }
    }
}

/// The number of an attribute that LLVM itself defines. Any other is a pair of strings.
fn kind(name: &str) -> Option<u32> {
    Some(ffi!(LLVMGetEnumAttributeKindForName(name, name.len()))).filter(|&it| it != 0)
}

impl Attribute {
    bind! {
        pub fn number(name: &str, value: u64) -> Self
            = LLVMCreateEnumAttribute(context(), kind(name).unwrap(), value);
        pub fn typed(name: &str, ty: Type) -> Self
            = LLVMCreateTypeAttribute(context(), kind(name).unwrap(), ty);
        pub fn text(name: &str, value: &str) -> Self
            = LLVMCreateStringAttribute(context(), name, name.len(), value, value.len());
        pub fn as_number(self) -> u64 = LLVMGetEnumAttributeValue(self);
        pub fn as_type(self) -> Type = LLVMGetTypeAttributeValue(self);
    }

    pub fn flag(name: &str) -> Self {
        Self::number(name, 0)
    }

    pub fn as_text(self) -> String {
        counted_text(|length: &mut u32| ffi!(LLVMGetStringAttributeValue(self, length)))
    }
}

/// Functions and calls.
impl Value {
    pub fn attribute(self, place: Place, name: &str) -> Option<Attribute> {
        let (at, length) = (place.index(), name.len());
        FromC::from_c(match (self.is_function(), kind(name)) {
            (true, Some(kind)) => ffi!(LLVMGetEnumAttributeAtIndex(self, at, kind)),
            (true, None) => ffi!(LLVMGetStringAttributeAtIndex(self, at, name, length)),
            (false, Some(kind)) => ffi!(LLVMGetCallSiteEnumAttribute(self, at, kind)),
            (false, None) => ffi!(LLVMGetCallSiteStringAttribute(self, at, name, length)),
        })
    }

    pub fn add_attribute(self, place: Place, attribute: Attribute) {
        if self.is_function() {
            ffi!(LLVMAddAttributeAtIndex(self, place.index(), attribute));
        } else {
            ffi!(LLVMAddCallSiteAttribute(self, place.index(), attribute));
        }
    }

    /// Adds an attribute with no value to the function or the call as a whole.
    pub fn flag(self, name: &str) {
        self.add_attribute(Place::Function, Attribute::flag(name));
    }

    pub fn remove_attribute(self, place: Place, name: &str) {
        let (at, length) = (place.index(), name.len());
        match (self.is_function(), kind(name)) {
            (true, Some(kind)) => ffi!(LLVMRemoveEnumAttributeAtIndex(self, at, kind)),
            (true, None) => ffi!(LLVMRemoveStringAttributeAtIndex(self, at, name, length)),
            (false, Some(kind)) => ffi!(LLVMRemoveCallSiteEnumAttribute(self, at, kind)),
            (false, None) => ffi!(LLVMRemoveCallSiteStringAttribute(self, at, name, length)),
        }
    }
}
