/* The inline exp and log, against the C library's. */
#include <float.h>

#include "support/noise.h"
#include "support/test.h"
#include "util/exp_log.h"

constexpr int DRAWS = 200000;

static void assert_within_two_ulps(double actual, double expected) {
    double last_index = nextafter(fabs(expected), INFINITY) - fabs(expected);
    if (!(fabs(actual - expected) <= 2 * last_index)) {
        fail_msg("%.17g is not %.17g", actual, expected);
    }
}

static void test_exp_is_accurate_over_range(void **state) {
    Noise noise = {1};
    for (int i = 0; i <= DRAWS; i++) {
        double wide = MAX_EXPONENT * (2.0 * i / DRAWS - 1);
        double small = ldexp(noise_normal(&noise), -(i % 60));
        assert_within_two_ulps(vector_exp(wide), exp(wide));
        assert_within_two_ulps(vector_exp(small), exp(small));
    }
    assert_true(vector_exp(0) == 1);
    assert_within_two_ulps(bounded_exp(INFINITY), exp(MAX_EXPONENT));
    assert_within_two_ulps(bounded_exp(-INFINITY), exp(-MAX_EXPONENT));
}

static void test_log_is_accurate_over_range(void **state) {
    Noise noise = {2};
    for (int i = 0; i <= DRAWS; i++) {
        double wide = exp(MAX_EXPONENT * (2.0 * i / DRAWS - 1));
        double near_one = exp(ldexp(noise_normal(&noise), -(i % 60)));
        assert_within_two_ulps(vector_log(wide), log(wide));
        assert_within_two_ulps(vector_log(near_one), log(near_one));
    }
    assert_true(vector_log(1) == 0);
    assert_within_two_ulps(vector_log(DBL_MIN), log(DBL_MIN));
    assert_within_two_ulps(vector_log(DBL_MAX), log(DBL_MAX));
}

static void test_exp_and_log_propagate_nan(void **state) {
    assert_true(isnan(vector_exp(NAN)) && isnan(logistic(-NAN)));
    assert_true(isnan(vector_log(NAN)) && isnan(vector_log(-NAN)));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_exp_is_accurate_over_range),
        cmocka_unit_test(test_log_is_accurate_over_range),
        cmocka_unit_test(test_exp_and_log_propagate_nan),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
