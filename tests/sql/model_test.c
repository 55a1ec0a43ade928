/* Models as values. */
#include "support/agreement.h"
#include "support/test.h"

static void save_fit(const char *arguments) {
    query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT model FROM cv_ridge(%s) WHERE best",
          arguments);
}

static void create_awkward_table() {
    create_counter(90);
    query("CREATE TABLE t AS SELECT 100 + noise() + i %% 4 y, iif(i %% 8, 1e9 + noise(), NULL) "
          "\"it's `a` \"\"name\"\"\", "
          "iif(i %% 9, datetime('2020-01-01', (i * i) || ' minutes'), 'n/a') day, "
          "CASE i %% 4 WHEN 0 THEN 'O''Hare' WHEN 1 THEN 'say \"é\"' WHEN 2 THEN '?' END [a$@ b], "
          "CASE i %% 5 WHEN 0 THEN 0.1 WHEN 1 THEN '-7' WHEN 2 THEN 9007199254740993 WHEN 3 THEN "
          "'2020-01' ELSE 'x' END code, "
          "iif(i %% 2, 'on', 'off') switch FROM n");
    save_fit("'t', 'y', 5, 0.01, '{\"categorical\":[\"code\"]}'");
}

static void test_predictions_agree_on_edge_case_values(void **state) {
    create_awkward_table();
    query("INSERT INTO t VALUES (NULL, ' 1.000000001e9 ', '2020-01', 'unseen', '0.10', NULL), "
          "(NULL, '#N/A', '2020-01-02T03:04:05.5+01:00', ' O''Hare' || char(160), -7.0, 'ON'), "
          "(NULL, '', NULL, 'NA', '9007199254740993', ' on'), (NULL, 1000000001, '2020-01-01 "
          "12:30', 5, "
          "9007199254740992, 1)");
    assert_predictions_agree("t");
}

static void test_model_sql_is_null_for_rejected_values(void **state) {
    query("CREATE TABLE t AS SELECT age, weight x, date('2020-01-01', kidney || ' days') day, "
          "rowid %% 2 || 'a' || rowid %% 3 c FROM seals");
    save_fit("'t', 'age', 5, 1");
    const char *const rows[] = {
        "'1,200', NULL, NULL", "'12abc', NULL, NULL",      "'0x10', NULL, NULL",
        "9e999, NULL, NULL",   "'-1e999', NULL, NULL",     "'Inf', NULL, NULL",
        "x'31', NULL, NULL",   "'2020-01-01', NULL, NULL", "1, 'now', NULL",
        "1, 2459000.5, NULL",  "1, '2459000', NULL",       "1, '01/12/2020', NULL",
        "1, '2020-13', NULL",  "1, '12:30', NULL",         "'$5', NULL, NULL",
        "'1,5', NULL, NULL",   "1, '2020-01-32', NULL",    "1, NULL, x'31'"};
    for (size_t i = 0; i < LENGTH(rows); i++) {
        const char *source = format("WITH r(x, day, c) AS (VALUES (%s)) SELECT * FROM r", rows[i]);
        assert_error("row 1 has", "SELECT * FROM fit, model_predict(model, %Q)", source);
        assert_rows("NULL", "SELECT %s FROM (%s)", query("SELECT model_sql(model) FROM fit"),
                    source);
    }
}

static void test_predictions_agree_on_ames(void **state) {
    import_csv(get_public_file("ames.csv"), "ames");
    query("ALTER TABLE ames ADD sold; UPDATE ames SET sold = printf('%%s-%%02d', \"Yr.Sold\", "
          "\"Mo.Sold\")");
    save_fit("'ames', 'price', 5, NULL, '{\"where\":\"rowid <= 1000\"}'"); /* so that some levels
                                                                              are unseen */
    assert_predictions_agree("ames");
    query(
        "CREATE TABLE typed(%s); INSERT INTO typed SELECT * FROM ames",
        query(
            "SELECT group_concat(printf('\"%%w\" NUMERIC', name)) FROM pragma_table_info('ames')"));
    assert_rows("integer", "SELECT typeof(area) FROM typed LIMIT 1");
    assert_predictions_agree("typed");
    assert_same_rows("SELECT p.* FROM fit, model_predict(model, 'typed') p",
                     "SELECT p.* FROM fit, model_predict(model, 'ames') p");
}

static void test_predictions_agree_on_1900_columns(void **state) {
    create_counter(1899);
    query("CREATE TABLE t AS SELECT 10 + noise() y%s FROM n LIMIT 12",
          query("SELECT group_concat(iif(i %% 2, ', noise() x', ', '''' || noise() x') || i, '') "
                "FROM n"));
    save_fit("'t', 'y', 3, 1");
    assert_rows("1900", "SELECT count(*) FROM fit, model_coef(model)");
    assert_predictions_agree("t");
}

static void test_coefficients_reproduce_predictions(void **state) {
    query("CREATE TABLE t AS SELECT age, weight, rowid %% 3 c FROM seals");
    save_fit("'t', 'age', 5, 1, '{\"categorical\":[\"c\"]}'");
    query("CREATE TABLE coef AS SELECT c.* FROM fit, model_coef(model) c");
    assert_rows("(intercept)|NULL|NULL\nweight|weight|NULL\nc=0|c|0\nc=1|c|1\nc=2|c|2",
                "SELECT term, feature, level FROM coef");
    assert_matches("SELECT predicted FROM fit, model_predict(model, 't')",
                   "SELECT (SELECT sum(estimate * CASE feature WHEN 'weight' THEN weight WHEN 'c' "
                   "THEN c = level ELSE 1 END) "
                   "FROM coef) predicted FROM t",
                   1e-12);
    assert_matches("SELECT standardized / estimate sd FROM coef WHERE term IN ('weight', 'c=0')",
                   "SELECT sqrt(avg(weight * weight) - avg(weight) * avg(weight)) sd FROM t UNION "
                   "ALL SELECT sqrt(2) / 3",
                   1e-12);
}

static void test_preserves_invalid_utf8_bytes(void **state) {
    query("CREATE TABLE t AS SELECT age, CAST(iif(0 + age > 50, x'e9', x'e8') AS TEXT) "
          "\"gr\xf6\xdf\x65\" FROM seals");
    save_fit("'t', 'age', 5, 0");
    assert_rows(
        "1|E9",
        "SELECT json_valid(model), hex(level) FROM fit, model_coef(model) WHERE level NOT NULL");
    assert_matches(
        "SELECT predicted FROM fit, model_predict(model, 't')",
        "SELECT avg(age) OVER (PARTITION BY 0 + age > 50) predicted FROM t ORDER BY rowid", 1e-12);
}

static void test_model_predict_streams_rows(void **state) {
    save_fit("'SELECT age, weight FROM seals', 'age', 5, 1");
    assert_rows("'k1'|1\n'k3'|2", "SELECT quote(row_id), position FROM fit, model_predict(model, "
                                  "'WITH RECURSIVE e(i) AS (SELECT 1 UNION ALL "
                                  "SELECT i + 1 FROM e) SELECT ''k'' || i k, i WEIGHT FROM e', "
                                  "'{\"key\":\"k\",\"where\":\"weight %% 2\"}') LIMIT 2");
    assert_rows("0",
                "SELECT count(*) FROM fit, model_predict(model, 'SELECT * FROM seals WHERE 0')");
}

static void test_appends_predictions_to_source(void **state) {
    save_fit("'SELECT age, weight FROM seals', 'age', 5, 1");
    const char *append = "INSERT INTO seals(age, weight) SELECT predicted, 1 FROM fit, "
                         "model_predict(model, %Q) LIMIT 1000; SELECT count(*) FROM seals";
    assert_rows("60", append, "seals");
    assert_rows("120", append, "SELECT * FROM seals");
}

static void test_cv_predict_reproduces_search(void **state) {
    save_fit("'seals', 'ln(age)', 4, NULL, '{\"seed\":3,\"where\":\"rowid > 2\"}'");
    const char *rows = "SELECT row_id, fold FROM fit, cv_predict(model, 'seals', %s)";
    const char *folds = "SELECT row_id, fold FROM cv_folds('seals', 'age', %s) WHERE fold";
    assert_same_rows(format(rows, "NULL"),
                     format(folds, "4, '{\"seed\":3,\"where\":\"rowid > 2\"}'"));
    assert_same_rows(format(rows, "0.5, '{\"where\":null}'"), format(folds, "0.5, '{\"seed\":3}'"));
    const char *predictions =
        "SELECT p.* FROM fit, cv_predict(model, 'seals') p WHERE residual = observed - predicted";
    const char *before = query("%s", predictions);
    assert_same_rows(
        "SELECT predicted FROM fit, cv_predict(model, 'seals', NULL, '{\"key\":\"liver\"}')",
        "SELECT predicted FROM fit, cv_predict(model, 'seals')");
    query("ALTER TABLE seals ADD leak; UPDATE seals SET leak = age");
    assert_rows(before, "%s", predictions);
    assert_rows("28", "SELECT count(*) FROM (%s)", predictions);
}

static int effects;

static void have_effect(sqlite3_context *context, int count, sqlite3_value **values) {
    effects++;
    sqlite3_result_int(context, 1);
}

static void test_model_sql_text_has_no_side_effects(void **state) {
    const char *const names[] = {"effect", "regexp", "release"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        sqlite3_create_function(db, names[i], -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
                                have_effect, nullptr, nullptr);
    }
    query("CREATE VIEW v AS SELECT effect()");
    save_fit("'seals', 'age', 5, 1");
    const char *const texts[] = {"effect(age)",
                                 "EFFECT /**/ (age)",
                                 "\"effect\"(age)",
                                 "[effect](age)",
                                 "\xef\xbb\xbf"
                                 "effect(age)",
                                 "release(age)",
                                 "age REGEXP 1",
                                 "(SELECT * FROM v)",
                                 "1 IN v",
                                 "1 IN main.v",
                                 "1 IN cv_folds('SELECT effect() a', 'a')",
                                 "load_extension('x')",
                                 "1) OR (effect()",
                                 "1; SELECT effect()"};
    const char *const members[] = {"target", "options.where"};
    for (size_t i = 0; i < LENGTH(texts) * LENGTH(members); i++) {
        const char *model =
            format("json_set(model, '$.search.%s', %Q)", members[i % 2], texts[i / 2]);
        assert_error("cv_predict: ", "SELECT * FROM fit, cv_predict(%s, 'seals')", model);
        assert_rows("30", "SELECT count(*) FROM fit, model_predict(%s, 'seals')", model);
    }
    const char *source = "SELECT count(*) FROM fit, cv_predict(json_set(model, '$.search.source', "
                         "'SELECT effect()'), 'seals')";
    assert_rows("30", "%s", source);
    assert_int_equal(effects, 0);
    save_fit("'seals', 'age * effect()', 5, 1, '{\"where\":\"effect()\"}'");
    assert_error("pass it yourself as the option where",
                 "SELECT * FROM fit, cv_predict(model, 'seals')");
    assert_rows("30", "SELECT count(*) FROM fit, cv_predict(model, 'seals', NULL, "
                      "'{\"where\":\"effect()\",\"target\":\"age * effect()\"}')");
}

static void test_rejects_corrupt_model(void **state) {
    create_awkward_table();
    const char *const damage[][2] = {
        {"substr(model, 1, 200)", "damaged"},
        {"json_set(model, '$.format', 4)", "format 4%upgrade kfold"},
        {"json_set(model, '$.format', 1.5)", "damaged: its \"format\""},
        {"json_set(model, '$.features[0].spelling', json('{\"unit\":\"cubit\"}'))",
         "its \"spelling\""},
        {"json_set(model, '$.features[2].levels[0].share', 2)", "its \"share\""},
        {"json_remove(model, '$.features[2].of')", "its \"of\""},
        {"json_set(model, '$.format', '1')", "damaged: its \"format\""},
        {"json_remove(model, '$.base')", "\"base\""},
        {"json_set(model, '$.kind', 'tree')", "\"kind\""},
        {"json_set(model, '$.features', json('[]'))", "\"features\""},
        {"json_set(model, '$.features[0].estimate', '1); DROP TABLE t; --')", "\"estimate\""},
        {"json_set(model, '$.features[0].type', 'target')", "\"type\""},
        {"json_set(model, '$.features[1].name', 5)", "\"name\""},
        {"json_set(model, '$.features[2].levels[1].level', model ->> "
         "'$.features[2].levels[2].level')",
         "\"levels\""},
        {"json_remove(model, '$.features[2].levels[0].estimate')", "\"estimate\""},
        {"json_remove(model, '$.search')", "\"search\""},
    };
    for (size_t i = 0; i < LENGTH(damage); i++) {
        assert_error(damage[i][1], "SELECT * FROM fit, model_coef(%s)", damage[i][0]);
        assert_error(damage[i][1], "SELECT model_sql(%s) FROM fit", damage[i][0]);
    }
    assert_error("\"lambda\"",
                 "SELECT * FROM fit, cv_predict(json_remove(model, '$.params.lambda'), 't')");
}

/* Stored by the first version that wrote each format. The files must never change. */
static void test_loads_model_fixtures(void **state) {
    query("CREATE TABLE fit AS SELECT %Q model", read_file("tests/fixtures/format1/ridge.json"));
    query("CREATE TABLE t AS %s", read_file("tests/fixtures/format1/source.sql"));
    assert_matches(
        "SELECT predicted FROM fit, model_predict(model, 't')",
        "SELECT (model ->> 'base') + (SELECT total(coalesce(f.value ->> 'estimate' * (CASE f.value "
        "->> 'name' "
        "WHEN 'weight' THEN weight WHEN 'day' THEN julianday(day) - 2440587.5 END - (f.value ->> "
        "'mean')), "
        "(SELECT l.value ->> 'estimate' FROM json_each(f.value, '$.levels') l WHERE l.value ->> "
        "'level' IS "
        "CASE f.value ->> 'name' WHEN 'colony' THEN colony WHEN 'size' THEN size ELSE heavy END))) "
        "FROM json_each(model, '$.features') f) predicted FROM fit, t",
        1e-12);
    assert_predictions_agree("t");
    assert_rows("29|5", "SELECT count(*), max(fold) FROM fit, cv_predict(model, 't')");
    assert_rows("10", "SELECT count(*) FROM fit, model_coef(model)");
}

/* Its unseen level sets no indicator, and its time alone falls on 2000-01-01. */
static void test_format_1_predictions_are_unchanged(void **state) {
    query("CREATE TABLE fit AS SELECT %Q model", read_file("tests/fixtures/format1/ridge.json"));
    query("CREATE TABLE t AS SELECT NULL weight, '06:00' day, 'north' colony, 7 size, 'no' heavy");
    assert_matches("SELECT predicted FROM fit, model_predict(model, 't')",
                   "SELECT (model ->> 'base') + (model ->> '$.features[1].estimate') * (10957.25 - "
                   "(model ->> '$.features[1].mean')) predicted FROM fit",
                   1e-12);
    assert_predictions_agree("t");
    query("UPDATE fit SET model = %Q", read_file("tests/fixtures/format1/logistic.json"));
    assert_matches("SELECT model_predict_row(model, '{\"age\":60,\"colony\":\"EAST\"}') p FROM fit",
                   "SELECT 1 / (1 + exp(-(0.074539697198815966 + 0.061600520207199354 * 3.8 - "
                   "0.17131288794419761))) p",
                   1e-12);
    query("UPDATE fit SET model = %Q", read_file("tests/fixtures/format1/rbf.json"));
    assert_matches(
        "SELECT model_predict_row(model, '{\"weight\":60,\"heavy\":\"yes\"}') p FROM fit",
        "SELECT (model ->> 'base') + total((value ->> 0) * exp(-0.5 * (pow((value ->> 1) - "
        "0.030729601661858133 * (60 - 53.161538461538463), 2) + pow((value ->> 2) - 2, 2)))) "
        "p FROM fit, json_each(model, '$.vectors')",
        1e-12);
}

static void test_format_2_preserves_value_formats_and_level_fractions(void **state) {
    query("CREATE TABLE fit AS SELECT %Q model", read_file("tests/fixtures/format2/ridge.json"));
    query("CREATE TABLE t AS SELECT '1.500 €' price, '02/03/49' born, '26:00' took, 2139 zip, "
          "'north' colony, 'Aa' gene");
    assert_matches(
        "SELECT predicted FROM fit, model_predict(model, 't')",
        "SELECT (model ->> 'base') + (SELECT total((f.value ->> 'estimate') * (CASE f.key WHEN 0 "
        "THEN 1500 WHEN 1 THEN julianday('1949-03-02') - 2440587.5 WHEN 2 THEN 26 / 24.0 END - "
        "(f.value ->> 'mean'))) FROM json_each(model, '$.features') f) + (SELECT total((l.value "
        "->> "
        "'estimate') * iif(f.key = 4, l.value ->> 'share', l.value ->> 'level' IN ('02139', "
        "'Aa'))) "
        "FROM json_each(model, '$.features') f, json_each(f.value, '$.levels') l) predicted FROM "
        "fit",
        1e-12);
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_predictions_agree_on_edge_case_values),
        SQL_TEST(test_model_sql_is_null_for_rejected_values),
        SQL_TEST(test_predictions_agree_on_ames),
        SQL_TEST(test_predictions_agree_on_1900_columns),
        SQL_TEST(test_coefficients_reproduce_predictions),
        SQL_TEST(test_preserves_invalid_utf8_bytes),
        SQL_TEST(test_model_predict_streams_rows),
        SQL_TEST(test_appends_predictions_to_source),
        SQL_TEST(test_cv_predict_reproduces_search),
        SQL_TEST(test_model_sql_text_has_no_side_effects),
        SQL_TEST(test_rejects_corrupt_model),
        SQL_TEST(test_loads_model_fixtures),
        SQL_TEST(test_format_1_predictions_are_unchanged),
        SQL_TEST(test_format_2_preserves_value_formats_and_level_fractions),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
