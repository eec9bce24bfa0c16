#define matmul sgemm
#include "../tuning/matmul.c"
