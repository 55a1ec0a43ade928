/* Exported SQL, on the engine 'sqlite'. tests/engines runs the same cases on the other engines. */
#include "support/agreement.h"
#include "support/test.h"

static void test_tied_classes_predict_the_first(void **state) {
    const char *search = "cv_logistic('t', 'y', 'fold', '{\"lambda\":10,\"l1_ratio\":1}')";
    create_counter(840);
    for (int class_count = 3; class_count <= 7; class_count++) {
        query("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS fit;"
              "CREATE TABLE t AS SELECT i > 420 AS fold, noise() AS x, 'c' || (i %% %d) AS y "
              "FROM n; CREATE TABLE fit AS SELECT model FROM %s",
              class_count, search);
        assert_classes_agree("t");
        assert_rows("c0", "SELECT DISTINCT p.class FROM fit, model_predict(model, 't') p");
        assert_rows("c0", "SELECT DISTINCT p.class FROM fit, cv_predict(model, 't') p");
    }
}

static void test_collations_merge_no_levels(void **state) {
    const char *options = "{\"case_sensitive\":\"c\"}";
    create_counter(90);
    query("CREATE TABLE t(fold, c TEXT COLLATE NOCASE, y);"
          "INSERT INTO t SELECT i %% 2, substr('aAb', 1 + i %% 3, 1), i %% 3 + noise() FROM n;"
          "CREATE TABLE fit AS SELECT model FROM cv_ridge('t', 'y', 'fold', 0.1, %Q)",
          options);
    assert_predictions_agree("t");
    query("CREATE TABLE m AS %s",
          query("SELECT moments_sql('sqlite', 't', 't', 'y', 'fold', %Q)", options));
    assert_matches("SELECT mse FROM cv_ridge('m', 'y')",
                   format("SELECT mse FROM cv_ridge('t', 'y', 'fold', NULL, %Q)", options), 1e-12);
}

/* Each pair of patterns spells 20 groups in two ways. The feature `code` identifies the group, so
 * it has one record for each fold that the group is in. */
static void test_group_variants_share_fold(void **state) {
    static const char *const patterns[][2] = {{"Émile%d", "émile%d."},
                                              {"é%d", "E\u0301%d"},
                                              {"Straße%d", "STRASSE%d"},
                                              {"Иван%d", "ИВАН%d"},
                                              {"Οδος%d", "οδοσ%d"},
                                              {"Ｓｈｏｐ%d", "shop%d"},
                                              {"ｶﾞｽ%d😀", "ガス%d😀"},
                                              {"\u1ec7%d", "\u00ea\u0323%d"},
                                              {"%d", "%d.0"},
                                              {"2020-01-%02d", "2020-01-%02d 00:00"}};
    create_counter(80);
    for (size_t i = 0; i < LENGTH(patterns); i++) {
        query("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS m; CREATE TABLE t AS "
              "SELECT printf(iif(i > 40, %Q, %Q), 1 + i %% 20) AS name, 'g' || (i %% 20) AS code, "
              "noise() AS y FROM n",
              patterns[i][0], patterns[i][1]);
        query("CREATE TABLE m AS %s",
              query("SELECT moments_sql('sqlite', 't', 't', 'y', "
                    "'{\"k\":3,\"group\":\"name\"}', '{\"categorical\":\"code\"}')"));
        assert_rows("20|3", "SELECT count(*), count(DISTINCT fold) FROM m WHERE a GLOB 'c*'");
    }
}

static void test_rejects_weights_that_a_search_rejects(void **state) {
    create_counter(30);
    query("CREATE TABLE t AS SELECT i %% 2 AS fold, iif(i < 30, 1, 1e-180) AS w, noise() AS x, "
          "noise() AS y FROM n");
    query("CREATE TABLE m AS %s",
          query("SELECT moments_sql('sqlite', 't', 'SELECT * FROM t LIMIT 20', 'y', 'fold', "
                "'{\"weights\":\"w\"}')"));
    assert_error("must be positive numbers%in 1 of", "SELECT * FROM cv_ridge('m', 'y')");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_tied_classes_predict_the_first),
        SQL_TEST(test_collations_merge_no_levels),
        SQL_TEST(test_group_variants_share_fold),
        SQL_TEST(test_rejects_weights_that_a_search_rejects),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
