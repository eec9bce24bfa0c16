// TI's intrinsics that multiply integers.

#include "paired.h"

static long rounded(long a, int shift) { return (a + (1L << (shift - 1))) >> shift; }
static long2 both_rounded(long2 a, int shift) { return (a + (1L << (shift - 1))) >> shift; }
static short2 rounded_halves(long2 a, int shift) { return convert_short2_sat(both_rounded(a, shift)); }

// A half by a half

#define HALVES(name, A, i, B, j) \
    uint name(A##2 a, B##2 b) { return (uint)a.i * (uint)b.j; }
#define EACH_SIGN(ss, uu, us, su, i, j) \
    HALVES(ss, short, i, short, j) HALVES(uu, ushort, i, ushort, j) \
    HALVES(us, ushort, i, short, j) HALVES(su, short, i, ushort, j)

EACH_SIGN(_mpy, _mpyu, _mpyus, _mpysu, lo, lo)
EACH_SIGN(_mpyh, _mpyhu, _mpyhus, _mpyhsu, hi, hi)
EACH_SIGN(_mpyhl, _mpyhlu, _mpyhuls, _mpyhslu, hi, lo)
EACH_SIGN(_mpylh, _mpylhu, _mpyluhs, _mpylshu, lo, hi)

static int doubled(int a) { return add_sat(a, a); }

int _smpy(short2 a, short2 b) { return doubled(a.lo * b.lo); }
int _smpyh(short2 a, short2 b) { return doubled(a.hi * b.hi); }
int _smpyhl(short2 a, short2 b) { return doubled(a.hi * b.lo); }
int _smpylh(short2 a, short2 b) { return doubled(a.lo * b.hi); }

// A half by a word

long _mpylill(short2 a, int b) { return (long)a.lo * b; }
long _mpyhill(short2 a, int b) { return (long)a.hi * b; }
int _mpylir(short2 a, int b) { return rounded(_mpylill(a, b), 15); }
int _mpyhir(short2 a, int b) { return rounded(_mpyhill(a, b), 15); }
int2 _mpy2ir(short2 a, int b) { return convert_int2_sat(both_rounded(convert_long2(a) * b, 15)); }

// A word by a word

uint _mpy32(uint a, uint b) { return a * b; }
long _mpy32ll(int a, int b) { return (long)a * b; }
long _mpyidll(int a, int b) { return _mpy32ll(a, b); }
long _mpy32su(int a, uint b) { return (long)a * b; }
long _mpy32us(uint a, int b) { return (long)a * b; }
ulong _mpy32u(uint a, uint b) { return (ulong)a * b; }
int _smpy32(int a, int b) { return convert_int_sat(_mpy32ll(a, b) >> 31); }
uint4 _qmpy32(uint4 a, uint4 b) { return a * b; }

int4 _qsmpy32r1(int4 a, int4 b)
{
    return convert_int4_sat((convert_long4(a) * convert_long4(b) + (1 << 30)) >> 31);
}

// Lane by lane

int2 _mpy2ll(short2 a, short2 b) { return convert_int2(a) * convert_int2(b); }
uint2 _mpyu2(ushort2 a, ushort2 b) { return (uint2)(_mpyu(a, b), _mpyhu(a, b)); }
int2 _smpy2ll(short2 a, short2 b) { return (int2)(_smpy(a, b), _smpyh(a, b)); }
ushort4 _mpyu4ll(uchar4 a, uchar4 b) { return convert_ushort4(a) * convert_ushort4(b); }
short4 _mpysu4ll(char4 a, uchar4 b) { return convert_short4(a) * convert_short4(b); }

PAIRED_PRODUCT(_dmpy2, _mpy2ll, short2, short2)
PAIRED_PRODUCT(_dmpyu2, _mpyu2, ushort2, ushort2)
PAIRED_PRODUCT(_dsmpy2, _smpy2ll, short2, short2)
PAIRED_PRODUCT(_dmpyu4, _mpyu4ll, uchar4, uchar4)
PAIRED_PRODUCT(_dmpysu4, _mpysu4ll, char4, uchar4)

// Dot products

static long sum(int2 terms) { return (long)terms.x + terms.y; }
static int sum_of_four(int4 terms) { return terms.x + terms.y + terms.z + terms.w; }
static int2 mixed_products(short2 a, ushort2 b) { return convert_int2(a) * convert_int2(b); }

long _ldotp2(short2 a, short2 b) { return sum(_mpy2ll(a, b)); }
int _dotp2(short2 a, short2 b) { return _ldotp2(a, b); }
uint _dotpn2(short2 a, short2 b) { return _mpyh(a, b) - _mpy(a, b); }
int _dotprsu2(short2 a, ushort2 b) { return rounded(sum(mixed_products(a, b)), 16); }
int _dotpnrsu2(short2 a, ushort2 b) { return rounded(sum(mixed_products(a, b) * (int2)(-1, 1)), 16); }
int _dotpu4(uchar4 a, uchar4 b) { return sum_of_four(convert_int4(a) * convert_int4(b)); }
int _dotpsu4(char4 a, uchar4 b) { return sum_of_four(convert_int4(a) * convert_int4(b)); }

long _dotp4hll(short4 a, short4 b) { return _ldotp2(a.lo, b.lo) + _ldotp2(a.hi, b.hi); }
int _dotp4h(short4 a, short4 b) { return _dotp4hll(a, b); }
int2 _ddotp4h(short8 a, short8 b) { return (int2)(_dotp4h(a.lo, b.lo), _dotp4h(a.hi, b.hi)); }

long _dotpsu4hll(short4 a, ushort4 b)
{
    return sum(mixed_products(a.lo, b.lo)) + sum(mixed_products(a.hi, b.hi));
}

int _dotpsu4h(short4 a, ushort4 b) { return _dotpsu4hll(a, b); }
int2 _ddotpsu4h(short8 a, ushort8 b) { return (int2)(_dotpsu4h(a.lo, b.lo), _dotpsu4h(a.hi, b.hi)); }

int2 _ddotp4(short2 a, char4 b)
{
    return (int2)(_dotp2(a, convert_short2(b.lo)), _dotp2(a, convert_short2(b.hi)));
}

static long2 sliding(short3 a, short2 b) { return (long2)(_ldotp2(a.xy, b), _ldotp2(a.yz, b)); }

int2 _ddotpl2(short4 a, short2 b) { return convert_int2_sat(sliding(a.xyz, b)); }
int2 _ddotph2(short4 a, short2 b) { return convert_int2_sat(sliding(a.yzw, b)); }
short2 _ddotpl2r(short4 a, short2 b) { return rounded_halves(sliding(a.xyz, b), 16); }
short2 _ddotph2r(short4 a, short2 b) { return rounded_halves(sliding(a.yzw, b), 16); }

// Complex numbers, with the real part in the high half

static long2 times(short2 a, short2 b) { return (long2)(_ldotp2(a, b.yx), (int)_dotpn2(a, b)); }
static long2 times_conjugate(short2 a, short2 b) { return (long2)((int)_dotpn2(a.yx, b), _ldotp2(a, b)); }

int2 _cmpy(short2 a, short2 b) { return convert_int2_sat(times(a, b)); }
short2 _cmpyr(short2 a, short2 b) { return rounded_halves(times(a, b), 16); }
short2 _cmpyr1(short2 a, short2 b) { return rounded_halves(times(a, b), 15); }
static int2 ccmpy(short2 a, short2 b) { return convert_int2_sat(times_conjugate(a, b)); }
static short2 ccmpyr1(short2 a, short2 b) { return rounded_halves(times_conjugate(a, b), 15); }

PAIRED_PRODUCT(_dcmpy, _cmpy, short2, short2)
PAIRED_PRODUCT(_dccmpy, ccmpy, short2, short2)
PAIRED(_dcmpyr1, _cmpyr1, short2)
PAIRED(_dccmpyr1, ccmpyr1, short2)

// The sum of two products of words may need 65 bits, and its half does not.
static int q31_sum(long a, long b) { return convert_int_sat(rounded(hadd(a, b), 30)); }

int2 _cmpy32r1(int2 a, int2 b)
{
    return (int2)(q31_sum(_mpy32ll(a.x, b.y), _mpy32ll(a.y, b.x)),
                  q31_sum(_mpy32ll(a.y, b.y), -_mpy32ll(a.x, b.x)));
}

int2 _ccmpy32r1(int2 a, int2 b)
{
    return (int2)(q31_sum(_mpy32ll(a.x, b.y), -_mpy32ll(a.y, b.x)),
                  q31_sum(_mpy32ll(a.y, b.y), _mpy32ll(a.x, b.x)));
}

// A row of two, or its conjugate, times a matrix of two rows.
#define MATRIX(exact, rounding, times) \
    static long4 by_matrix_##times(short4 row, short8 m) \
    { \
        return (long4)(times(m.s01, row.lo) + times(m.s45, row.hi), \
                       times(m.s23, row.lo) + times(m.s67, row.hi)); \
    } \
    int4 exact(short4 row, short8 m) { return convert_int4_sat(by_matrix_##times(row, m)); } \
    short4 rounding(short4 row, short8 m) \
    { \
        long4 sums = by_matrix_##times(row, m); \
        return (short4)(rounded_halves(sums.lo, 15), rounded_halves(sums.hi, 15)); \
    }

MATRIX(_cmatmpy, _cmatmpyr1, times)
MATRIX(_ccmatmpy, _ccmatmpyr1, times_conjugate)

// Polynomials over GF(2), with the generators that a core has after a reset

uint _xormpy(uint a, uint b)
{
    uint product = 0;
    for (int n = 0; n < 9; n++)
        product ^= b >> n & 1 ? a << n : 0;
    return product;
}

uint _gmpy(uint a, uint b) { return _xormpy(a, b); }

uchar4 _gmpy4(uchar4 a, uchar4 b)
{
    uchar4 product = 0;
    for (int n = 0; n < 8; n++, b += b)
        product = (product + product) ^ select((uchar4)0, (uchar4)0x1d, product) ^ select((uchar4)0, a, b);
    return product;
}
