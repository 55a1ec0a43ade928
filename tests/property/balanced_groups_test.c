/* Splits that have both "group" and "stratify". */
#include "support/noise.h"
#include "support/test.h"

constexpr int SEEDS = 30;

#define BOTH "\"group\":\"g\",\"stratify\":\"s\""

/* Groups of uneven sizes, each with a stratum that most of its rows have. */
static void draw_table(uint64_t seed, int groups) {
    Noise noise = {seed};
    int strata = noise_between(&noise, 2, 4);
    query("DROP TABLE IF EXISTS t; CREATE TABLE t(y, x, g, s)");
    for (int group = 0; group < groups; group++) {
        int modal_stratum = (int)(pow(noise_uniform(&noise), 2) * strata);
        for (int rows = noise_between(&noise, 1, 12); rows > 0; rows--) {
            int stratum =
                noise_uniform(&noise) < 0.8 ? modal_stratum : noise_between(&noise, 0, strata - 1);
            query("INSERT INTO t VALUES (%g, %g, 'g%d', nullif('s%d', 's3'))", noise_normal(&noise),
                  noise_normal(&noise), group, stratum);
        }
    }
}

static void assign_folds(const char *split, uint64_t seed) {
    query("DROP TABLE IF EXISTS f; CREATE TABLE f AS SELECT repeat, fold, g, s FROM cv_folds('t', "
          "'y', '{%s}', '{\"seed\":%d}') JOIN t ON t.rowid = row_id",
          split, (int)seed);
}

/* Of the table of folds by strata, against folds of equal size and mix. */
static double compute_chi_squared(int folds) {
    return query_number(
        "SELECT sum(1.0 * rows * rows * %d / total) - sum(rows) FROM (SELECT count(*) rows, "
        "sum(count(*)) OVER (PARTITION BY s) total FROM f GROUP BY fold, s)",
        folds);
}

static void assert_groups_unsplit(int folds) {
    assert_rows(
        "1",
        "SELECT max(folds) FROM (SELECT count(DISTINCT fold) folds FROM f GROUP BY repeat, g)");
    assert_rows(format("%d|%s", folds, query("SELECT count(*) FROM t")),
                "SELECT DISTINCT count(DISTINCT fold), count(*) FROM f GROUP BY repeat");
}

static void test_keeps_groups_intact_and_folds_nonempty(void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        int folds = 2 + (int)(seed % 7);
        draw_table(seed, folds + (int)(seed % 4 * (seed % 5)));
        assign_folds(format("\"k\":%d,\"repeats\":3," BOTH, folds), seed);
        assert_groups_unsplit(folds);
        assign_folds(
            format("\"test\":%g,\"repeats\":3," BOTH, (const double[]){0.01, 0.3, 0.7}[seed % 3]),
            seed);
        assert_groups_unsplit(2);
    }
}

static void test_balances_strata_better_than_grouped_split(void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        draw_table(seed, 80);
        assign_folds("\"k\":5,\"group\":\"g\"", seed);
        double unstratified = compute_chi_squared(5);
        assign_folds("\"k\":5," BOTH, seed);
        assert_true(compute_chi_squared(5) < unstratified / 4);
    }
}

/* Each of five kinds of group comes four times, so four folds can be alike. */
static void test_balances_strata_exactly_when_feasible(void **state) {
    create_counter(4);
    query("CREATE TABLE t AS SELECT noise() y, column1 || i g, substr(column1, value, 1) s FROM n, "
          "(VALUES ('aaaaaa'), ('aab'), ('bbbb'), ('c'), ('abcc')), json_each('[1,2,3,4,5,6]') "
          "WHERE value <= length(column1)");
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        assign_folds("\"k\":4," BOTH, seed);
        assert_close(compute_chi_squared(4), 0, 1e-12);
        assign_folds("\"test\":0.25," BOTH, seed);
        assert_rows("9|6|3",
                    "SELECT sum(s = 'a'), sum(s = 'b'), sum(s = 'c') FROM f WHERE fold = 1");
    }
}

static void test_holdout_has_fraction_of_each_stratum(void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        draw_table(seed, 80);
        assign_folds("\"test\":0.3," BOTH, seed);
        assert_true(
            query_number("SELECT max(off) FROM (SELECT abs(sum(fold) - 0.3 * count(*)) off FROM "
                         "f GROUP BY s)") <= 2);
    }
}

static void test_repeats_and_seeds_change_assignment(void **state) {
    draw_table(1, 40);
    const char *pairs =
        "SELECT group_concat(fold) FROM (SELECT min(g) OVER (PARTITION BY fold) fold "
        "FROM f WHERE repeat = %d ORDER BY g)";
    assign_folds("\"k\":4,\"repeats\":2," BOTH, 1);
    const char *first = query(pairs, 1);
    assert_string_not_equal(query(pairs, 2), first);
    assign_folds("\"k\":4," BOTH, 1);
    assert_rows(first, pairs, 1);
    assign_folds("\"k\":4," BOTH, 2);
    assert_string_not_equal(query(pairs, 1), first);
}

/* Three groups have the rare class, so only inner folds that share them out can all train on it. */
static void test_inner_folds_use_same_split_type(void **state) {
    create_counter(120);
    query("CREATE TABLE t AS SELECT i %% 30 g, i %% 30 < 3 s, noise() + (i %% 30 < 3) x FROM n");
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const char *options = format("{\"seed\":%d,\"features\":\"x\"}", (int)seed);
        query("DROP TABLE IF EXISTS f; CREATE TABLE f AS SELECT row_id FROM cv_folds('t', 's', "
              "'{\"k\":3," BOTH "}', %Q) WHERE fold <> 1",
              options);
        assert_same_rows(
            format("SELECT params FROM cv_nested('logistic', 't', 's', '{\"k\":3," BOTH "}', "
                   "grid_log(1, 0.001, 20), %Q) WHERE fold = 1",
                   options),
            format("SELECT params FROM cv_logistic('SELECT * FROM t WHERE rowid IN f', 's', "
                   "'{\"k\":5," BOTH "}', grid_log(1, 0.001, 20), %Q) WHERE best",
                   options));
    }
}

static void test_rejects_infeasible_splits(void **state) {
    draw_table(1, 4);
    assert_error("4%group", "SELECT * FROM cv_folds('t', 'y', '{\"k\":5," BOTH "}')");
    assert_error("time", "SELECT * FROM cv_folds('t', 'y', '{\"k\":2,\"time\":\"x\"," BOTH "}')");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_keeps_groups_intact_and_folds_nonempty),
        SQL_TEST(test_balances_strata_better_than_grouped_split),
        SQL_TEST(test_balances_strata_exactly_when_feasible),
        SQL_TEST(test_holdout_has_fraction_of_each_stratum),
        SQL_TEST(test_repeats_and_seeds_change_assignment),
        SQL_TEST(test_inner_folds_use_same_split_type),
        SQL_TEST(test_rejects_infeasible_splits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
