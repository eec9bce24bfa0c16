// TI's intrinsics on floating-point numbers.

float2 _daddsp(float2 a, float2 b) { return a + b; }
float2 _dsubsp(float2 a, float2 b) { return a - b; }
float2 _dmpysp(float2 a, float2 b) { return a * b; }
float4 _qmpysp(float4 a, float4 b) { return a * b; }
double _mpyspdp(float a, double b) { return a * b; }
double _mpysp2dp(float a, float b) { return (double)a * b; }
float _fabsf(float a) { return fabs(a); }
double _fabs(double a) { return fabs(a); }

// The four products of two complex numbers, whose real parts are in the high words.
float4 _cmpysp(float2 a, float2 b) { return (float4)(a.x, -a.x, a.yy) * b.yxxy; }

float2 _complex_mpysp(float2 a, float2 b)
{
    float4 products = _cmpysp(a, b);
    return _daddsp(products.hi, products.lo);
}

float2 _complex_conjugate_mpysp(float2 a, float2 b)
{
    float4 products = _cmpysp(a, b);
    return _dsubsp(products.hi, products.lo);
}

// Estimates keep 8 bits of the fraction, so a program that refines them too little shows it.

static double estimate(double exact) { return as_double(as_ulong(exact) >> 44 << 44); }

double _rcpdp(double a) { return estimate(1 / a); }
double _rsqrdp(double a) { return estimate(1 / sqrt(a)); }
float _rcpsp(float a) { return _rcpdp(a); }
float _rsqrsp(float a) { return _rsqrdp(a); }

// Conversions. What does not fit, NaN included, gives the largest integer of the same sign.

int _spint(float a) { return isnan(a) ? INT_MAX ^ as_int(a) >> 31 : convert_int_sat(rint(a)); }
int _dpint(double a) { return isnan(a) ? INT_MAX ^ as_int2(a).hi >> 31 : convert_int_sat(rint(a)); }
int2 _dspint(float2 a) { return (int2)(_spint(a.x), _spint(a.y)); }
short2 _dspinth(float2 a) { return convert_short2_sat(_dspint(a)); }
float2 _dintsp(int2 a) { return convert_float2(a); }
float2 _dintspu(uint2 a) { return convert_float2(a); }
float2 _dinthsp(short2 a) { return convert_float2(a); }
float2 _dinthspu(ushort2 a) { return convert_float2(a); }
