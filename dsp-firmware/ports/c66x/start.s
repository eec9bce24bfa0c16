; The vector table, and the few routines that Rust cannot express.

            .section .vectors
            .global reset, core_number, cycles, take_interrupt, await_doorbell, call_on_stack
            .align 1024

reset:      b .S2 start
            nop 5

; Every exception comes here. None is resumed, so the handler may take the whole stack.
            .align 32
            mvkl .S2 stack_top+-8,b15
            mvkh .S2 stack_top+-8,b15
            mvc .S2 nrp,b5
            mvc .S2 ierr,b6
            mv .L1X b5,a4
||          mvc .S2 efr,b4
            mv .L1X b6,a6
            callp .S2 exception,b3

            .align 32
            nop
            .align 32
            nop

; Interrupt 4, the doorbell. It is taken only in `await_doorbell`, and returns with interrupts off.
            .align 32
            mvc .S2 itsr,b5
            and .L2 -2,b5,b5
            mvc .S2 b5,itsr
            b .S2 irp
            nop 5

            .align 32
start:      mvkl .S2 stack_top+-8,b15
            mvkh .S2 stack_top+-8,b15
            mvkl .S2 reset,b5
            mvkh .S2 reset,b5
            mvc .S2 b5,istp
            mvc .S2 b5,tscl             ; Any write starts the counter.
            mvk .S2 0x12,b5             ; Interrupt 4, and NMI, without which nothing is taken.
            mvc .S2 b5,ier
            mvk .S2 0xc,b5              ; Internal and external exceptions.
            mvc .S2 b5,tsr
            callp .S2 main,b3

core_number:
            bnop .S2 b3,2
            mvc .S2 dnum,b5
            nop
            mv .L1X b5,a4

; Reading the low half latches the high one.
cycles:     b .S2 b3
            mvc .S2 tscl,b4
            mvc .S2 tsch,b5
            mv .L1X b4,a4
            mv .L1X b5,a5
            nop

; Clears the flag of interrupt 4, and returns what it was.
take_interrupt:
            b .S2 b3
            mvk .S2 0x10,b6
            mvc .S2 ifr,b5
            and .L2 b6,b5,b5
            mvc .S2 b5,icr
            mv .L1X b5,a4

; Waits for the doorbell. Enabling it in the packet of `idle` leaves no gap to lose it in.
await_doorbell:
            mvk .S2 1,b5
            mvc .S2 b5,csr
||          idle
            bnop .S2 b3,5

; Calls A6 with the arguments in A4 and B4, on the stack that ends at B6.
call_on_stack:
            stw .D2T2 b15,*-b6[1]
||          mv .L2X a6,b5
            stw .D2T2 b3,*-b6[2]
||          b .S2 b5
            sub .D2 b6,16,b15
            addkpc .S2 returned,b3,3
returned:   ldw .D2T2 *+b15[2],b3
            ldw .D2T2 *+b15[3],b15
            nop 3
            bnop .S2 b3,5
