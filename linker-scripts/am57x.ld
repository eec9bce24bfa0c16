/* The C66x firmware on AM57x. Local memory and the cache leave only 32 KiB of L2, so the code is in
   a carveout, which Linux maps at the board's `linux.code`. All that is written is in L2. */

ENTRY(reset)

SECTIONS
{
    .text           : ALIGN(1024) { *(.vectors) *(.text*) } > code
    .const          : { *(.const*) } > code

    /* First, so that it overflows into a hole. */
    .stack          : { *(.stack) stack_top = .; } > l2
    .resource_table : ALIGN(128) { *(.resource_table) } > l2
    .trace          : ALIGN(128) { *(.trace) } > l2
    .platform       : ALIGN(128) { *(.platform) } > l2
    .data           : { *(.fardata*) *(.far*) } > l2
    .free_sram      : ALIGN(128) { } > l2
}
