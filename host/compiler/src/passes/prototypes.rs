//! Makes each call agree with the function that it calls.
//!
//! A kernel may call a function with no declaration, or declare a C function with address spaces
//! that its definition lacks. The DSP passes the same registers either way, but LLVM does not.

use sidecore_llvm::{Builder, Layout, Module, Opcode, Place, Type, TypeKind, Value};

use crate::signature::by_value;

/// The cast that makes a value of the first type one of the second, if it may become one.
pub type Conversion = fn(Type, Type, Sign, Layout) -> Option<Opcode>;

#[derive(Clone, Copy)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    fn at(site: Value, place: Place) -> Self {
        (site.attribute(place, "zeroext")).map_or(Self::Signed, |_| Self::Unsigned)
    }
}

/// How an argument gets to its parameter.
enum Passing {
    Cast(Opcode),
    /// A structure with one member is that member to C, while OpenCL C passes its address.
    Loaded,
}

pub fn reconcile(module: &Module) {
    module
        .functions()
        .into_iter()
        .for_each(|it| give_prototype(module, it));
    for call in module.instructions() {
        let Some(callee) = call.callee() else {
            continue;
        };
        if callee.value_type() != call.called_type() {
            redirect(call, callee, as_assigned, module.layout());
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

/// Replaces a call with one of `callee`, in that function's own types. If an argument or the
/// result cannot be converted, the call stays as it is.
pub fn redirect(call: Value, callee: Value, conversion: Conversion, layout: Layout) {
    let (ty, result) = (callee.value_type(), callee.value_type().result());
    let fills = |whole, ty| ty != Type::void() && layout.size(whole) == layout.size(ty);
    // The caller gives an address for a result that comes as a value.
    let result_address = |site: Value| site.attribute(Place::Parameter(0), "sret");
    let stored = result_address(call).filter(|_| result_address(callee).is_none());
    let mut given = (0..).zip(call.arguments()).skip(stored.is_some().into());

    let plan = |(to, parameter): (u32, Value)| {
        let ((from, argument), wanted) = (given.next()?, parameter.ty());
        let sign = Sign::at(call, Place::Parameter(from));
        let passing = match (by_value(call, from), by_value(callee, to)) {
            (Some(structure), None) => fills(structure, wanted).then_some(Passing::Loaded)?,
            (None, Some(_)) => return None,
            _ => Passing::Cast(conversion(argument.ty(), wanted, sign, layout)?),
        };
        Some((argument, passing, wanted))
    };
    let plans: Option<Vec<_>> = (0..).zip(callee.parameters()).map(plan).collect();
    let back = conversion(result, call.ty(), Sign::at(callee, Place::Result), layout);
    let result_fits =
        stored.is_none_or(|it| fills(it.as_type(), result)) && (back.is_some() || !call.is_used());
    let Some(plans) = plans.filter(|_| result_fits) else {
        return;
    };

    let builder = Builder::before(call);
    let pass = |(argument, passing, wanted)| match passing {
        Passing::Cast(opcode) => builder.cast(opcode, argument, wanted),
        Passing::Loaded => builder.load(wanted, argument).aligned(1),
    };
    let mut arguments = Vec::from_iter(plans.into_iter().map(pass));
    arguments.extend(given.filter(|_| ty.is_variadic()).map(|it| it.1));
    let redirected = call_with_attributes(&builder, callee, &arguments);
    if stored.is_some() {
        builder.store(redirected, call.operand(0)).aligned(1);
    }
    if let Some(back) = back.filter(|_| call.is_used()) {
        call.replace_with(builder.cast(back, redirected, call.ty()));
    }
    call.erase();
}

/// The call repeats what the function says of how its parameters are passed.
fn call_with_attributes(builder: &Builder, callee: Value, arguments: &[Value]) -> Value {
    let call = builder.call(callee, arguments);
    for place in (0..callee.value_type().parameter_count()).map(Place::Parameter) {
        let kept = ["byval", "sret", "align", "signext", "zeroext"];
        for attribute in kept.iter().filter_map(|it| callee.attribute(place, it)) {
            call.add_attribute(place, attribute);
        }
    }
    call
}

/// As an assignment in C would, but never between whole and floating-point numbers. C has no short
/// vectors, so its `double` may also be a kernel's `float2`.
fn as_assigned(from: Type, to: Type, sign: Sign, layout: Layout) -> Option<Opcode> {
    use {Opcode::*, TypeKind::*};
    let bits = |ty: Type| is_number(ty.scalar()).then(|| layout.bits(ty));
    Some(match (from.kind(), to.kind()) {
        _ if from == to => LLVMBitCast,
        (LLVMVectorTypeKind, _) | (_, LLVMVectorTypeKind) if bits(from)? == bits(to)? => {
            LLVMBitCast
        }
        (LLVMPointerTypeKind, LLVMPointerTypeKind) => LLVMAddrSpaceCast,
        (LLVMPointerTypeKind, LLVMIntegerTypeKind) => LLVMPtrToInt,
        (LLVMIntegerTypeKind, LLVMPointerTypeKind) => LLVMIntToPtr,
        (LLVMDoubleTypeKind, LLVMFloatTypeKind) => LLVMFPTrunc,
        (LLVMFloatTypeKind, LLVMDoubleTypeKind) => LLVMFPExt,
        (LLVMIntegerTypeKind, LLVMIntegerTypeKind) => match sign {
            _ if from.bits() > to.bits() => LLVMTrunc,
            Sign::Signed => LLVMSExt,
            Sign::Unsigned => LLVMZExt,
        },
        _ => return None,
    })
}

pub fn is_number(ty: Type) -> bool {
    ty.is_integer()
        || matches!(
            ty.kind(),
            TypeKind::LLVMFloatTypeKind | TypeKind::LLVMDoubleTypeKind
        )
}
