// No device has instructions for these, so they are the full functions.

#include "generic.h"

#define NATIVE(N, name) BUILTIN float##N native_##name(float##N x) { return name(x); }

EACH_WIDTH(NATIVE, cos)
EACH_WIDTH(NATIVE, exp)
EACH_WIDTH(NATIVE, exp2)
EACH_WIDTH(NATIVE, exp10)
EACH_WIDTH(NATIVE, log)
EACH_WIDTH(NATIVE, log2)
EACH_WIDTH(NATIVE, log10)
EACH_WIDTH(NATIVE, sin)
EACH_WIDTH(NATIVE, tan)

#define POWER(N, ...) BUILTIN float##N native_powr(float##N x, float##N y) { return powr(x, y); }

EACH_WIDTH(POWER, )
