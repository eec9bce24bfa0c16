// error: kernel `k` has more than 2048 bytes of arguments
typedef struct { int values[512]; } large;
kernel void k(large l, char c) {}
