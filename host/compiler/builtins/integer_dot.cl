// TI's overloads of `dot`, which are three of its intrinsics.

#include "generic.h"

int _dotpu4(int a, int b);
int _dotpsu4(int a, int b);
int _dotp2(int a, int b);

BUILTIN uint dot(uchar4 a, uchar4 b) { return _dotpu4(as_int(a), as_int(b)); }
BUILTIN int dot(char4 a, uchar4 b) { return _dotpsu4(as_int(a), as_int(b)); }
BUILTIN int dot(short2 a, short2 b) { return _dotp2(as_int(a), as_int(b)); }
