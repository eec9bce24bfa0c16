//! The instruction set of TI's C66x: one table, and the tools that it drives.
//!
//! A [`Form`] is one encoding of an operation on one kind of unit, with its timing and the outside
//! source that confirms it. An [`Instruction`] is a form with a side, a condition and operands.
//!
//! ```
//! use sidecore_c66x_isa::{Instruction, Mnemonic, Place, Register, Unit};
//!
//! let [a4, b4] = [Register::a(4), Register::b(4)].map(Into::into);
//! let product = Instruction::new(Mnemonic::Mpysp, Some(Unit::M1), &[a4, b4, a4])?;
//! assert_eq!(product.to_string(), "mpysp .M1X a4,b4,a4");
//! assert_eq!(product.form.timing.latency, 4);
//! assert_eq!(product.encode(Place::default()), Some(0x0210_9e00));
//! # Ok::<(), sidecore_c66x_isa::NoSuchForm>(())
//! ```

#![forbid(unsafe_code)]

mod assemble;
mod disassemble;
mod fetch;
mod form;
mod instruction;
mod mnemonic;
mod operand;
mod register;
mod relocatable;
mod resources;
mod slot;
mod syntax;
mod table;
mod unit;

pub use assemble::{Program, assemble};
pub use disassemble::{Symbols, disassemble};
pub use fetch::{FETCH_PACKET_BYTES, FetchPacket, Fetched, Header, Place};
pub use form::{Form, Source, Timing};
pub use instruction::{Access, Instruction, NoSuchForm};
pub use mnemonic::Mnemonic;
pub use operand::{Address, FetchDelay, Indexing, MemoryOperand, Offset, Operand};
pub use register::{Condition, ControlRegister, Register, RegisterSet, Side};
pub use relocatable::{Reference, ReferenceKind, Relocatable, assemble_relocatable};
pub use resources::{Claims, Conflict, WritePorts};
pub use syntax::AssemblyError;
pub use table::{forms, forms_of};
pub use unit::{Unit, UnitKind, UnitSet};
