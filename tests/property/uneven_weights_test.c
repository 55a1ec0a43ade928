/* With weights from 1e-9 to 1e9, a class can have less of the total than its rounding error. */
#include "support/noise.h"
#include "support/test.h"

/* With `is_extreme`, class 0 has every weight at 1e-9, and the others have them at 1e9. */
static void create_table(uint64_t seed, int class_count, bool is_extreme) {
    Noise noise = {seed};
    query("DROP TABLE IF EXISTS t; CREATE TABLE t(y, x0, x1, w)");
    for (int row = 0; row < 30; row++) {
        int class = row % class_count;
        double x0 = class + noise_normal(&noise), x1 = noise_normal(&noise);
        int exponent = !is_extreme ? noise_between(&noise, -9, 9) : class == 0 ? -9 : 9;
        query("INSERT INTO t VALUES (%d, %!.17g, %!.17g, 1e%d)", class, x0, x1, exponent);
    }
}

static void test_best_row_has_score_and_model(void **state) {
    const char *search =
        "cv_logistic('t', 'y', '{\"k\":3,\"stratify\":\"y\"}', NULL, '{\"weights\":\"w\"}')";
    for (uint64_t seed = 0; seed < 60; seed++) {
        create_table(seed, 2 + (int)(seed % 3), seed % 4 == 0);
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT lambda, log_loss, model FROM "
              "%s WHERE best",
              search);
        assert_rows("1|30",
                    "SELECT log_loss NOT NULL, count(class) FROM fit, model_predict(model, 't')");
        assert_same_rows("SELECT lambda FROM fit",
                         format("SELECT lambda FROM %s WHERE best", search));
    }
}

int main() {
    const struct CMUnitTest tests[] = {SQL_TEST(test_best_row_has_score_and_model)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
