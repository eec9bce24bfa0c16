/* The C66x's intrinsics, for C and OpenCL C on every device. */

#ifndef SIDECORE_C6X_H
#define SIDECORE_C6X_H

#include "dsp_c.h"

/* TI gives some operands one type in OpenCL C and another in C. The bits are the same. */
#ifdef __OPENCL_C_VERSION__
#define __C6X_TYPE(name, opencl, c) typedef opencl name;
#else
#define __C6X_TYPE(name, opencl, c) typedef c name;
#endif

__C6X_TYPE(__x128_t, uint4, unsigned __attribute__((__vector_size__(16))))
__C6X_TYPE(__float2_t, float2, double)
__C6X_TYPE(__int40_t, long, long long)
__C6X_TYPE(__word, int, unsigned)
__C6X_TYPE(__pair, long, long long)
__C6X_TYPE(__c6x_char8, char8, long long)
__C6X_TYPE(__c6x_uchar8, uchar8, long long)
__C6X_TYPE(__c6x_short2, short2, unsigned)
__C6X_TYPE(__c6x_ushort2, ushort2, unsigned)
__C6X_TYPE(__c6x_short4, short4, long long)
__C6X_TYPE(__c6x_ushort4, ushort4, long long)
__C6X_TYPE(__c6x_short8, short8, __x128_t)
__C6X_TYPE(__c6x_ushort8, ushort8, __x128_t)
__C6X_TYPE(__c6x_int2, int2, long long)
__C6X_TYPE(__c6x_uint2, uint2, long long)
__C6X_TYPE(__c6x_int4, int4, __x128_t)
__C6X_TYPE(__c6x_float4, float4, __x128_t)

/* Each line gives a result, the operands, and the names of all that have these types. */
#define __C6X(result, operands, ...) __attribute__((__const__)) __typeof__(result operands) __VA_ARGS__;

/* Promises the optimiser that a condition holds. */
#define _nassert(condition) __builtin_assume(condition)

/* Words */
__C6X(int, (int), _abs, _mvd)
__C6X(int, (int, int), _sadd, _ssub, _sshl, _sshvl, _sshvr, _extr, _land, _landn, _lor)
__C6X(__word, (int), _norm, _bitr, _deal, _shfl)
__C6X(__word, (int, int), _subc, _lmbd, _rotl, _extur, _setr, _clrr)
__C6X(int, (int, int, int), _ext)
__C6X(__word, (int, int, int), _extu, _set, _clr)
__C6X(__pair, (int, int), _addsub, _saddsub, _shfl3, _dmv, _dmvd)
__C6X(__pair, (int, __pair), _dadd_c, _xorll_c)
__C6X(__pair, (__pair, int), _dshl, _dshr, _dshru)
__C6X(__pair, (__pair, __pair), _dadd, _dsub, _dsadd, _dssub)

/* Forty bits */
__C6X(__int40_t, (__int40_t), _labs)
__C6X(__int40_t, (__int40_t, __int40_t), _lsadd, _lssub)
__C6X(int, (__int40_t), _sat)
__C6X(__word, (__int40_t), _lnorm)

/* Packed halves */
__C6X(int, (int), _abs2, _crot90, _crot270)
__C6X(int, (int, int), _add2, _sub2, _sadd2, _ssub2, _saddus2, _avg2, _max2, _min2, _cmpeq2, _cmpgt2, _shr2)
__C6X(__word, (int), _xpnd2)
__C6X(__word, (int, int), _shru2)
__C6X(unsigned, (int, int), _shl2)
__C6X(unsigned, (__pair, __pair), _dcmpeq2, _dcmpgt2)
__C6X(__pair, (int), _dxpnd2)
__C6X(__pair, (__pair), _dcrot90, _dcrot270)
__C6X(__pair, (int, int), _addsub2, _saddsub2)
__C6X(__pair, (__pair, int), _dshl2, _dshr2, _dshru2)
__C6X(__pair, (__pair, __pair), _dadd2, _dsub2, _dsadd2, _dssub2, _davg2, _davgnr2, _dmax2, _dmin2, _dapys2)

/* Packed bytes */
__C6X(int, (int, int), _add4, _sub4, _subabs4, _cmpeq4)
__C6X(__word, (int), _bitc4, _xpnd4)
__C6X(__word, (int, int), _saddu4, _avgu4, _maxu4, _minu4, _cmpgtu4)
__C6X(unsigned, (__pair, __pair), _dcmpeq4, _dcmpgtu4)
__C6X(__pair, (int), _dxpnd4)
__C6X(__pair, (__pair, __pair), _davgu4, _davgnru4, _dmaxu4, _dminu4)

/* Packing */
__C6X(int, (int, int), _spack2)
__C6X(__word, (int), _swap4, _unpklu4, _unpkhu4)
__C6X(__word, (int, int), _pack2, _packh2, _packhl2, _packlh2, _packl4, _packh4, _spacku4, _rpack2, _shlmb, _shrmb)
__C6X(__pair, (int), _unpkbu4, _unpkh2, _unpkhu2)
__C6X(__pair, (int, int), _dpack2, _dpackx2, _dpacklh4)
__C6X(__pair, (__pair, __pair), _dpackl2, _dpackh2, _dpackhl2, _dpacklh2, _dpackl4, _dpackh4, _dspacku4)

/* Multiplies */
__C6X(int, (int, int), _mpy, _mpyus, _mpysu, _mpyh, _mpyhus, _mpyhsu, _mpyhl, _mpyhuls, _mpyhslu, _mpylh, _mpyluhs, _mpylshu)
__C6X(int, (int, int), _smpy, _smpyh, _smpyhl, _smpylh, _mpylir, _mpyhir, _mpy32, _smpy32, _gmpy4)
__C6X(__word, (int, int), _mpyu, _mpyhu, _mpyhlu, _mpylhu, _xormpy)
__C6X(unsigned, (int, int), _gmpy)
__C6X(__pair, (int, int), _mpylill, _mpyhill, _mpy2ir, _mpy32ll, _mpyidll, _mpy32su, _mpy32us, _mpy32u)
__C6X(__pair, (int, int), _mpy2ll, _mpyu2, _smpy2ll, _mpyu4ll, _mpysu4ll)
__C6X(__c6x_int4, (__c6x_short4, __c6x_short4), _dmpy2, _dsmpy2)
__C6X(__x128_t, (__c6x_ushort4, __c6x_ushort4), _dmpyu2)
__C6X(__c6x_short8, (__c6x_char8, __c6x_uchar8), _dmpysu4)
__C6X(__c6x_ushort8, (__c6x_uchar8, __c6x_uchar8), _dmpyu4)
__C6X(__c6x_int4, (__c6x_int4, __c6x_int4), _qmpy32, _qsmpy32r1)

/* Dot products */
__C6X(int, (int, int), _dotp2, _dotpn2, _dotprsu2, _dotpnrsu2, _dotpsu4)
__C6X(__word, (int, int), _dotpu4)
__C6X(int, (__pair, __pair), _dotp4h, _dotpsu4h)
__C6X(__word, (__pair, int), _ddotpl2r, _ddotph2r)
__C6X(__pair, (int, int), _ldotp2, _ddotp4)
__C6X(__pair, (__pair, int), _ddotpl2, _ddotph2)
__C6X(__pair, (__pair, __pair), _dotp4hll, _dotpsu4hll)
__C6X(__c6x_int2, (__c6x_short8, __c6x_short8), _ddotp4h)
__C6X(__c6x_int2, (__c6x_short8, __c6x_ushort8), _ddotpsu4h)

/* Complex multiplies */
__C6X(__word, (int, int), _cmpyr, _cmpyr1)
__C6X(__pair, (int, int), _cmpy)
__C6X(__pair, (__pair, __pair), _dcmpyr1, _dccmpyr1, _cmpy32r1, _ccmpy32r1)
__C6X(__c6x_int4, (__c6x_short4, __c6x_short4), _dcmpy, _dccmpy)
__C6X(__c6x_int4, (__c6x_short4, __c6x_short8), _cmatmpy, _ccmatmpy)
__C6X(__c6x_short4, (__c6x_short4, __c6x_short8), _cmatmpyr1, _ccmatmpyr1)

/* Floating point */
__C6X(float, (float), _fabsf, _rcpsp, _rsqrsp)
__C6X(double, (double), _fabs, _rcpdp, _rsqrdp)
__C6X(double, (float, float), _mpysp2dp)
__C6X(double, (float, double), _mpyspdp)
__C6X(__float2_t, (__float2_t, __float2_t), _daddsp, _dsubsp, _dmpysp, _complex_mpysp, _complex_conjugate_mpysp)
__C6X(__c6x_float4, (__float2_t, __float2_t), _cmpysp)
__C6X(__c6x_float4, (__c6x_float4, __c6x_float4), _qmpysp)
__C6X(int, (float), _spint)
__C6X(int, (double), _dpint)
__C6X(__c6x_int2, (__float2_t), _dspint)
__C6X(__c6x_short2, (__float2_t), _dspinth)
__C6X(__float2_t, (__c6x_int2), _dintsp)
__C6X(__float2_t, (__c6x_uint2), _dintspu)
__C6X(__float2_t, (__c6x_short2), _dinthsp)
__C6X(__float2_t, (__c6x_ushort2), _dinthspu)

/* Putting registers together and taking them apart */
__C6X(__pair, (int, int), _itoll)
__C6X(__word, (__pair), _hill, _loll)
__C6X(__x128_t, (int), _dup32_128)
__C6X(__x128_t, (int, int, int, int), _ito128)
__C6X(__x128_t, (__pair, __pair), _llto128)
__C6X(__pair, (__x128_t), _hi128, _lo128)
__C6X(unsigned, (__x128_t, int), _get32_128)

/* The same bits as another type */
#define __C6X_CAST(to, from, value) (((union { from __from; to __to; }){ (value) }).__to)
#define _itof(a) __C6X_CAST(float, unsigned, a)
#define _ftoi(a) __C6X_CAST(unsigned, float, a)
#define _lltod(a) __C6X_CAST(double, __pair, a)
#define _dtoll(a) __C6X_CAST(__pair, double, a)
#define _lltof2(a) __C6X_CAST(__float2_t, __pair, a)
#define _f2toll(a) __C6X_CAST(__pair, __float2_t, a)

#define _hi(a) ((unsigned)_hill(_dtoll(a)))
#define _lo(a) ((unsigned)_loll(_dtoll(a)))
#define _hif(a) _itof(_hi(a))
#define _lof(a) _itof(_lo(a))
#define _hif2(a) _itof(_hill(_f2toll(a)))
#define _lof2(a) _itof(_loll(_f2toll(a)))
#define _itod(high, low) _lltod(_itoll(high, low))
#define _ftod(high, low) _itod(_ftoi(high), _ftoi(low))
#define _ftof2(high, low) _lltof2(_itoll(_ftoi(high), _ftoi(low)))
#define _fdmv(high, low) _lltod(_dmv(_ftoi(high), _ftoi(low)))
#define _fdmvd(high, low) _lltod(_dmvd(_ftoi(high), _ftoi(low)))
#define _fdmv_f2(high, low) _lltof2(_dmv(_ftoi(high), _ftoi(low)))
#define _fdmvd_f2(high, low) _lltof2(_dmvd(_ftoi(high), _ftoi(low)))
#define _fto128(w3, w2, w1, w0) _ito128(_ftoi(w3), _ftoi(w2), _ftoi(w1), _ftoi(w0))
#define _dto128(high, low) _llto128(_dtoll(high), _dtoll(low))
#define _f2to128(high, low) _llto128(_f2toll(high), _f2toll(low))
#define _hid128(a) _lltod(_hi128(a))
#define _lod128(a) _lltod(_lo128(a))
#define _hif2_128(a) _lltof2(_hi128(a))
#define _lof2_128(a) _lltof2(_lo128(a))
#define _get32f_128(a, index) _itof(_get32_128(a, index))

/* Other names for the same instructions */
#define _cmplt2(a, b) _cmpgt2(b, a)
#define _cmpltu4(a, b) _cmpgtu4(b, a)
#define _dotpnrus2(a, b) _dotpnrsu2(b, a)
#define _dotprus2(a, b) _dotprsu2(b, a)
#define _dotpus4(a, b) _dotpsu4(b, a)
#define _mpyihll(a, b) _mpyhill(b, a)
#define _mpyihr(a, b) _mpyhir(b, a)
#define _mpyilll(a, b) _mpylill(b, a)
#define _mpyilr(a, b) _mpylir(b, a)
#define _mpyus4ll(a, b) _mpysu4ll(b, a)
#define _saddsu2(a, b) _saddus2(b, a)
#define _swap2(a) ((__word)_rotl(a, 16))
#define _mpy2(a, b) _lltod(_mpy2ll(a, b))
#define _mpyhi(a, b) _lltod(_mpyhill(a, b))
#define _mpyli(a, b) _lltod(_mpylill(a, b))
#define _mpyid(a, b) _lltod(_mpyidll(a, b))
#define _mpysu4(a, b) _lltod(_mpysu4ll(a, b))
#define _mpyu4(a, b) _lltod(_mpyu4ll(a, b))
#define _smpy2(a, b) _lltod(_smpy2ll(a, b))

/* Memory of any type, as a variable: at any address, or at an aligned one */
#define __C6X_VIEW_IN(space, N) \
    static __inline__ __attribute__((__overloadable__, __always_inline__, __unused__)) \
    space union __c6x_bytes##N *__c6x_view##N(const volatile space void *__address) \
    { \
        return (space union __c6x_bytes##N *)__address; \
    }
#ifdef __OPENCL_C_VERSION__
#define __C6X_VIEWS(N) \
    __C6X_VIEW_IN(__private, N) __C6X_VIEW_IN(__global, N) __C6X_VIEW_IN(__local, N) __C6X_VIEW_IN(__constant, N)
#else
#define __C6X_VIEWS(N) __C6X_VIEW_IN(, N)
#endif
#define __C6X_ALIGNED(N) \
    union __attribute__((__packed__, __aligned__(N), __may_alias__)) __c6x_bytes##N { \
        unsigned short __16; unsigned __32; __pair __64; double __double; __float2_t __floats; \
    }; \
    __C6X_VIEWS(N)

__C6X_ALIGNED(1)
__C6X_ALIGNED(2)
__C6X_ALIGNED(4)
__C6X_ALIGNED(8)

#define _mem2(address) (__c6x_view1(address)->__16)
#define _mem4(address) (__c6x_view1(address)->__32)
#define _mem8(address) (__c6x_view1(address)->__64)
#define _memd8(address) (__c6x_view1(address)->__double)
#define _mem8_f2(address) (__c6x_view1(address)->__floats)
#define _amem2(address) (__c6x_view2(address)->__16)
#define _amem4(address) (__c6x_view4(address)->__32)
#define _amem8(address) (__c6x_view8(address)->__64)
#define _amemd8(address) (__c6x_view8(address)->__double)
#define _amem8_f2(address) (__c6x_view8(address)->__floats)
#define _mem2_const(address) _mem2(address)
#define _mem4_const(address) _mem4(address)
#define _mem8_const(address) _mem8(address)
#define _memd8_const(address) _memd8(address)
#define _mem8_f2_const(address) _mem8_f2(address)
#define _amem2_const(address) _amem2(address)
#define _amem4_const(address) _amem4(address)
#define _amem8_const(address) _amem8(address)
#define _amemd8_const(address) _amemd8(address)
#define _amem8_f2_const(address) _amem8_f2(address)

#define _mfence() __mfence()

/* The control registers that mean the same on every device. The counter always runs, so a write,
   which starts it on the DSP, goes nowhere. */
#ifndef __OPENCL_C_VERSION__
#define TSCL (*(unsigned[1]){ __clock() })
#define TSCH ((unsigned)(__clock64() >> 32))
#define DNUM ((unsigned)__core_num())
#endif

#endif
