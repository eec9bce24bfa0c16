use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::LLVMPreferredAlignmentOfGlobal;
use llvm_sys::{LLVMAtomicOrdering, LLVMVisibility};

use crate::context::context;
use crate::ffi::{FromC, array, counted_bytes, counted_text, list};
use crate::{Layout, Linkage, Opcode, Type};

handle!(
    /// A constant, a global, a function, a parameter or an instruction.
    Value(LLVMValueRef)
);
handle!(Block(LLVMBasicBlockRef));
handle!(Use(LLVMUseRef));

/// Any value.
impl Value {
    bind! {
        pub fn ty(self) -> Type = LLVMTypeOf(self);
        pub fn set_name(self, name: &str) = LLVMSetValueName2(self, name, name.len());
        pub fn replace_with(self, other: Self) = LLVMReplaceAllUsesWith(self, other);
        pub fn operand(self, index: u32) -> Self = LLVMGetOperand(self, index);
        pub fn set_operand(self, index: u32, value: Self) = LLVMSetOperand(self, index, value);
        pub fn alignment(self) -> u32 = LLVMGetAlignment(self);
        pub fn set_alignment(self, bytes: u32) = LLVMSetAlignment(self, bytes);

        pub fn is_instruction(self) -> bool = LLVMIsAInstruction(self);
        pub fn is_constant(self) -> bool = LLVMIsAConstant(self);
        pub fn is_expression(self) -> bool = LLVMIsAConstantExpr(self);
        pub fn is_function(self) -> bool = LLVMIsAFunction(self);
        pub fn is_variable(self) -> bool = LLVMIsAGlobalVariable(self);
        pub fn is_block(self) -> bool = LLVMValueIsBasicBlock(self);
        pub fn is_cast(self) -> bool = LLVMIsACastInst(self);
        pub fn is_used(self) -> bool = LLVMGetFirstUse(self);
        fn is_integer(self) -> bool = LLVMIsAConstantInt(self);
        pub fn as_block(self) -> Block = LLVMValueAsBasicBlock(self);
        fn first_use(self) -> Option<Use> = LLVMGetFirstUse(self);
    }

    pub fn name(self) -> String {
        counted_text(|length: &mut usize| ffi!(LLVMGetValueName2(self, length)))
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..ffi!(LLVMGetNumOperands(self)) as u32).map(move |index| self.operand(index))
    }

    pub fn users(self) -> Vec<Self> {
        let uses = list(self.first_use(), Use::next);
        uses.into_iter().map(Use::user).collect()
    }
}

impl Use {
    bind! {
        fn next(self) -> Option<Self> = LLVMGetNextUse(self);
        fn user(self) -> Value = LLVMGetUser(self);
    }
}

/// Constants.
impl Value {
    bind! {
        pub fn vector(lanes: &[Self]) -> Self = LLVMConstVector(lanes, lanes.len());
        pub fn packed_struct(fields: &[Self]) -> Self
            = LLVMConstStructInContext(context(), fields, fields.len(), true);
        fn member(self, index: u32) -> Option<Self> = LLVMGetAggregateElement(self, index);
        pub fn expression_opcode(self) -> Opcode = LLVMGetConstOpcode(self);
        pub fn is_zero(self) -> bool = LLVMIsNull(self);
    }

    pub fn word(value: u32) -> Self {
        Type::word().constant(value.into())
    }

    /// An array of bytes.
    pub fn of_bytes(bytes: &[u8]) -> Self {
        let start = bytes.as_ptr().cast::<std::ffi::c_char>();
        Self::from_c(ffi!(LLVMConstStringInContext2(
            context(),
            start,
            bytes.len(),
            true
        )))
    }

    /// The contents, if this is an array of bytes.
    pub fn bytes(self) -> Option<Vec<u8>> {
        let is_bytes = bool::from_c(ffi!(LLVMIsAConstantDataArray(self)))
            && bool::from_c(ffi!(LLVMIsConstantString(self)));
        is_bytes.then(|| counted_bytes(|length: &mut usize| ffi!(LLVMGetAsString(self, length))))
    }

    /// The parts of a structure, an array or a vector.
    pub fn members(self) -> impl Iterator<Item = Self> {
        (0..).map_while(move |index| self.member(index))
    }

    /// The value of a constant integer, sign-extended.
    pub fn integer(self) -> Option<i64> {
        (self.is_integer() && self.ty().bits() <= 64).then(|| ffi!(LLVMConstIntGetSExtValue(self)))
    }
}

/// Functions and global variables.
impl Value {
    bind! {
        pub fn is_declaration(self) -> bool = LLVMIsDeclaration(self);
        pub fn linkage(self) -> Linkage = LLVMGetLinkage(self);
        pub fn set_linkage(self, linkage: Linkage) = LLVMSetLinkage(self, linkage);
        pub fn reset_visibility(self)
            = LLVMSetVisibility(self, LLVMVisibility::LLVMDefaultVisibility);
        /// The type of a variable's contents, or a function's signature.
        pub fn value_type(self) -> Type = LLVMGlobalGetValueType(self);
        pub fn initializer(self) -> Option<Self> = LLVMGetInitializer(self);
        pub fn set_initializer(self, value: Self) = LLVMSetInitializer(self, value);
        pub fn is_read_only(self) -> bool = LLVMIsGlobalConstant(self);
        pub fn set_read_only(self, read_only: bool) = LLVMSetGlobalConstant(self, read_only);
        pub fn delete_variable(self) = LLVMDeleteGlobal(self);

        pub fn convention(self) -> u32 = LLVMGetFunctionCallConv(self);
        pub fn set_convention(self, convention: u32) = LLVMSetFunctionCallConv(self, convention);
        pub fn entry_block(self) -> Block = LLVMGetEntryBasicBlock(self);
        pub fn append_block(self) -> Block = LLVMAppendBasicBlockInContext(context(), self, c"");
        pub fn parameter(self, index: u32) -> Self = LLVMGetParam(self, index);
        pub fn delete_function(self) = LLVMDeleteFunction(self);
    }

    pub fn is_intrinsic(self) -> bool {
        ffi!(LLVMGetIntrinsicID(self)) != 0
    }

    /// Where none is stated, the optimiser counts on more than the type's own.
    pub fn variable_alignment(self, layout: Layout) -> u32 {
        match self.alignment() {
            0 => ffi!(LLVMPreferredAlignmentOfGlobal(layout, self)),
            stated => stated,
        }
    }

    pub fn parameters(self) -> Vec<Self> {
        let count = ffi!(LLVMCountParams(self));
        array(count, |all| ffi!(LLVMGetParams(self, all)))
    }

    pub fn blocks(self) -> Vec<Block> {
        let count = ffi!(LLVMCountBasicBlocks(self));
        array(count, |all| ffi!(LLVMGetBasicBlocks(self, all)))
    }

    pub fn instructions(self) -> impl Iterator<Item = Self> {
        self.blocks().into_iter().flat_map(Block::instructions)
    }

    /// The calls of this function.
    pub fn calls(self) -> Vec<Self> {
        let mut users = self.users();
        users.retain(|it| it.callee() == Some(self));
        users
    }
}

/// Instructions.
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
