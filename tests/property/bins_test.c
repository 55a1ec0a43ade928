/* Boosting on heaped, skewed and coded columns: binning must lose almost nothing that exhaustive
 * splits would keep. The tests use training error, which the bins alone bound from below. */
#include "support/noise.h"
#include "support/test.h"

constexpr int SEED_COUNT = 24;

/* Prices, of which most are rounded to one or two significant digits. */
static double draw_with_ties(Noise *noise) {
    double value = exp(12 + noise_normal(noise));
    double unit = pow(10, floor(log10(value)) - floor(4 * pow(noise_uniform(noise), 2)));
    return round(value / unit) * unit;
}

static double draw_lognormal(Noise *noise) {
    return exp(2 * noise_normal(noise));
}

static double draw_cauchy(Noise *noise) {
    return tan(M_PI * (noise_uniform(noise) - 0.5));
}

static double draw_zero_inflated(Noise *noise) {
    return noise_uniform(noise) < 0.8 ? 0 : -exp(noise_normal(noise));
}

static double draw_uniform(Noise *noise) {
    return 100 * noise_uniform(noise);
}

static double (*const DISTRIBUTIONS[])(Noise *) = {draw_with_ties, draw_lognormal, draw_cauchy,
                                                   draw_zero_inflated};

/* Replaces t(x), in which `code_count` of the rows have the value `code`. */
static void create_column(double (*draw)(Noise *), Noise *noise, int row_count, double code,
                          int code_count) {
    sqlite3_stmt *insert;
    query("DROP TABLE IF EXISTS t; CREATE TABLE t(x)");
    sqlite3_prepare_v2(db, "INSERT INTO t VALUES (?)", -1, &insert, nullptr);
    for (int remaining = row_count; remaining > 0; remaining--) {
        bool is_code = noise_uniform(noise) * remaining < code_count;
        code_count -= is_code;
        sqlite3_bind_double(insert, 1, is_code ? code : draw(noise));
        assert_int_equal(sqlite3_step(insert), SQLITE_DONE);
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
}

/* The fraction of the target's variance that trees on x leave unexplained. */
static double compute_residual_fraction(const char *target) {
    query("DROP TABLE IF EXISTS pairs; CREATE TABLE pairs AS SELECT x, %s AS y, rowid %% 2 fold "
          "FROM t",
          target);
    return query_number(
               "SELECT train_mse FROM cv_boost('pairs', 'y', 'fold', '{\"trees\":6,\"depth\":10,"
               "\"rate\":1,\"min_rows\":1,\"l2\":0,\"row_share\":1}')") /
           query_number("SELECT avg(y * y) - avg(y) * avg(y) FROM pairs");
}

static void test_bins_preserve_values_and_ranks(void **state) {
    for (uint64_t seed = 0; seed < SEED_COUNT; seed++) {
        Noise noise = {seed};
        create_column(DISTRIBUTIONS[seed % LENGTH(DISTRIBUTIONS)], &noise,
                      noise_between(&noise, 1500, 12000), 0, 0);
        assert_true(compute_residual_fraction("x") < 1e-3);
        assert_true(compute_residual_fraction("rank() OVER (ORDER BY x)") < 1e-3);
    }
}

/* The code is far outside the range, just outside it, or inside it. */
static void test_code_has_separate_bin(void **state) {
    const double codes[] = {-99999, 1e9, 999, -1, 0, 50};
    for (uint64_t seed = 0; seed < SEED_COUNT; seed++) {
        Noise noise = {seed};
        double code = codes[seed % LENGTH(codes)];
        int row_count = noise_between(&noise, 1000, 8000);
        int code_count =
            code > 100 || code < -1 ? noise_between(&noise, 1, 30) : row_count / 200 + 1;
        create_column(draw_uniform, &noise, row_count, code, code_count);
        assert_true(compute_residual_fraction(format("x = %g", code)) < 1e-9);
    }
}

/* The cuts come from a sample of these rows, which usually lacks the code. */
static void test_rare_code_has_separate_bin_in_large_table(void **state) {
    for (uint64_t seed = 0; seed < 4; seed++) {
        Noise noise = {seed};
        create_column(draw_uniform, &noise, 100000, seed % 2 ? -99999 : 99999, 2);
        assert_true(compute_residual_fraction("abs(x) > 100") < 1e-9);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_bins_preserve_values_and_ranks),
        SQL_TEST(test_code_has_separate_bin),
        SQL_TEST(test_rare_code_has_separate_bin_in_large_table),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
