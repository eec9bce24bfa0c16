; Routines that TI's compiler calls by conventions that C cannot follow. The EABI fixes their frames.

            .global __sidecore_set_data_pointer
            .global __c6xabi_push_rts, __c6xabi_pop_rts, __c6xabi_call_stub
            .align 32

; Our own code never touches B14, so each kernel calls this once, as it starts.
__sidecore_set_data_pointer:
            bnop .S2 b3,3
            mvkl .S2 __c6xabi_DSBT_BASE,b14
            mvkh .S2 __c6xabi_DSBT_BASE,b14

; A prologue. It returns to A3.
__c6xabi_push_rts:
            stw .D2T2 b14,*b15--[14]
            stdw .D2T2 b3:b2,*+b15[1]
||          b .S2X a3
            stdw .D2T1 a11:a10,*+b15[2]
            stdw .D2T2 b11:b10,*+b15[3]
            stdw .D2T1 a13:a12,*+b15[4]
            stdw .D2T2 b13:b12,*+b15[5]
            stdw .D2T1 a15:a14,*+b15[6]

; Its epilogue, which returns from the function.
__c6xabi_pop_rts:
            lddw .D2T2 *+b15[1],b3:b2
            lddw .D2T1 *+b15[2],a11:a10
            lddw .D2T2 *+b15[3],b11:b10
            lddw .D2T1 *+b15[4],a13:a12
            lddw .D2T2 *+b15[5],b13:b12
            lddw .D2T1 *+b15[6],a15:a14
            ldw .D2T2 *++b15[14],b14
            bnop .S2 b3,5

; Calls B31, and keeps some of the registers that a callee may change.
__c6xabi_call_stub:
            stw .D2T1 a2,*b15--[14]
            stdw .D2T1 a1:a0,*+b15[1]
            stdw .D2T1 a7:a6,*+b15[2]
            stdw .D2T2 b1:b0,*+b15[3]
            stdw .D2T2 b3:b2,*+b15[4]
            b .S2 b31
            stdw .D2T2 b5:b4,*+b15[5]
            stdw .D2T2 b7:b6,*+b15[6]
            addkpc .S2 called,b3,2
called:     lddw .D2T2 *+b15[4],b3:b2
            lddw .D2T1 *+b15[1],a1:a0
            lddw .D2T1 *+b15[2],a7:a6
            lddw .D2T2 *+b15[3],b1:b0
            lddw .D2T2 *+b15[5],b5:b4
            lddw .D2T2 *+b15[6],b7:b6
            ldw .D2T1 *++b15[14],a2
            bnop .S2 b3,5
