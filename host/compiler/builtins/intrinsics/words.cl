// TI's intrinsics on whole words, and on 40-bit numbers held in 64 bits.

#include "paired.h"

// Moves and casts

uint _mvd(uint a) { return a; }
uint2 _dmv(uint high, uint low) { return (uint2)(low, high); }
uint2 _dmvd(uint high, uint low) { return (uint2)(low, high); }
uint2 _itoll(uint high, uint low) { return (uint2)(low, high); }
uint _hill(uint2 pair) { return pair.y; }
uint _loll(uint2 pair) { return pair.x; }
uint4 _ito128(uint w3, uint w2, uint w1, uint w0) { return (uint4)(w0, w1, w2, w3); }
uint4 _llto128(uint2 high, uint2 low) { return (uint4)(low, high); }
uint4 _dup32_128(uint word) { return word; }
uint2 _hi128(uint4 quad) { return quad.hi; }
uint2 _lo128(uint4 quad) { return quad.lo; }
uint _get32_128(uint4 quad, uint index) { return quad[index & 3]; }

// Sums

int _sadd(int a, int b) { return add_sat(a, b); }
int _ssub(int a, int b) { return sub_sat(a, b); }
int _abs(int a) { return min(abs(a), (uint)INT_MAX); }
uint _subc(uint a, uint b) { return a >= b ? (a - b) << 1 | 1 : a << 1; }
uint2 _addsub(uint a, uint b) { return (uint2)(a - b, a + b); }
int2 _saddsub(int a, int b) { return (int2)(_ssub(a, b), _sadd(a, b)); }
uint2 _dadd(uint2 a, uint2 b) { return a + b; }
uint2 _dadd_c(uint a, uint2 b) { return _dadd((uint2)a, b); }
uint2 _dsub(uint2 a, uint2 b) { return a - b; }
PAIRED(_dsadd, _sadd, int)
PAIRED(_dssub, _ssub, int)

// Forty bits

static long forty(long a) { return a << 24 >> 24; }
static long saturated_forty(long a) { return clamp(a, -(1L << 39), (1L << 39) - 1); }

long _lsadd(long a, long b) { return saturated_forty(forty(a) + forty(b)); }
long _lssub(long a, long b) { return saturated_forty(forty(a) - forty(b)); }
long _labs(long a) { return saturated_forty(abs(forty(a))); }
int _sat(long a) { return convert_int_sat(forty(a)); }
uint _lnorm(long a) { return clz(forty(a) ^ forty(a) >> 63) - 25; }

// Logic

uint _land(uint a, uint b) { return a && b; }
uint _landn(uint a, uint b) { return a && !b; }
uint _lor(uint a, uint b) { return a || b; }
uint2 _xorll_c(uint a, uint2 b) { return a ^ b; }

// Shifts, which use six bits of their count

static uint left(uint a, uint count) { return count & 32 ? 0 : a << count; }
static uint right(uint a, uint count) { return count & 32 ? 0 : a >> count; }
static int signed_right(int a, uint count) { return a >> (count & 32 ? 31 : count); }

PAIRED_SHIFT(_dshl, left, uint)
PAIRED_SHIFT(_dshru, right, uint)
PAIRED_SHIFT(_dshr, signed_right, int)

uint _rotl(uint a, uint count) { return rotate(a, count); }
int _sshl(int a, uint count) { return convert_int_sat((long)a << min(count & 63, 32u)); }
int _sshvl(int a, int count) { return count < 0 ? a >> -max(count, -31) : _sshl(a, min(count, 31)); }
int _sshvr(int a, int count) { return _sshvl(a, -max(count, -31)); }

// Bit fields. Each takes two five-bit numbers, apart or side by side in a register.

static uint field(uint lowest, uint highest) { return ~0u << lowest & ~0u >> (31 - highest); }

int _ext(int a, uint up, uint down) { return a << up >> down; }
uint _extu(uint a, uint up, uint down) { return a << up >> down; }
uint _set(uint a, uint lowest, uint highest) { return a | field(lowest, highest); }
uint _clr(uint a, uint lowest, uint highest) { return a & ~field(lowest, highest); }
int _extr(int a, uint both) { return _ext(a, both >> 5, both); }
uint _extur(uint a, uint both) { return _extu(a, both >> 5, both); }
uint _setr(uint a, uint both) { return _set(a, both >> 5, both); }
uint _clrr(uint a, uint both) { return _clr(a, both >> 5, both); }

// Counting and moving bits

uint _lmbd(uint bit, uint a) { return clz(bit & 1 ? a : ~a); }
uint _norm(int a) { return clz(a ^ a >> 31) - 1; }
uint _bitr(uint a) { return __builtin_bitreverse32(a); }

// Swaps the bits of `mask` with those that are `distance` above them.
static uint swapped(uint a, uint mask, uint distance)
{
    uint differing = (a ^ a >> distance) & mask;
    return a ^ differing ^ differing << distance;
}

uint _shfl(uint a)
{
    a = swapped(swapped(a, 0x0000ff00, 8), 0x00f000f0, 4);
    return swapped(swapped(a, 0x0c0c0c0c, 2), 0x22222222, 1);
}

uint _deal(uint a)
{
    a = swapped(swapped(a, 0x22222222, 1), 0x0c0c0c0c, 2);
    return swapped(swapped(a, 0x00f000f0, 4), 0x0000ff00, 8);
}

ulong _shfl3(ushort2 a, ushort2 b)
{
    ulong woven = 0;
    for (int n = 0; n < 16; n++)
        woven |= (ulong)((a.y >> n & 1) << 2 | (a.x >> n & 1) << 1 | (b.x >> n & 1)) << 3 * n;
    return woven;
}
