use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::*;

use crate::context::context;
use crate::ffi::ToC;
use crate::{Block, FloatPredicate, Opcode, Predicate, Type, Value};

pub struct Builder(LLVMBuilderRef);

impl ToC<LLVMBuilderRef> for &Builder {
    fn to_c(self) -> LLVMBuilderRef {
        self.0
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.0));
    }
}

impl Builder {
    pub fn at_end(block: Block) -> Self {
        let builder = Self(ffi!(LLVMCreateBuilderInContext(context())));
        builder.move_to(block);
        builder
    }

    pub fn before(instruction: Value) -> Self {
        let builder = Self::at_end(instruction.block());
        ffi!(LLVMPositionBuilderBefore(&builder, instruction));
        builder
    }

    /// Where a function's stack variables belong.
    pub fn at_start(function: Value) -> Self {
        let entry = function.entry_block();
        entry
            .first()
            .map_or_else(|| Self::at_end(entry), Self::before)
    }

    bind! {
        pub fn move_to(&self, block: Block) = LLVMPositionBuilderAtEnd(self, block);
        pub fn block(&self) -> Block = LLVMGetInsertBlock(self);

        pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value
            = LLVMBuildBinOp(self, opcode, left, right, c"");
        pub fn add(&self, left: Value, right: Value) -> Value = LLVMBuildAdd(self, left, right, c"");
        pub fn sub(&self, left: Value, right: Value) -> Value = LLVMBuildSub(self, left, right, c"");
        pub fn mul(&self, left: Value, right: Value) -> Value = LLVMBuildMul(self, left, right, c"");
        pub fn and(&self, left: Value, right: Value) -> Value = LLVMBuildAnd(self, left, right, c"");
        pub fn or(&self, left: Value, right: Value) -> Value = LLVMBuildOr(self, left, right, c"");
        pub fn not(&self, value: Value) -> Value = LLVMBuildNot(self, value, c"");
        pub fn negate(&self, float: Value) -> Value = LLVMBuildFNeg(self, float, c"");
        /// An unsigned sum that is known not to wrap.
        pub fn add_exact(&self, left: Value, right: Value) -> Value
            = LLVMBuildNUWAdd(self, left, right, c"");
        pub fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Value
            = LLVMBuildICmp(self, predicate, left, right, c"");
        pub fn compare_floats(&self, predicate: FloatPredicate, left: Value, right: Value) -> Value
            = LLVMBuildFCmp(self, predicate, left, right, c"");
        pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value
            = LLVMBuildSelect(self, condition, yes, no, c"");
        pub fn freeze(&self, value: Value) -> Value = LLVMBuildFreeze(self, value, c"");
        /// Gives the value itself if it has the type already.
        pub fn cast(&self, opcode: Opcode, value: Value, ty: Type) -> Value
            = LLVMBuildCast(self, opcode, value, ty, c"");
        pub fn insert_lane(&self, vector: Value, lane: Value, index: Value) -> Value
            = LLVMBuildInsertElement(self, vector, lane, index, c"");
        pub fn extract_lane(&self, vector: Value, index: Value) -> Value
            = LLVMBuildExtractElement(self, vector, index, c"");
        /// `picks` are constant [`Value::words`], which count through both vectors.
        pub fn shuffle(&self, first: Value, second: Value, picks: Value) -> Value
            = LLVMBuildShuffleVector(self, first, second, picks, c"");
        pub fn insert_member(&self, aggregate: Value, member: Value, index: u32) -> Value
            = LLVMBuildInsertValue(self, aggregate, member, index, c"");
        pub fn index(&self, ty: Type, base: Value, indices: &[Value]) -> Value
            = LLVMBuildGEP2(self, ty, base, indices, indices.len(), c"");
        /// An element of an array that is known to have it.
        pub fn element(&self, ty: Type, base: Value, index: Value) -> Value
            = LLVMBuildInBoundsGEP2(self, ty, base, &[index][..], 1u32, c"");
        /// A call whose signature need not be the one that the function was declared with.
        pub fn call_as(&self, ty: Type, function: Value, arguments: &[Value]) -> Value
            = LLVMBuildCall2(self, ty, function, arguments, arguments.len(), c"");
        pub fn phi(&self, ty: Type) -> Value = LLVMBuildPhi(self, ty, c"");

        pub fn jump(&self, to: Block) -> Value = LLVMBuildBr(self, to);
        pub fn branch(&self, condition: Value, yes: Block, no: Block) -> Value
            = LLVMBuildCondBr(self, condition, yes, no);
        pub fn switch(&self, value: Value, default: Block) -> Value
            = LLVMBuildSwitch(self, value, default, 0u32);
        pub fn unreachable(&self) -> Value = LLVMBuildUnreachable(self);
        pub fn ret(&self) -> Value = LLVMBuildRetVoid(self);

        /// These three use the type's own alignment.
        pub fn alloca(&self, ty: Type) -> Value = LLVMBuildAlloca(self, ty, c"");
        pub fn load(&self, ty: Type, from: Value) -> Value = LLVMBuildLoad2(self, ty, from, c"");
        pub fn store(&self, value: Value, to: Value) -> Value = LLVMBuildStore(self, value, to);
        pub fn copy(&self, to: Value, from: Value, size: u64, alignment: u32) -> Value
            = LLVMBuildMemCpy(self, to, alignment, from, alignment, Type::word().constant(size));
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        self.call_as(function.value_type(), function, arguments)
    }

    pub fn insert(&self, instruction: Value) -> Value {
        ffi!(LLVMInsertIntoBuilder(self, instruction));
        instruction
    }

    pub fn new_block(&self) -> Block {
        self.block().function().append_block()
    }

    /// Ends the current block and goes on in `block`.
    pub fn continue_in(&self, block: Block) {
        self.jump(block);
        self.move_to(block);
    }

    pub fn equal(&self, left: Value, right: Value) -> Value {
        self.compare(Predicate::LLVMIntEQ, left, right)
    }

    pub fn offset(&self, base: Value, bytes: Value) -> Value {
        self.element(Type::int(8), base, bytes)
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

impl Value {
    /// Sets the alignment of an access or a variable.
    pub fn aligned(self, bytes: u32) -> Self {
        self.set_alignment(bytes);
        self
    }
}
