//! How LLVM's types and constants come apart into words.

use std::ops::Range;

use sidecore_llvm::TypeKind::*;
use sidecore_llvm::{Layout, Type, Value};

use crate::error::{Result, Unsupported, unsupported};

/// More than this in one value would take longer to compile than anyone waits.
const MOST_SCALARS: u64 = 1 << 14;

/// A part of a value that has no parts itself.
#[derive(Clone, Copy)]
pub struct Scalar {
    pub bits: u32,
    /// In memory, in bytes.
    pub offset: u32,
}

impl Scalar {
    pub fn width(self) -> usize {
        self.bits.div_ceil(32) as usize
    }
}

pub fn has_members(ty: Type) -> bool {
    matches!(
        ty.kind(),
        LLVMVectorTypeKind | LLVMArrayTypeKind | LLVMStructTypeKind
    )
}

pub fn bits(scalar: Type) -> Result<u32> {
    Ok(match scalar.kind() {
        LLVMIntegerTypeKind => scalar.bits(),
        LLVMHalfTypeKind | LLVMBFloatTypeKind => 16,
        LLVMFloatTypeKind | LLVMPointerTypeKind => 32,
        LLVMDoubleTypeKind => 64,
        _ => return unsupported(format!("the type `{}`", scalar.spelling())),
    })
}

/// The type and offset of each direct part of a structure, an array or a vector.
pub fn members(ty: Type, layout: Layout) -> impl Iterator<Item = (Type, u32)> {
    let count = match ty.kind() {
        LLVMStructTypeKind => ty.field_count(),
        LLVMArrayTypeKind => ty.array_length() as u32,
        _ => ty.lanes().unwrap_or(0),
    };
    (0..count).map(move |index| match ty.kind() {
        LLVMStructTypeKind => (ty.field(index), layout.offset(ty, index) as u32),
        LLVMArrayTypeKind => (ty.element(), index * layout.size(ty.element()) as u32),
        _ => (
            ty.element(),
            index * layout.stored_size(ty.element()) as u32,
        ),
    })
}

pub fn scalars(ty: Type, layout: Layout) -> Result<Vec<Scalar>> {
    if ty.kind() == LLVMVoidTypeKind {
        return Ok(Vec::new());
    }
    if !has_members(ty) {
        let bits = bits(ty)?;
        return Ok(vec![Scalar { bits, offset: 0 }]);
    }
    let mut all = Vec::new();
    for (member, start) in members(ty, layout) {
        all.extend(scalars(member, layout)?.into_iter().map(|it| Scalar {
            offset: start + it.offset,
            ..it
        }));
        if all.len() as u64 > MOST_SCALARS {
            return unsupported(format!("a value of more than {MOST_SCALARS} scalars"));
        }
    }
    Ok(all)
}

/// The number of words in a value of this type.
pub fn width(ty: Type, layout: Layout) -> Result<usize> {
    Ok(scalars(ty, layout)?.iter().map(|it| it.width()).sum())
}

/// Which of an aggregate's words a member has.
pub fn member_words(mut ty: Type, path: &[u32], layout: Layout) -> Result<Range<usize>> {
    let mut start = 0;
    for &index in path {
        for (position, (member, _)) in (0..=index).zip(members(ty, layout)) {
            match position == index {
                true => ty = member,
                false => start += width(member, layout)?,
            }
        }
    }
    Ok(start..start + width(ty, layout)?)
}

/// The counts and sizes whose products a `getelementptr` adds to its base.
pub fn element_steps(address: Value, layout: Layout) -> Vec<(Value, i64)> {
    let mut outer = None::<Type>;
    let step = |index: Value| {
        let (inner, count, size) = match outer {
            Some(ty) if ty.kind() == LLVMStructTypeKind => {
                let number = index.members().next().unwrap_or(index).integer();
                let field = number.expect("a field's number is constant") as u32;
                (ty.field(field), Value::word(1), layout.offset(ty, field))
            }
            _ => {
                let element = outer.map_or(address.indexed_type(), |it| it.element());
                (element, index, layout.size(element))
            }
        };
        outer = Some(inner);
        (count, size.cast_signed())
    };
    address.operands().skip(1).map(step).collect()
}

/// Whether zeros will do for a constant.
pub fn is_blank(constant: Value) -> bool {
    constant.is_undefined() || constant.is_zero()
}

/// Of a constant integer or floating-point number.
pub fn constant_bits(constant: Value) -> Result<i128> {
    if constant.ty().is_pointer() {
        return unsupported("the address of a label");
    }
    let integer = constant.reinterpreted(Type::int(bits(constant.ty())?));
    let too_wide = || Unsupported(format!("the constant `{}`", constant.spelling()));
    integer.wide_integer().ok_or_else(too_wide)
}
