/* The firmware of the `qemu` device. QEMU loads every section in place. */

INCLUDE memory.ld /* written from boards/machines/mps3-an547.toml */

ENTRY(reset)

SECTIONS
{
    .vectors : { KEEP(*(.vectors)) } > code
    .text    : { *(.text .text.*) } > code
    .rodata  : { *(.rodata .rodata.*) } > code
    .data    : { *(.data .data.*) } > data
    .bss     : { *(.bss .bss.*) } > data

    /DISCARD/ : { *(.ARM.exidx .ARM.exidx.* .ARM.extab.*) }
}

/* Faults are handled on a stack of their own, so an overflow can still be reported. */
fault_stack_top = ORIGIN(data) + LENGTH(data);
