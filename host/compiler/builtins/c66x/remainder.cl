// libclc's remainder divides several times. The helper behind `frem` only subtracts.

#include "../generic.h"

BUILTIN double fmod(double x, double y) { return __builtin_fmod(x, y); }
