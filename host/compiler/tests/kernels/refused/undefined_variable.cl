// error: undefined variable `table`
extern constant int table[];
kernel void k(global int *p) { *p = table[*p]; }
