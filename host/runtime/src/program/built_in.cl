// TI OpenCL's two generic built-in kernels. Each is a task: one work-item does all of it.

kernel void tiocl_bik_memcpy_test(global char *to, global const char *from, int bytes) {
    for (int i = 0; i < bytes; i++)
        to[i] = from[i];
}

kernel void tiocl_bik_vecadd(global const int *a, global const int *b, global int *sum, int length) {
    for (int i = 0; i < length; i++)
        sum[i] = as_int(as_uint(a[i]) + as_uint(b[i]));
}
