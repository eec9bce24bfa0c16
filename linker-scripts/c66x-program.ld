/* A bare C66x program, all in DDR: what `clocl --executable` links unless it is given a script. */

SECTIONS
{
    .text     : ALIGN(1024) { *(.text* .init .fini) } > ddr
    .const    : ALIGN(128) { *(.const* .switch* .c6xabi.extab* .eh_frame .init_array* .fini_array*) } > ddr

    /* What GCC's and TI's compilers reach from B14. */
    .neardata : ALIGN(128) { __c6xabi_DSBT_BASE = .; *(.neardata* .rodata* .bss* .scommon) } > ddr

    .fardata  : { *(.fardata* .data*) } > ddr
    .far      : { *(.far* COMMON) } > ddr
    .heap     : ALIGN(8) { _end = .; end = .; } > ddr
}
