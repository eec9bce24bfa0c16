// TI's intrinsics on packed halves and bytes, other than multiplies.

#include "paired.h"

// Halves

short2 _add2(short2 a, short2 b) { return a + b; }
short2 _sub2(short2 a, short2 b) { return a - b; }
short2 _sadd2(short2 a, short2 b) { return add_sat(a, b); }
short2 _ssub2(short2 a, short2 b) { return sub_sat(a, b); }
ushort2 _saddus2(ushort2 a, short2 b) { return convert_ushort2_sat(convert_int2(a) + convert_int2(b)); }
short4 _addsub2(short2 a, short2 b) { return (short4)(_sub2(a, b), _add2(a, b)); }
short4 _saddsub2(short2 a, short2 b) { return (short4)(_ssub2(a, b), _sadd2(a, b)); }
ushort2 _abs2(short2 a) { return min(abs(a), (ushort)SHRT_MAX); }
short2 _avg2(short2 a, short2 b) { return rhadd(a, b); }
short4 _davgnr2(short4 a, short4 b) { return hadd(a, b); }
short2 _max2(short2 a, short2 b) { return max(a, b); }
short2 _min2(short2 a, short2 b) { return min(a, b); }
short4 _dapys2(short4 signs, short4 b) { return select(b, sub_sat((short4)0, b), signs); }

PAIRED(_dadd2, _add2, short2)
PAIRED(_dsub2, _sub2, short2)
PAIRED(_dsadd2, _sadd2, short2)
PAIRED(_dssub2, _ssub2, short2)
PAIRED(_davg2, _avg2, short2)
PAIRED(_dmax2, _max2, short2)
PAIRED(_dmin2, _min2, short2)

// These shifts use five bits of their count.
ushort2 _shl2(ushort2 a, uint count) { return convert_ushort2(convert_uint2(a) << count); }
short2 _shr2(short2 a, uint count) { return convert_short2(convert_int2(a) >> count); }
ushort2 _shru2(ushort2 a, uint count) { return convert_ushort2(convert_uint2(a) >> count); }

PAIRED_SHIFT(_dshl2, _shl2, ushort2)
PAIRED_SHIFT(_dshr2, _shr2, short2)
PAIRED_SHIFT(_dshru2, _shru2, ushort2)

// A complex number has its real part in the high half.
short2 _crot90(short2 a) { return (short2)(a.y, sub_sat((short)0, a.x)); }
short2 _crot270(short2 a) { return (short2)(sub_sat((short)0, a.y), a.x); }
short4 _dcrot90(short4 a) { return (short4)(_crot90(a.lo), _crot90(a.hi)); }
short4 _dcrot270(short4 a) { return (short4)(_crot270(a.lo), _crot270(a.hi)); }

// Bytes

uchar4 _add4(uchar4 a, uchar4 b) { return a + b; }
uchar4 _sub4(uchar4 a, uchar4 b) { return a - b; }
uchar4 _saddu4(uchar4 a, uchar4 b) { return add_sat(a, b); }
uchar4 _subabs4(uchar4 a, uchar4 b) { return abs_diff(a, b); }
uchar4 _avgu4(uchar4 a, uchar4 b) { return rhadd(a, b); }
uchar4 _maxu4(uchar4 a, uchar4 b) { return max(a, b); }
uchar4 _minu4(uchar4 a, uchar4 b) { return min(a, b); }
uchar4 _bitc4(uchar4 a) { return popcount(a); }
uint2 _davgnru4(uint2 a, uint2 b) { return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f); }

PAIRED(_davgu4, _avgu4, uchar4)
PAIRED(_dmaxu4, _maxu4, uchar4)
PAIRED(_dminu4, _minu4, uchar4)

// From a lane to a bit, and back

static uint bits_of_halves(short2 is) { return (is.x & 1) | (is.y & 2); }
static uint bits_of_bytes(char4 is) { return (is.x & 1) | (is.y & 2) | (is.z & 4) | (is.w & 8); }

uint _cmpeq2(short2 a, short2 b) { return bits_of_halves(a == b); }
uint _cmpgt2(short2 a, short2 b) { return bits_of_halves(a > b); }
uint _cmpeq4(uchar4 a, uchar4 b) { return bits_of_bytes(a == b); }
uint _cmpgtu4(uchar4 a, uchar4 b) { return bits_of_bytes(a > b); }
short2 _xpnd2(uint bits) { return ((short)bits & (short2)(1, 2)) != (short)0; }
char4 _xpnd4(uint bits) { return ((char)bits & (char4)(1, 2, 4, 8)) != (char)0; }

PAIRED_COMPARISON(_dcmpeq2, _cmpeq2, short2, 2)
PAIRED_COMPARISON(_dcmpgt2, _cmpgt2, short2, 2)
PAIRED_COMPARISON(_dcmpeq4, _cmpeq4, uchar4, 4)
PAIRED_COMPARISON(_dcmpgtu4, _cmpgtu4, uchar4, 4)
PAIRED_EXPANSION(_dxpnd2, _xpnd2, 2)
PAIRED_EXPANSION(_dxpnd4, _xpnd4, 4)

// Packing, with the first operand's share above the second's

uint _pack2(uint a, uint b) { return a << 16 | (b & 0xffff); }
uint _packh2(uint a, uint b) { return (a & 0xffff0000) | b >> 16; }
uint _packhl2(uint a, uint b) { return (a & 0xffff0000) | (b & 0xffff); }
uint _packlh2(uint a, uint b) { return a << 16 | b >> 16; }
uchar4 _packl4(uchar4 a, uchar4 b) { return (uchar4)(b.even, a.even); }
uchar4 _packh4(uchar4 a, uchar4 b) { return (uchar4)(b.odd, a.odd); }
short2 _spack2(int a, int b) { return convert_short2_sat((int2)(b, a)); }
uchar4 _spacku4(short2 a, short2 b) { return convert_uchar4_sat((short4)(b, a)); }
uint _rpack2(int a, int b) { return _packh2(add_sat(a, a), add_sat(b, b)); }
uint2 _dpack2(uint a, uint b) { return (uint2)(_pack2(a, b), _packh2(a, b)); }
uint2 _dpackx2(uint a, uint b) { return (uint2)(_packlh2(a, b), _packlh2(b, a)); }
uint2 _dpacklh4(uchar4 a, uchar4 b) { return (uint2)(as_uint(_packl4(a, b)), as_uint(_packh4(a, b))); }
uint _shlmb(uint a, uint b) { return b << 8 | a >> 24; }
uint _shrmb(uint a, uint b) { return b >> 8 | a << 24; }
uchar4 _swap4(uchar4 a) { return a.yxwz; }

PAIRED(_dpackl2, _pack2, uint)
PAIRED(_dpackh2, _packh2, uint)
PAIRED(_dpackhl2, _packhl2, uint)
PAIRED(_dpacklh2, _packlh2, uint)
PAIRED(_dpackl4, _packl4, uchar4)
PAIRED(_dpackh4, _packh4, uchar4)
PAIRED(_dspacku4, _spacku4, short2)

// Unpacking

ushort2 _unpklu4(uchar4 a) { return convert_ushort2(a.lo); }
ushort2 _unpkhu4(uchar4 a) { return convert_ushort2(a.hi); }
uint2 _unpkbu4(uchar4 a) { return (uint2)(as_uint(_unpklu4(a)), as_uint(_unpkhu4(a))); }
int2 _unpkh2(short2 a) { return convert_int2(a); }
uint2 _unpkhu2(ushort2 a) { return convert_uint2(a); }
