; The vector table, and the few routines that Rust cannot express.

            .section .vectors
            .global reset, cycles, take_interrupt, await_doorbell
            .global call_on_stack, resume, resume_from_exception, trap
            .align 1024

reset:      b .S2 start
            nop 5

; Every exception comes here.
            .align 32
            b .S2 excepted
            nop 5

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

; Calls A6 with the arguments in A4 and B4, on the stack that ends at B6. The monitor's registers
; stay on its own stack, where WAY_BACK points meanwhile.
call_on_stack:
            stw .D2T2 b3,*b15--[14]
||          mvkl .S2 WAY_BACK,b7
            stdw .D2T1 a11:a10,*+b15[1]
||          mvkh .S2 WAY_BACK,b7
||          mv .L2X a6,b5
            stdw .D2T1 a13:a12,*+b15[2]
            stdw .D2T1 a15:a14,*+b15[3]
||          b .S2 b5
            stdw .D2T2 b11:b10,*+b15[4]
            stdw .D2T2 b13:b12,*+b15[5]
            stw .D2T2 b14,*+b15[12]
            stw .D2T2 b15,*b7
||          add .L2 -16,b6,b15
            addkpc .S2 resume,b3,0
; A refused store is reported only once it lands, which must be while the kernel can be blamed.
resume:     mfence
            mfence
            mvkl .S2 WAY_BACK,b7
            mvkh .S2 WAY_BACK,b7
            ldw .D2T2 *b7,b15
||          mvk .S2 0,b5
            nop 3
            stw .D2T2 b5,*b7
            ldw .D2T2 *+b15[14],b3
            ldw .D2T2 *+b15[12],b14
            lddw .D2T1 *+b15[1],a11:a10
            lddw .D2T1 *+b15[2],a13:a12
            lddw .D2T1 *+b15[3],a15:a14
            lddw .D2T2 *+b15[4],b11:b10
||          b .S2 b3
            lddw .D2T2 *+b15[5],b13:b12
            addk .S2 56,b15
            nop 3

; What was interrupted never goes on. So the handler may take the whole stack, or in a kernel all
; that the monitor does not use.
excepted:   mvkl .S2 WAY_BACK,b7
            mvkh .S2 WAY_BACK,b7
            ldw .D2T2 *b7,b0
            mvkl .S2 stack_top+-8,b15
            mvkh .S2 stack_top+-8,b15
            mvc .S2 nrp,b5
            mvc .S2 ierr,b7
      [b0]  mv .D2 b0,b15
||          mv .L1X b5,a4
||          mvc .S2 efr,b4
||          mv .L2 b3,b6
            mv .L1X b7,a6
            callp .S2 exception,b3

; Returns from the exception to `resume`, in the state that `start` set up.
resume_from_exception:
            mvc .S2 efr,b5
            mvc .S2 b5,ecr
            mvk .S2 0,b5
            mvc .S2 b5,ierr
            mvk .S2 0xc,b5
            mvc .S2 b5,ntsr
            mvkl .S2 resume,b5
            mvkh .S2 resume,b5
            mvc .S2 b5,nrp
            nop
            b .S2 nrp
            nop 5

trap:       b .S2 trapped
            mv .L1X b3,a4
            nop 4
