#include "limit.h"

kernel void scale(global float *x, float by) {
    size_t i = get_global_id(0);
    x[i] = clamp(x[i] * by, -LIMIT, LIMIT);
}
