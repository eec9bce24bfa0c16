//! The mnemonics and operands that would do what an op does.

use arrayvec::ArrayVec;
use sidecore_c66x_isa::Mnemonic::{self, *};
use sidecore_c66x_isa::{Address, Indexing, MemoryOperand, Offset, Operand, Register};

use crate::mir::{Kind, Op, Value, Word, mirrored, tuple};

pub type Spelling = (Mnemonic, ArrayVec<Operand, 4>);

/// `register` names a value, given the position of its source or `None` for a result.
pub fn spellings(
    op: &Op,
    register: impl Fn(Option<usize>, Value) -> Register,
) -> ArrayVec<Spelling, 6> {
    use Operand::Constant;
    let group = |position, words: &[Word]| match *words {
        [Word::Constant(constant)] => Some(Constant(constant)),
        [Word::Value(first)] => Some(Operand::Register(register(position, first))),
        [Word::Value(first), _] => Some(Operand::Pair(register(position, first))),
        [Word::Value(first), _, _, _] => Some(Operand::Quad(register(position, first))),
        _ => None,
    };
    let mut spellings = ArrayVec::new();
    let sources = op
        .sources
        .iter()
        .enumerate()
        .map(|(at, words)| group(Some(at), words));
    let Some(sources) = sources.collect::<Option<ArrayVec<_, 3>>>() else {
        return spellings;
    };
    let result = group(None, &tuple(&op.results));
    let mut spell = |mnemonic, operands: &[Operand]| {
        spellings.push((mnemonic, operands.iter().copied().chain(result).collect()));
    };
    let label = Operand::Target(Address::default());
    match (&op.kind, &sources[..]) {
        (&Kind::Machine(mnemonic), &[Operand::Register(base), offset, ref data @ ..])
            if op.access.is_some() =>
        {
            let memory = memory(mnemonic, base, offset, op.stepped.is_some());
            spell(
                mnemonic,
                &ArrayVec::<_, 2>::from_iter(data.iter().copied().chain([memory])),
            );
        }
        (Kind::Machine(B) | Kind::Call(_), []) => spell(B, &[label]),
        (Kind::Call(_), _) => spell(B, &sources),
        (Kind::Machine(Bdec), _) => spell(Bdec, &[label]),
        (Kind::Machine(Addkpc), _) => {
            spellings
                .extend(result.map(|it| (Addkpc, [label, it, Constant(0)].into_iter().collect())));
        }
        (&Kind::Machine(mnemonic), &[a, b]) => {
            spell(mnemonic, &[a, b]);
            mirrored(mnemonic)
                .into_iter()
                .for_each(|it| spell(it, &[b, a]));
            match (mnemonic, b) {
                (Add, Constant(addend @ ..0)) => {
                    spell(Sub, &[a, Constant(addend.wrapping_neg())]);
                    (addend % 4 == 0).then(|| spell(Subaw, &[a, Constant(-(addend / 4))]));
                }
                (Add, Constant(addend)) => {
                    for (mnemonic, size) in [(Addab, 1), (Addaw, 4), (Addad, 8)] {
                        (addend % size == 0)
                            .then(|| spell(mnemonic, &[a, Constant(addend / size)]));
                    }
                }
                (Shl, Constant(1)) if op.results.len() == 1 => spell(Add, &[a, a]),
                _ => {}
            }
        }
        (&Kind::Machine(mnemonic), _) => spell(mnemonic, &sources),
        // A wider constant is split in two once it has its register.
        (Kind::Copy, &[Constant(constant)]) => spell(Mvk, &[Constant((constant as i16).into())]),
        (Kind::Copy, &[from @ Operand::Pair(_)]) => spell(Dadd, &[Constant(0), from]),
        (Kind::Copy, &[from]) => spell(Or, &[Constant(0), from]),
        (Kind::Address(_) | Kind::AddressLow(_) | Kind::CallerStack, _) => {
            spell(Mvk, &[Constant(0x100)])
        }
        (Kind::AddressHigh(_), _) => spell(Mvkh, &[Constant(0)]),
        (&Kind::Control(register), []) => spell(Mvc, &[Operand::Control(register)]),
        (&Kind::Control(register), &[from]) => spell(Mvc, &[from, Operand::Control(register)]),
        _ => {}
    }
    spellings
}

/// Whether an access counts its index in bytes, and not in units of its own size.
pub fn has_byte_index(mnemonic: Mnemonic) -> bool {
    matches!(mnemonic, Ldndw | Stndw)
}

fn memory(mnemonic: Mnemonic, base: Register, offset: Operand, steps: bool) -> Operand {
    let (offset, scaled, subtracts) = match offset {
        Operand::Constant(bytes) => (Offset::Constant(bytes.unsigned_abs()), false, bytes < 0),
        _ => {
            let (index, _) = offset.registers().expect("an index is a register");
            (Offset::Register(index), !has_byte_index(mnemonic), false)
        }
    };
    Operand::Memory(MemoryOperand {
        base,
        offset,
        scaled,
        subtracts,
        indexing: if steps {
            Indexing::Post
        } else {
            Indexing::Offset
        },
    })
}
