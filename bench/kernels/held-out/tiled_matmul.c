// Tiles are a GPU's concern: in C this is the plain product.
#define matmul tiled_matmul
#include "../tuning/matmul.c"
