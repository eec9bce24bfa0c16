//! Follows a pointer back to the argument or variable that it was made from.

use std::collections::{HashMap, HashSet};

use sidecore_image::AddressSpace;
use sidecore_image::checks::Object;
use sidecore_llvm::{Builder, Layout, Opcode, Type, Value};

use crate::graph::reach;
use crate::passes::isolate;
use crate::primitives::space;

/// The number of [`Object::Nothing`].
pub const NOTHING: u32 = 0;

/// An object as the running kernel knows it.
#[derive(Clone, Copy)]
pub struct Extent {
    pub number: Value,
    pub start: Value,
    /// `None` if it must be looked up by the number.
    pub size: Option<Value>,
}

impl Extent {
    /// Of an object that is chosen at run time.
    fn chosen(number: Value, start: Value) -> Self {
        let size = None;
        Self {
            number,
            start,
            size,
        }
    }
}

pub enum Origin {
    Known(Extent),
    /// It was kept in memory or as an integer, so it may point into any of these.
    Lost(Vec<Extent>),
    /// It may point to memory that the kernel was not given, such as a heap or a built-in's table.
    Foreign,
}

pub struct Origins {
    /// Each with the pointer to its start.
    objects: Vec<(Value, Object)>,
    /// Whether the kernel gets pointers from a buffer or from the firmware.
    has_foreign_pointers: bool,
    /// For phis and selects.
    chosen: HashMap<Value, Extent>,
}

impl Origins {
    pub fn of(kernel: Value, layout: Layout) -> Self {
        let mut objects = vec![(Type::pointer(space::GLOBAL).zero(), Object::Nothing)];
        let parameters = kernel.parameters().into_iter().enumerate();
        let pointers = parameters.filter(|it| is_shared_pointer(it.1));
        objects.extend(pointers.map(|(index, it)| (it, Object::Argument(index))));

        let (mut seen, mut pending) = (HashSet::new(), Vec::new());
        for instruction in kernel.instructions() {
            pending.push(instruction);
            while let Some(value) = pending.pop() {
                objects.extend(variable(value, layout).map(|it| (value, it)));
                let is_data = |it: &Value| it.is_constant() && !it.is_function();
                pending.extend(
                    value
                        .operands()
                        .filter(is_data)
                        .filter(|it| seen.insert(*it)),
                );
            }
        }
        let mut pointers = kernel.instructions().filter(|it| it.ty().is_pointer());
        Self {
            objects,
            has_foreign_pointers: pointers.any(comes_from_outside),
            chosen: HashMap::new(),
        }
    }

    pub fn objects(&self) -> Vec<Object> {
        self.objects.iter().map(|it| it.1.clone()).collect()
    }

    /// `builder` is where the answer is needed.
    pub fn trace(&mut self, pointer: Value, builder: &Builder) -> Origin {
        let roots = roots(pointer);
        let numbers: Option<Vec<_>> = roots.iter().map(|it| self.number_of(*it)).collect();
        let may_be_foreign = self.has_foreign_pointers
            || !is_shared_pointer(pointer)
            || (roots.iter()).any(|it| it.is_symbol() && self.number_of(*it).is_none());
        match numbers.as_deref() {
            Some(&[only]) => Origin::Known(self.extent(only, builder)),
            Some(_) => Origin::Known(self.follow(pointer, builder)),
            None if may_be_foreign => Origin::Foreign,
            None => {
                let numbers = (0..).zip(&self.objects).skip(1);
                let shared = numbers.filter(|it| is_shared_pointer(it.1.0));
                Origin::Lost(shared.map(|it| self.extent(it.0, builder)).collect())
            }
        }
    }

    fn number_of(&self, root: Value) -> Option<u32> {
        if root.is_constant() && (root.is_zero() || root.is_undefined()) {
            return Some(NOTHING);
        }
        let position = self.objects.iter().position(|it| it.0 == root);
        position.map(|it| it as u32)
    }

    fn extent(&self, number: u32, builder: &Builder) -> Extent {
        let (start, object) = &self.objects[number as usize];
        Extent {
            number: Value::word(number),
            start: builder.cast(Opcode::LLVMPtrToInt, *start, Type::word()),
            size: match object {
                Object::Nothing => Some(Value::word(0)),
                Object::Argument(_) => None,
                Object::Variable { bytes, .. } => Some(Value::word(*bytes)),
            },
        }
    }

    /// Chooses among objects wherever the kernel chooses among pointers.
    fn follow(&mut self, pointer: Value, builder: &Builder) -> Extent {
        if let Some(known) = self.chosen.get(&pointer) {
            return *known;
        }
        match (opcode(pointer), &sources(pointer)[..]) {
            (Some(Opcode::LLVMPHI), _) => {
                let [number, start] = [(); 2].map(|()| Builder::before(pointer).phi(Type::word()));
                let chosen = Extent::chosen(number, start);
                self.chosen.insert(pointer, chosen);
                // A switch may lead here twice, and must bring one value both times.
                let mut brought = HashMap::new();
                for (source, from) in pointer.incoming() {
                    let bring = || self.follow(source, &Builder::before(from.terminator()));
                    let extent = *brought.entry(from).or_insert_with(bring);
                    number.add_incoming(extent.number, from);
                    start.add_incoming(extent.start, from);
                }
                chosen
            }
            (_, &[yes, no]) => {
                let (builder, condition) = (Builder::before(pointer), pointer.operand(0));
                let [yes, no] = [yes, no].map(|it| self.follow(it, &builder));
                let number = builder.select(condition, yes.number, no.number);
                let start = builder.select(condition, yes.start, no.start);
                *self
                    .chosen
                    .entry(pointer)
                    .or_insert(Extent::chosen(number, start))
            }
            (_, &[source]) => self.follow(source, builder),
            _ => self.extent(self.number_of(pointer).unwrap_or(NOTHING), builder),
        }
    }
}

/// TI's programs pass addresses from launch to launch, also as integers.
fn comes_from_outside(value: Value) -> bool {
    match opcode(value) {
        Some(Opcode::LLVMLoad) => value.operand(0).ty().address_space() == space::GLOBAL,
        Some(Opcode::LLVMIntToPtr) => {
            value.operand(0).is_parameter() || comes_from_outside(value.operand(0))
        }
        other => other == Some(Opcode::LLVMCall) && value.ty().is_pointer(),
    }
}

fn is_shared_pointer(value: Value) -> bool {
    value.ty().is_pointer() && value.ty().address_space() != space::PRIVATE
}

fn variable(value: Value, layout: Layout) -> Option<Object> {
    let name = value.name();
    let (name, bytes) = if value.is(Opcode::LLVMAlloca) && value.operand(0).is_constant() {
        // Inlining adds to the name.
        (name.split('.').next(), value.allocated_size(layout))
    } else if value.is_variable() && isolate::is_programs_own(value) {
        // Clang puts the kernel's name in front, and linking may put a number behind.
        let is_word = |it: &&str| it.parse::<u32>().is_err();
        (
            name.rsplit('.').find(is_word),
            layout.size(value.value_type()),
        )
    } else {
        return None;
    };
    Some(Object::Variable {
        name: name.unwrap_or_default().into(),
        space: space::shared(value.ty()).unwrap_or(AddressSpace::Private),
        bytes: bytes.try_into().ok()?,
    })
}

/// Of an instruction or a constant expression.
pub fn opcode(value: Value) -> Option<Opcode> {
    let of_expression = || value.is_expression().then(|| value.expression_opcode());
    (value.is_instruction().then(|| value.opcode())).or_else(of_expression)
}

/// The pointers that one is made from.
fn sources(pointer: Value) -> Vec<Value> {
    use Opcode::*;
    match opcode(pointer) {
        Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMBitCast | LLVMFreeze) => {
            vec![pointer.operand(0)]
        }
        Some(LLVMSelect) => vec![pointer.operand(1), pointer.operand(2)],
        Some(LLVMPHI) => pointer.operands().collect(),
        _ => Vec::new(),
    }
}

/// The pointers that are made from no other, and that this one may come from.
fn roots(pointer: Value) -> Vec<Value> {
    reach([pointer], sources)
        .filter(|it| sources(*it).is_empty())
        .collect()
}
