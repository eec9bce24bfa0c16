// error: `k` has inline assembly
kernel void k(void) { __asm__ volatile("nop"); }
