; The machine code of a binary like TI's. Names that it does not define go through trampolines.

; The kernel's old code, which calls what only TI's firmware has.
mirror:     callp .S2 barrier,b3
            callp .S2 ti_only,b3
            callp .S2 scale,b3

; abs(x * near_word / far_word), with callee-saved registers in use.
            .align 32
scale:      callp .S1 __c6xabi_push_rts,a3
            ldw .D2T1 *+b14[1],a10
            mvkl .S2 far_word,b10
            mvkh .S2 far_word,b10
            ldw .D2T2 *b10,b4
            nop 1
            mpy32 .M1 a4,a10,a4
            nop 3
            callp .S2 __c6xabi_divi,b3
            mvkl .S2 lookup,b31
            mvkh .S2 lookup,b31
            mvk .S1 -1,a6
            callp .S2 __c6xabi_call_stub,b3
            mpy32 .M1 a4,a6,a4
            nop 3
            callp .S2 abs,b3
            callp .S2 __c6xabi_pop_rts,b3

; Gives its argument, and changes a register that the stub must keep.
lookup:     bnop .S2 b3,4
            mvk .S1 0,a6

far_word:   .word 3
