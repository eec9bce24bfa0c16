/* The C66x firmware on KeyStone II. With no IOMMU, L2 is the only memory at a known address that
   Linux can load. */

ENTRY(reset)

SECTIONS
{
    /* First, so that it overflows into a hole. */
    .stack          : { *(.stack) stack_top = .; } > l2
    .text           : ALIGN(1024) { *(.vectors) *(.text*) } > l2
    .const          : { *(.const*) } > l2
    .resource_table : ALIGN(128) { *(.resource_table) } > l2
    .trace          : ALIGN(128) { *(.trace) } > l2
    .platform       : ALIGN(128) { *(.platform) } > l2
    .data           : { *(.fardata*) *(.far*) } > l2
    .free_sram      : ALIGN(128) { } > l2
}
