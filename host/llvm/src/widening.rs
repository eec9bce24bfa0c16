//! What it takes to build an instruction again, with other operands or on vectors.

use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;

use crate::{Builder, Opcode, Type, Value};

impl Type {
    bind! {
        pub fn times(self, lanes: u32) -> Self = LLVMVectorType(self, lanes);
        pub fn array(self, length: u64) -> Self = LLVMArrayType2(self, length);
    }
}

impl Value {
    bind! {
        pub fn is_parameter(self) -> bool = LLVMIsAArgument(self);
        pub fn is_binary(self) -> bool = LLVMIsABinaryOperator(self);
        /// Whether the operands of an `or` have no bit in common.
        pub fn is_disjoint(self) -> bool = LLVMGetIsDisjoint(self);
        pub fn integer_predicate(self) -> crate::Predicate = LLVMGetICmpPredicate(self);
        /// The value for which a `switch` takes a successor. The default is successor 0.
        pub fn case_value(self, successor: u32) -> Self = LLVMGetSwitchCaseValue(self, successor);
    }

    /// A terminator's successors: for a branch, first the one that a true condition leads to.
    pub fn targets(self) -> impl Iterator<Item = crate::Block> {
        let target = move |index| crate::ffi::FromC::from_c(ffi!(LLVMGetSuccessor(self, index)));
        (0..ffi!(LLVMGetNumSuccessors(self))).map(target)
    }

    /// What a `switch` or a conditional branch decides by.
    pub fn decider(self) -> Option<Self> {
        let decides = matches!(self.opcode(), Opcode::LLVMBr | Opcode::LLVMSwitch);
        (decides.then(|| self.operand(0))).filter(|it| !it.is_block())
    }

    /// A constant vector of words, in which `None` stands for poison.
    pub fn words(lanes: impl IntoIterator<Item = Option<u32>>) -> Self {
        let lane = |it: Option<u32>| it.map_or(Type::word().poison(), Self::word);
        Self::vector(&Vec::from_iter(lanes.into_iter().map(lane)))
    }
}

impl Builder {
    bind! {
        pub fn sub(&self, left: Value, right: Value) -> Value = LLVMBuildSub(self, left, right, c"");
        pub fn unreachable(&self) -> Value = LLVMBuildUnreachable(self);
        pub fn not(&self, value: Value) -> Value = LLVMBuildNot(self, value, c"");
        pub fn negate(&self, float: Value) -> Value = LLVMBuildFNeg(self, float, c"");
        /// `picks` are constant [`Value::words`], which count through both vectors.
        pub fn shuffle(&self, first: Value, second: Value, picks: Value) -> Value
            = LLVMBuildShuffleVector(self, first, second, picks, c"");
        pub fn compare_floats(&self, predicate: crate::FloatPredicate, left: Value, right: Value) -> Value
            = LLVMBuildFCmp(self, predicate, left, right, c"");
    }

    /// Compares as `original` does, which is an `icmp` or an `fcmp`.
    pub fn compare_like(&self, original: Value, left: Value, right: Value) -> Value {
        match original.opcode() {
            Opcode::LLVMICmp => self.compare(original.integer_predicate(), left, right),
            _ => self.compare_floats(original.float_test(), left, right),
        }
    }

    pub fn pick(&self, vector: Value, lanes: impl IntoIterator<Item = Option<u32>>) -> Value {
        self.shuffle(vector, vector.ty().poison(), Value::words(lanes))
    }

    pub fn splat(&self, scalar: Value, lanes: u32) -> Value {
        let first = self.insert_lane(scalar.ty().times(lanes).poison(), scalar, Value::word(0));
        self.pick(first, (0..lanes).map(|_| Some(0)))
    }

    /// Gives what follows the source line of an instruction.
    pub fn locate_at(&self, instruction: Value) {
        let location = ffi!(LLVMInstructionGetDebugLoc(instruction));
        ffi!(LLVMSetCurrentDebugLocation2(self, location));
    }
}
