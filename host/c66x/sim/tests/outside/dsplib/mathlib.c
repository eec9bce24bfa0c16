/* The functions of TI's MATHLIB that DSPLIB calls. */

#include <math.h>

double atan2dp(double y, double x) { return atan2(y, x); }
double cosdp(double x) { return cos(x); }
double sindp(double x) { return sin(x); }
float atan2sp(float y, float x) { return atan2f(y, x); }
float atan2sp_c(float y, float x) { return atan2f(y, x); }
float cossp(float x) { return cosf(x); }
float sinsp(float x) { return sinf(x); }
