//! Where the C6000 EABI puts arguments and results.

use sidecore_c66x_isa::Register;
use sidecore_llvm::{self as llvm, Layout, Place, Type};

use super::Result;
use crate::abi;
use crate::shape::{self, scalars};

/// The caller's own word comes first.
pub const FIRST_STACK_ARGUMENT: u32 = 4;

/// What an argument is to the machine.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    /// This many bits, in one or two words.
    Direct(u32),
    /// The address of this many words.
    Spread(usize),
    /// The bytes at an address: in registers if they are few, and otherwise copied by the callee.
    Structure(u32),
    /// The address at which to store a result of this many bytes.
    Result(u32),
}

#[derive(Clone, Copy)]
pub enum Home {
    Register(Register),
    Stack(u32),
    Nowhere,
}

pub struct Argument {
    pub passing: Passing,
    pub home: Home,
    /// Of what is passed.
    pub bits: u32,
    pub alignment: u32,
}

/// Places the arguments of a call, or the parameters of a function. Also gives the end of those on
/// the stack.
pub fn arrange(site: llvm::Value, layout: Layout) -> Result<(Vec<Argument>, u32)> {
    let (values, ty) = match site.is_function() {
        true => (site.parameters(), site.value_type()),
        false => (site.arguments().collect(), site.called_type()),
    };
    // The last named argument of a variadic function is on the stack too.
    let named = ty.parameter_count();
    let in_registers = if ty.is_variadic() {
        named.saturating_sub(1)
    } else {
        u32::MAX
    };
    let (mut registers, mut end) = (abi::ARGUMENTS.into_iter(), FIRST_STACK_ARGUMENT);
    let mut arguments = Vec::new();
    for (index, value) in (0..).zip(values) {
        let attribute = |name| site.attribute(Place::Parameter(index), name);
        let pointee = |name| attribute(name).map(|it| layout.size(it.as_type()) as u32);
        let passing = match (pointee("byval"), pointee("sret")) {
            (Some(_), _) if index >= named => Passing::Direct(32),
            (Some(bytes), _) => Passing::Structure(bytes),
            (_, Some(bytes)) => Passing::Result(bytes),
            _ => passing_of(value.ty(), layout)?,
        };
        let bits = match passing {
            Passing::Direct(bits) => bits,
            Passing::Structure(bytes @ ..=8) => 8 * bytes,
            _ => 32,
        };
        let home = match passing {
            Passing::Result(..=8) | Passing::Direct(0) | Passing::Structure(0) => Home::Nowhere,
            Passing::Result(_) => Home::Register(abi::RESULT_ADDRESS),
            _ => match registers.next().filter(|_| index < in_registers) {
                Some(register) => Home::Register(register),
                None => {
                    let size = bits.div_ceil(8).next_power_of_two();
                    let offset =
                        end.next_multiple_of(if index < named { size } else { size.max(4) });
                    end = offset + size;
                    Home::Stack(offset)
                }
            },
        };
        let alignment = attribute("align").map_or(1, |it| it.as_number() as u32);
        arguments.push(Argument {
            passing,
            home,
            bits,
            alignment,
        });
    }
    Ok((arguments, end))
}

pub fn passing_of(ty: Type, layout: Layout) -> Result<Passing> {
    Ok(
        match (&scalars(ty, layout)?[..], shape::width(ty, layout)?) {
            ([only], 1) => Passing::Direct(only.bits),
            (_, words @ ..=2) => Passing::Direct(32 * words as u32),
            (_, words) => Passing::Spread(words),
        },
    )
}
