// Complex products and quotients. Clang multiplies in line, and calls these only if both parts come
// out as NaN, which C does not allow when a factor is infinite.

#include "machine.h"

typedef _Complex double complex;

PRIVATE bool is_infinite(complex z)
{
    return __builtin_isinf(__real__ z) || __builtin_isinf(__imag__ z);
}

PRIVATE bool is_finite(complex z)
{
    return __builtin_isfinite(__real__ z) && __builtin_isfinite(__imag__ z);
}

PRIVATE bool is_lost(complex z) { return __real__ z != __real__ z && __imag__ z != __imag__ z; }
PRIVATE complex scaled(complex z, double by) { return (complex){__real__ z * by, __imag__ z * by}; }

// Only an infinite number's direction matters, and a part that is NaN has none.
PRIVATE double tamed_part(double x, bool of_infinity)
{
    if (x == x && !of_infinity) return x;
    return __builtin_copysign(__builtin_isinf(x) ? 1 : 0, x);
}

PRIVATE complex tamed(complex z)
{
    return (complex){tamed_part(__real__ z, is_infinite(z)), tamed_part(__imag__ z, is_infinite(z))};
}

PRIVATE complex product(complex x, complex y)
{
    double a = __real__ x, b = __imag__ x, c = __real__ y, d = __imag__ y;
    return (complex){a * c - b * d, a * d + b * c};
}

complex __muldc3(double a, double b, double c, double d)
{
    complex x = {a, b}, y = {c, d}, z = product(x, y);
    if (!is_lost(z) || !(is_infinite(x) || is_infinite(y))) return z;
    return scaled(product(tamed(x), tamed(y)), __builtin_inf());
}

// Smith's method, which squares neither part of the divisor.
complex __divdc3(double a, double b, double c, double d)
{
    complex x = {a, b}, y = {c, d};
    bool wide = __builtin_fabs(c) >= __builtin_fabs(d);
    double major = wide ? c : d, minor = wide ? d : c, ratio = __c6xabi_divd(minor, major);
    complex turned = product(x, (complex){wide ? 1 : ratio, wide ? -ratio : -1});
    double size = major + minor * ratio;
    complex z = {__c6xabi_divd(__real__ turned, size), __c6xabi_divd(__imag__ turned, size)};
    if (!is_lost(z)) return z;

    if (c == 0 && d == 0) return scaled(x, __builtin_copysign(__builtin_inf(), c));
    complex direction = product(tamed(x), ~tamed(y));
    if (is_infinite(x) && is_finite(y)) return scaled(direction, __builtin_inf());
    return is_finite(x) && is_infinite(y) ? scaled(direction, 0) : z;
}

_Complex float __mulsc3(float a, float b, float c, float d) { return __muldc3(a, b, c, d); }
_Complex float __divsc3(float a, float b, float c, float d) { return __divdc3(a, b, c, d); }
