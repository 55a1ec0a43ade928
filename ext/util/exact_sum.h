/* A sum of products with about twice the digits of a double (Dot2 of Ogita, Rump and Oishi 2005).
 * A long double has no more digits than a double on some systems. */
#pragma once

#include <math.h>

typedef struct {
    double rounded, error;
} ExactSum;

static inline void exact_add_product(ExactSum *sum, double a, double b) {
    double product = fma(a, b, 0), before = sum->rounded;
    sum->rounded += product;
    double added = sum->rounded - before;
    sum->error += fma(a, b, -product) + ((before - (sum->rounded - added)) + (product - added));
}

static inline double exact_sum_get(ExactSum sum) {
    return sum.rounded + sum.error;
}
