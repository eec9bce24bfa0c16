// error: undefined function `missing`
int missing(int);
kernel void k(global int *p) { *p = missing(*p); }
