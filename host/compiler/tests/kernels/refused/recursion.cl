// error: `fibonacci` is recursive
int fibonacci(int n) { return n < 2 ? get_global_id(0) : fibonacci(n - 1) + fibonacci(n - 2); }
kernel void k(global int *p) { *p = fibonacci(*p); }
