//! Instructions, and the blocks that hold them.

use std::slice;

use llvm_sys::LLVMAtomicOrdering;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::ffi::{FromC, counted_text, list};
use crate::{AtomicUpdate, FloatPredicate, Layout, Opcode, Predicate, Type, Value};

handle!(Block(LLVMBasicBlockRef));

impl Value {
    bind! {
        pub fn opcode(self) -> Opcode = LLVMGetInstructionOpcode(self);
        pub fn block(self) -> Block = LLVMGetInstructionParent(self);
        pub fn next(self) -> Option<Self> = LLVMGetNextInstruction(self);
        pub fn erase(self) = LLVMInstructionEraseFromParent(self);
        /// A copy that is in no block yet.
        pub fn duplicate(self) -> Self = LLVMInstructionClone(self);
        pub fn allocated_type(self) -> Type = LLVMGetAllocatedType(self);
        /// Takes back a `getelementptr`'s promises to stay in bounds and not to wrap.
        pub fn allow_any_address(self) = LLVMGEPSetNoWrapFlags(self, 0u32);
        pub fn indexed_type(self) -> Type = LLVMGetGEPSourceElementType(self);
        pub fn called_type(self) -> Type = LLVMGetCalledFunctionType(self);
        pub fn argument_count(self) -> u32 = LLVMGetNumArgOperands(self);
        pub fn set_call_convention(self, convention: u32)
            = LLVMSetInstructionCallConv(self, convention);
        pub fn takes_fast_math(self) -> bool = LLVMCanValueUseFastMathFlags(self);
        pub fn fast_math(self) -> u32 = LLVMGetFastMathFlags(self);
        pub fn set_fast_math(self, flags: u32) = LLVMSetFastMathFlags(self, flags);
        pub fn add_case(self, value: Self, block: Block) = LLVMAddCase(self, value, block);
        pub fn add_incoming(self, value: Self, block: Block)
            = LLVMAddIncoming(self, &[value][..], &[block][..], 1u32);
        fn incoming_block(self, index: u32) -> Block = LLVMGetIncomingBlock(self, index);
        fn is_volatile(self) -> bool = LLVMGetVolatile(self);
        fn ordering(self) -> LLVMAtomicOrdering = LLVMGetOrdering(self);
        pub fn called(self) -> Self = LLVMGetCalledValue(self);
        pub fn is_tail_call(self) -> bool = LLVMIsTailCall(self);
        pub fn float_test(self) -> FloatPredicate = LLVMGetFCmpPredicate(self);
        pub fn atomic_update(self) -> AtomicUpdate = LLVMGetAtomicRMWBinOp(self);
        pub fn never_wraps_signed(self) -> bool = LLVMGetNSW(self);
        pub fn never_wraps_unsigned(self) -> bool = LLVMGetNUW(self);
        pub fn is_binary(self) -> bool = LLVMIsABinaryOperator(self);
        /// Whether the operands of an `or` have no bit in common.
        pub fn is_disjoint(self) -> bool = LLVMGetIsDisjoint(self);
        pub fn integer_predicate(self) -> Predicate = LLVMGetICmpPredicate(self);
        /// The value for which a `switch` takes a successor. The default is successor 0.
        pub fn case_value(self, successor: u32) -> Self = LLVMGetSwitchCaseValue(self, successor);
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.is_instruction() && self.opcode() == opcode
    }

    pub fn replace_and_erase(self, other: Self) {
        self.replace_with(other);
        self.erase();
    }

    /// The size of a stack variable.
    pub fn allocated_size(self, layout: Layout) -> u64 {
        let count = self.operand(0).integer().expect("the size is constant");
        layout.size(self.allocated_type()) * count as u64
    }

    /// The function, if this is a direct call.
    pub fn callee(self) -> Option<Self> {
        let called = self.is(Opcode::LLVMCall).then(|| self.called());
        called.filter(|it| it.is_function())
    }

    pub fn calls_intrinsic(self, prefix: &str) -> bool {
        let named = |it: Self| it.is_intrinsic() && it.name().starts_with(prefix);
        self.callee().is_some_and(named)
    }

    pub fn arguments(self) -> impl Iterator<Item = Self> {
        self.operands().take(self.argument_count() as usize)
    }

    pub fn incoming(self) -> impl Iterator<Item = (Self, Block)> {
        let blocks = (0..).map(move |index| self.incoming_block(index));
        self.operands().zip(blocks)
    }

    /// Whether a load or a store acquires or releases.
    pub fn synchronises(self) -> bool {
        use LLVMAtomicOrdering::*;
        !matches!(
            self.ordering(),
            LLVMAtomicOrderingNotAtomic | LLVMAtomicOrderingUnordered | LLVMAtomicOrderingMonotonic
        )
    }

    /// The address, if this is a load or a store that is neither volatile nor atomic.
    pub fn plain_access(self) -> Option<Self> {
        let address = match self.opcode() {
            Opcode::LLVMLoad => self.operand(0),
            Opcode::LLVMStore => self.operand(1),
            _ => return None,
        };
        let atomic = self.ordering() != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic;
        (!atomic && !self.is_volatile()).then_some(address)
    }

    /// A terminator's successors: for a branch, first the one that a true condition leads to.
    pub fn targets(self) -> impl Iterator<Item = Block> {
        let target = move |index| FromC::from_c(ffi!(LLVMGetSuccessor(self, index)));
        (0..ffi!(LLVMGetNumSuccessors(self))).map(target)
    }

    /// What a `switch` or a conditional branch decides by.
    pub fn decider(self) -> Option<Self> {
        let decides = matches!(self.opcode(), Opcode::LLVMBr | Opcode::LLVMSwitch);
        (decides.then(|| self.operand(0))).filter(|it| !it.is_block())
    }

    /// The lanes that a shuffle takes, counting through both of its operands.
    pub fn shuffled_lanes(self) -> impl Iterator<Item = Option<usize>> {
        let lanes = 0..ffi!(LLVMGetNumMaskElements(self));
        lanes.map(move |lane| ffi!(LLVMGetMaskValue(self, lane)).try_into().ok())
    }

    /// The way to the member that `extractvalue` or `insertvalue` names.
    pub fn member_path(self) -> Vec<u32> {
        let (start, count) = (ffi!(LLVMGetIndices(self)), ffi!(LLVMGetNumIndices(self)));
        // SAFETY: the instruction holds that many indices.
        unsafe { slice::from_raw_parts(start, count as usize) }.to_vec()
    }

    /// The file and line, if the module has them.
    pub fn source_line(self) -> Option<(String, u32)> {
        let line = ffi!(LLVMGetDebugLocLine(self));
        let file = || counted_text(|length: &mut u32| ffi!(LLVMGetDebugLocFilename(self, length)));
        (line != 0).then(|| (file(), line))
    }
}

impl Block {
    bind! {
        pub fn function(self) -> Value = LLVMGetBasicBlockParent(self);
        pub fn as_value(self) -> Value = LLVMBasicBlockAsValue(self);
        pub fn terminator(self) -> Value = LLVMGetBasicBlockTerminator(self);
        /// What C spells `&&label`.
        pub fn address(self) -> Value = LLVMBlockAddress(self.function(), self);
        pub fn first(self) -> Option<Value> = LLVMGetFirstInstruction(self);
    }

    pub fn instructions(self) -> Vec<Value> {
        list(self.first(), Value::next)
    }

    pub fn phis(self) -> impl Iterator<Item = Value> {
        let all = std::iter::successors(self.first(), |it| it.next());
        all.take_while(|it| it.is(Opcode::LLVMPHI))
    }

    pub fn successors(self) -> impl Iterator<Item = Self> {
        let operands = self.terminator().operands();
        operands.filter(|it| it.is_block()).map(Value::as_block)
    }
}
