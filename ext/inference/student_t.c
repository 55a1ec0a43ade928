#include "inference/regression.h"

/* Returns 1 / B(a, 1/2), from the asymptotic series of log(Gamma(a + 1/2) / Gamma(a)). A difference
 * of two lgamma values would lose digits for large `a`. */
static double compute_inverse_beta(double a) {
    double factor = 1;
    while (a < 50) {
        factor *= a / (a + 0.5);
        a++;
    }
    return factor * sqrt(a / M_PI) *
           exp((-1.0 / 8 + (1.0 / 192 - 1 / (640 * a * a)) / (a * a)) / a);
}

/* Returns I_x(a, b) B(a, b) / (x^a (1 - x)^b), by Lentz's method on the continued fraction of the
 * incomplete beta function. It converges quickly for x < (a + 1) / (a + b + 2). */
static double evaluate_beta_fraction(double a, double b, double x) {
    double c = 1, d = 0, denominator = 1;
    for (int i = 1; i <= 1000; i++) {
        double m = floor(i / 2.0);
        double term = x * (i % 2 ? -(a + m) * (a + b + m) : m * (b - m)) / ((a + i - 1) * (a + i));
        c = 1 + term / c;
        d = 1 / (1 + term * d);
        denominator *= c * d;
        if (i % 2 && fabs(c * d - 1) < 1e-15) {
            break;
        }
    }
    return 1 / (a * denominator);
}

/* The p-value is I_x(df / 2, 1 / 2), where x = df / (df + statistic^2). */
double compute_p_value(double statistic, double df) {
    if (isinf(df) || !isfinite(statistic)) {
        return erfc(fabs(statistic) * M_SQRT1_2);
    }
    double a = df / 2, ratio = statistic * statistic / df, complement = ratio / (1 + ratio);
    double scale = exp(-a * log1p(ratio)) * sqrt(complement) * compute_inverse_beta(a);
    return complement > 1.5 / (a + 2.5) ? scale * evaluate_beta_fraction(a, 0.5, 1 / (1 + ratio))
                                        : 1 - scale * evaluate_beta_fraction(0.5, a, complement);
}

double compute_critical_value(double df) {
    double low = 1, high = 13;
    for (int i = 0; i < 55; i++) {
        double middle = (low + high) / 2;
        *(compute_p_value(middle, df) > 0.05 ? &low : &high) = middle;
    }
    return low;
}
