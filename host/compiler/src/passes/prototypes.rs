//! Makes each call agree with the function that it calls.
//!
//! A kernel may call a function with no declaration, or declare a C function with address spaces
//! that its definition lacks. The DSP passes the same registers either way, but LLVM does not.

use sidecore_llvm::{Builder, Layout, Module, Opcode, Place, Type, TypeKind, Value};

use crate::signature::by_value;

/// Calls that cannot be made to agree stay as they are.
pub fn reconcile(module: &Module) {
    module
        .functions()
        .into_iter()
        .for_each(|it| give_prototype(module, it));
    for call in module.instructions() {
        let Some(callee) = call.callee() else {
            continue;
        };
        if callee.value_type() != call.called_type() && can_agree(call, callee, module.layout()) {
            restate(call, callee);
        }
    }
}

/// Without one, a function seems to take all its arguments as variable ones, which go elsewhere.
fn give_prototype(module: &Module, function: Value) {
    let ty = function.value_type();
    let lacks_one = function.is_declaration() && ty.is_variadic() && ty.parameter_count() == 0;
    let calls = if lacks_one {
        function.calls()
    } else {
        Vec::new()
    };
    if let Some(call) = calls
        .into_iter()
        .max_by_key(|it| (it.argument_count(), it.is_used()))
    {
        let declared = module.add_function("", call.called_type());
        let name = function.name();
        declared.set_linkage(function.linkage());
        function.replace_with(declared);
        function.delete_function();
        declared.set_name(&name);
    }
}

/// A structure with one member is that member to C, while OpenCL C passes its address.
fn stores_result(call: Value, callee: Value) -> bool {
    let has_address = |site: Value| site.attribute(Place::Parameter(0), "sret").is_some();
    has_address(call) && !has_address(callee)
}

/// The arguments and their numbers, without the address of a result that comes as a value.
fn given(call: Value, callee: Value) -> impl Iterator<Item = (u32, Value)> {
    (0..)
        .zip(call.arguments())
        .skip(stores_result(call, callee).into())
}

fn can_agree(call: Value, callee: Value, layout: Layout) -> bool {
    let result = callee.value_type().result();
    let fills =
        |structure: Type, ty: Type| ty != Type::void() && layout.size(structure) == layout.size(ty);
    let fits = |((from, argument), (to, parameter)): ((u32, Value), (u32, Value))| match (
        by_value(call, from),
        by_value(callee, to),
    ) {
        (Some(structure), None) => fills(structure, parameter.ty()),
        (None, Some(_)) => false,
        _ => converts(argument.ty(), parameter.ty()),
    };
    let stored = call
        .attribute(Place::Parameter(0), "sret")
        .filter(|_| stores_result(call, callee));
    given(call, callee).count() >= callee.parameters().len()
        && given(call, callee)
            .zip((0..).zip(callee.parameters()))
            .all(fits)
        && stored.is_none_or(|it| fills(it.as_type(), result))
        && (!call.is_used() || converts(result, call.ty()))
}

fn restate(call: Value, callee: Value) {
    let builder = Builder::before(call);
    let ty = callee.value_type();
    let mut given = given(call, callee);
    let parameters = (0..).zip(callee.parameters());
    let mut arguments = Vec::from_iter(parameters.zip(&mut given).map(
        |((to, wanted), (from, it))| {
            if by_value(call, from).is_some() && by_value(callee, to).is_none() {
                return builder.load(wanted.ty(), it).aligned(1);
            }
            let is_unsigned = call.attribute(Place::Parameter(from), "zeroext");
            convert(&builder, it, wanted.ty(), is_unsigned.is_none())
        },
    ));
    arguments.extend(given.filter(|_| ty.is_variadic()).map(|it| it.1));
    let restated = builder.call(callee, &arguments);
    for place in (0..ty.parameter_count()).map(Place::Parameter) {
        let kept = ["byval", "sret", "align", "signext", "zeroext"];
        for attribute in kept.iter().filter_map(|it| callee.attribute(place, it)) {
            restated.add_attribute(place, attribute);
        }
    }
    if stores_result(call, callee) {
        builder.store(restated, call.operand(0)).aligned(1);
    }
    if call.is_used() {
        let is_unsigned = callee.attribute(Place::Result, "zeroext").is_some();
        call.replace_with(convert(&builder, restated, call.ty(), !is_unsigned));
    }
    call.erase();
}

#[derive(PartialEq)]
enum Class {
    /// An integer or an address.
    Whole,
    Floating,
}

fn class(ty: Type) -> Option<Class> {
    use TypeKind::*;
    match ty.kind() {
        LLVMIntegerTypeKind | LLVMPointerTypeKind => Some(Class::Whole),
        LLVMFloatTypeKind | LLVMDoubleTypeKind => Some(Class::Floating),
        _ => None,
    }
}

fn converts(from: Type, to: Type) -> bool {
    from == to || class(from).is_some() && class(from) == class(to) || shares_registers(from, to)
}

/// C has no short vectors, so its `double` may be a kernel's `float2`.
fn shares_registers(from: Type, to: Type) -> bool {
    let bits = |ty: Type| {
        let lane = match ty.scalar().kind() {
            TypeKind::LLVMIntegerTypeKind => ty.scalar().bits(),
            TypeKind::LLVMFloatTypeKind => 32,
            TypeKind::LLVMDoubleTypeKind => 64,
            _ => return None,
        };
        Some(lane * ty.lanes().unwrap_or(1))
    };
    from.lanes().or(to.lanes()).is_some() && bits(from).is_some() && bits(from) == bits(to)
}

/// As an assignment in C would.
fn convert(builder: &Builder, value: Value, to: Type, is_signed: bool) -> Value {
    use Opcode::*;
    let from = value.ty();
    let opcode = match (from.is_pointer(), to.is_pointer()) {
        _ if from == to => return value,
        _ if shares_registers(from, to) => LLVMBitCast,
        (true, true) => LLVMAddrSpaceCast,
        (true, false) => LLVMPtrToInt,
        (false, true) => LLVMIntToPtr,
        _ if from == Type::double() => LLVMFPTrunc,
        _ if to == Type::double() => LLVMFPExt,
        _ if from.bits() > to.bits() => LLVMTrunc,
        _ if is_signed => LLVMSExt,
        _ => LLVMZExt,
    };
    builder.cast(opcode, value, to)
}
