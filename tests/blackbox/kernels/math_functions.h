// Read as OpenCL C and as C++: F(name, its reference in long double, ulps allowed in float, in double).
// The limits are the OpenCL SPIR-V environment's, which Level Zero adopts.

#define MATH_OF_X(F)                                                                                         \
    F(acos, acosl(x), 4, 4)                                                                                  \
    F(acosh, acoshl(x), 4, 4) F(acospi, acosl(x) / pi, 5, 5) F(asin, asinl(x), 4, 4)                         \
        F(asinh, asinhl(x), 4, 4) F(asinpi, asinl(x) / pi, 5, 5) F(atan, atanl(x), 5, 5)                     \
            F(atanh, atanhl(x), 5, 5) F(atanpi, atanl(x) / pi, 5, 5) F(cbrt, cbrtl(x), 2, 2)                 \
                F(ceil, ceill(x), 0, 0) F(cos, cosl(x), 4, 4) F(cosh, coshl(x), 4, 4)                        \
                    F(cospi, sinPi(0.5L - fabsl(fmodl(x, 2))), 4, 4) F(erf, erfl(x), 16, 16)                 \
                        F(erfc, erfcl(x), 16, 16) F(exp, expl(x), 3, 3) F(exp2, exp2l(x), 3, 3)              \
                            F(exp10, powl(10, x), 3, 3) F(expm1, expm1l(x), 3, 3) F(fabs, fabsl(x), 0, 0)    \
                                F(floor, floorl(x), 0, 0) F(log, logl(x), 3, 3) F(log2, log2l(x), 3, 3)      \
                                    F(log10, log10l(x), 3, 3) F(log1p, log1pl(x), 2, 2)                      \
                                        F(logb, logbl(x), 0, 0) F(rint, rintl(x), 0, 0)                      \
                                            F(round, roundl(x), 0, 0) F(rsqrt, 1 / sqrtl(x), 2, 2)           \
                                                F(sin, sinl(x), 4, 4) F(sinh, sinhl(x), 4, 4)                \
                                                    F(sinpi, sinPi(x), 4, 4) F(sqrt, sqrtl(x), 0.501, 0.501) \
                                                        F(tan, tanl(x), 5, 5) F(tanh, tanhl(x), 5, 5)        \
                                                            F(tgamma, tgammal(x), 16, 16)                    \
                                                                F(trunc, truncl(x), 0, 0)

#define MATH_OF_X_AND_Y(F)                                                                                   \
    F(atan2, atan2l(x, y), 6, 6)                                                                             \
    F(atan2pi, atan2l(x, y) / pi, 6, 6) F(copysign, copysignl(x, y), 0, 0)                                   \
        F(fdim, fdiml(x, y), 0.501, 0.501) F(fmax, fmaxl(x, y), 0, 0) F(fmin, fminl(x, y), 0, 0)             \
            F(fmod, fmodl(x, y), 0, 0) F(hypot, hypotl(x, y), 4, 4) F(pow, powl(x, y), 16, 16)               \
                F(remainder, remainderl(x, y), 0, 0)
