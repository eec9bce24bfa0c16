// The gamma functions. libclc's `tgamma` is the exponential of `lgamma`, which loses many bits.

#include "lanes.h"

// From here on, the terms that `stirling` leaves out are negligible.
#define LARGE 10

// Gives two factors of gamma(x), for large x, since their product may overflow.
static double2 stirling(double x)
{
    // The series of the logarithm, whose coefficients are B(2k) / (2k (2k - 1)).
    double z = 1 / (x * x);
    double series = 1 / 1188.0 + z * (-691 / 360360.0 + z * (1 / 156.0 + z * (-3617 / 122400.0)));
    series = 1 / 12.0 + z * (-1 / 360.0 + z * (1 / 1260.0 + z * (-1 / 1680.0 + z * series)));
    const double root_of_2_pi = 2.5066282746310005024;
    double root = pow(x, x / 2 - 0.25);
    return (double2)(root, root / exp(x) * (root_of_2_pi + root_of_2_pi * expm1(series / x)));
}

// The same for any x above -1/2.
static double2 factors(double x)
{
    x = fmin(x, 200);
    // Adding this zero keeps the sign of a zero.
    double steps = -0.0, product = 1;
    for (; x + steps < LARGE; steps++) product *= x + steps;
    double shifted = x + steps, rounding = x - (shifted - steps);
    double2 result = stirling(shifted);
    // The logarithm of gamma has about this slope.
    result.x = (result.x + result.x * rounding * log(shifted - 0.5)) / product;
    return result;
}

BUILTIN double tgamma(double x)
{
    bool reflect = x <= -0.5;
    if (isnan(x) || (reflect && x == floor(x))) return NAN;
    double2 parts = factors(reflect ? -x : x);
    return reflect ? -M_PI / (x * sinpi(x)) / parts.x / parts.y : parts.x * parts.y;
}

BUILTIN float tgamma(float x) { return tgamma((double)x); }

#define LOGARITHM(SPACE, N, T) \
    BUILTIN T##N lgamma_r(T##N x, SPACE int##N *sign) \
    { \
        STORING_BY_LANES(N, lgamma_r(x[i], &part), sign) \
    }

#define VECTORS(N, T) \
    BUILTIN T lgamma(T x); \
    BUILTIN T lgamma_r(T x, private int *sign); \
    EACH_WRITABLE_SPACE(LOGARITHM, N, T) \
    UNARY_BY_LANES(N, T, lgamma) \
    UNARY_BY_LANES(N, T, tgamma)

EACH_VECTOR_WIDTH(VECTORS, float)
EACH_VECTOR_WIDTH(VECTORS, double)
