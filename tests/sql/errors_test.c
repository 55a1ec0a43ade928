/* Every mistaken call is an error that names its function, the cause and the way out. */
#include "support/test.h"

static void assert_errors(const char *const cases[][2], size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *call = cases[i][0];
        const char *name = format("%.*s", (int)strcspn(call, "("), call);
        bool is_table = strncmp(call, "cv_", 3) == 0 || strcmp(name, "model_coef") == 0 ||
                        strcmp(name, "model_predict") == 0;
        assert_error(format("%s: %%%s", name, cases[i][1]),
                     is_table ? "SELECT * FROM %s" : "SELECT %s", call);
    }
}

static void test_rejects_invalid_source_and_target(void **state) {
    query("CREATE TABLE twice AS SELECT age, liver FROM seals UNION ALL VALUES ('age', 'liver')");
    query("CREATE TABLE empty(a, b); CREATE TABLE semi(\"a;b\"); CREATE TABLE titled(\"My data\")");
    const char *const cases[][2] = {
        {"cv_ridge",
         "source is missing; call cv_ridge(source, target [, folds [, grid [, options]]])"},
        {"cv_ridge('seals')", "target is missing"},
        {"cv_ridge(NULL, 'age')", "source must be%not NULL"},
        {"cv_ridge(5, 'age')", "source must be%not 5"},
        {"cv_ridge('seals', 1)", "target must be%not 1"},
        {"cv_ridge('seal', 'age')", "no such table or view \"seal\"%did you mean \"seals\"?"},
        {"cv_ridge('data/seals.csv', 'age')", ".import"},
        {"cv_ridge('', 'age')", "no such table"},
        {"cv_ridge('SELECT nope FROM seals', 'age')",
         "cannot read the source: no such column: nope"},
        {"cv_ridge('SELECT abs(-9223372036854775808) a, 1 b', 'a')",
         "cannot read the source: integer overflow"},
        {"cv_ridge('seals', 'agee')", "seals has no column \"agee\"; did you mean \"age\"?"},
        {"cv_ridge('seals', 'zzz')", "the columns are \"age\", \"weight\""},
        {"cv_ridge('seals', 'ln(agee)')", "no column \"agee\"; did you mean \"age\"?"},
        {"cv_ridge('seals', 'lnn(age)')", "no such function: lnn"},
        {"cv_ridge('seals', 'ln(age')", "no column \"ln(age\""},
        {"cv_ridge('seals', '')", "no column \"\""},
        {"cv_ridge('seals', 'avg(age)')", "must be computed from one row"},
        {"cv_ridge('seals', 'lag(age) OVER ()')", "must be computed from one row"},
        {"cv_ridge('SELECT age \"Age (months)\", weight FROM seals', 'Age (month)')",
         "did you mean \"Age (months)\"?"},
        {"cv_ridge('SELECT age \"the age\", weight FROM seals', 'ln(the age)')",
         "takes double quotes: \"the age\""},
        {"cv_ridge('twice', 'age')", "row 31 repeats the header%imported twice, drop the table"},
        {"cv_logistic('SELECT iif(rowid = 31, ''old'', rowid % 2) old, liver FROM twice', 'old')",
         "row 31 repeats the header"},
        {"cv_logistic('SELECT a.rowid * 4 + b.rowid % 4 old, a.liver FROM seals a, seals b', "
         "'old')",
         "100 classes"},
        {"cv_logistic('seals', 'age = ''Old''')", "constant%the case of the text"},
        {"cv_ridge('semi', 'a')", ".separator%without --csv"},
        {"cv_ridge('titled', 'a')", "--skip"},
        {"cv_ridge('empty', 'a')", "empty has no rows"},
        {"cv_columns('empty', 'a')", "empty has no rows"},
        {"cv_folds('empty', 'a')", "empty has no rows"},
        {"cv_ridge('VALUES (1, 2)', 'column1')", "only 1 usable row"},
        {"cv_ridge('SELECT NULL y, age FROM seals', 'y')", "\"y\" is missing on every row"},
        {"cv_ridge('SELECT 5 y, age FROM seals', 'y')", "\"y\" is constant"},
        {"cv_ridge('SELECT ''k'' || age y, age FROM seals', 'y')",
         "must hold numbers, but row 1 has \"k33\""},
        {"cv_ridge('SELECT age FROM seals', 'age')", "no usable feature%cv_columns"},
    };
    assert_errors(cases, LENGTH(cases));
}

#define FOLDS(folds) "cv_ridge('seals', 'age', " folds ")"

static void test_rejects_invalid_folds(void **state) {
    query("ALTER TABLE seals ADD one DEFAULT 1; ALTER TABLE seals ADD gappy; ALTER TABLE seals ADD "
          "word;"
          "UPDATE seals SET gappy = nullif(rowid %% 4, 3), word = 'w' || (rowid %% 3)");
    const char *const cases[][2] = {
        {FOLDS("1"), "folds cannot be 1"},
        {FOLDS("0"), "folds cannot be 0"},
        {FOLDS("-3"), "folds cannot be -3"},
        {FOLDS("2.5"), "folds cannot be 2.5"},
        {FOLDS("9e999"), "finite"},
        {FOLDS("x'ff'"), "not a blob"},
        {FOLDS("31"), "31 folds is too many for 30 rows"},
        {FOLDS("1e18"), "limit of 100,000"},
        {FOLDS("0.99"), "leaves none to train on"},
        {FOLDS("'fold'"), "no column \"fold\" to split by"},
        {FOLDS("'age'"), "both the target and the fold column"},
        {FOLDS("'one'"), "same value on every row"},
        {FOLDS("'gappy'"), "\"gappy\" on every row, but row 3"},
        {FOLDS("grid_log(1, 2, 3)"), "a grid goes after folds"},
        {FOLDS("'{k:5}'"), "not valid JSON"},
        {FOLDS("'{\"repeat\":5}'"), "did you mean \"repeats\"?"},
        {FOLDS("'{\"k\":\"five\"}'"), "\"k\" in folds must be a whole number"},
        {FOLDS("'{\"k\":5,\"test\":0.2}'"), "both \"k\" and \"test\""},
        {FOLDS("'{\"test\":20}'"), "between 0 and 1"},
        {FOLDS("'{\"repeats\":0}'"), "\"repeats\" in folds"},
        {FOLDS("'{\"k\":10,\"repeats\":10001}'"), "limit of 100,000"},
        {FOLDS("'{\"gap\":1}'"), "needs \"time\""},
        {FOLDS("'{\"group\":1}'"), "a column's name"},
        {FOLDS("'{\"k\":4,\"group\":\"word\"}'"), "4 folds is too many for 3 groups"},
        {FOLDS("'{\"group\":\"gappy\"}'"), "row 3"},
        {FOLDS("'{\"time\":\"word\"}'"),
         "\"word\" must hold numbers or dates, but row 1 has \"w1\""},
        {FOLDS("'{\"time\":\"gappy\"}'"), "row 3"},
        {FOLDS("'{\"time\":\"liver\",\"gap\":20}'"), "nothing to train on"},
        {FOLDS("'{\"time\":\"liver\",\"repeats\":2}'"), "both \"time\" and \"repeats\""},
        {FOLDS("'{\"column\":\"word\",\"test_value\":\"X1\"}'"),
         "no row has the test_value \"X1\""},
        {FOLDS("'{\"column\":\"one\",\"test_value\":true}'"), "every row has"},
    };
    assert_errors(cases, LENGTH(cases));
}

#define GRID(grid) "cv_ridge('seals', 'age', 5, " grid ")"

static void test_rejects_invalid_grids(void **state) {
    const char *const cases[][2] = {
        {GRID("-1"), "lambda in the grid must be a number, 0 or more, not -1"},
        {GRID("'[]'"), "no values of lambda"},
        {GRID("'[1, null]'"), "not NULL"},
        {GRID("'[1, [2]]'"), "not [2]"},
        {GRID("'[1, 2'"), "not valid JSON"},
        {GRID("'{\"lamda\":1}'"), "did you mean \"lambda\"?"},
        {GRID("'{\"seed\":1}'"), "options go in the next argument"},
        {GRID("'nope'"), "no such table or view \"nope\" for the grid"},
        {GRID("'SELECT 1 lambda, 2 alpha'"), "\"alpha\", which is not a parameter"},
        {GRID("'SELECT ''high'''"), "not \"high\""},
        {GRID("'SELECT 1 WHERE 0'"), "the grid has no rows"},
        {GRID("'WITH RECURSIVE g(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM g) SELECT x FROM g'"),
         "limit of 10,000"},
        {"grid_log(0, 1, 5)", "above 0"},
        {"grid_log(1, 10, 0)", "count must be"},
        {"grid_log(1, 10, 1)", "both ends"},
        {"grid_log(1, 10, 10001)", "10,000"},
        {"grid_log(1, 10)", "call grid_log(from, to, count)"},
        {"grid_linear(NULL, 1, 5)", "from must be a finite number, not NULL"},
        {"grid_linear(0, 'x', 5)", "to must be"},
        {"grid_linear(0, 1, 2.5)", "not 2.5"},
    };
    assert_errors(cases, LENGTH(cases));
}

#define OPTIONS(members) "cv_ridge('seals', 'age', 5, 1, '{" members "}')"

static void test_rejects_invalid_options(void **state) {
    query("ALTER TABLE seals ADD w; UPDATE seals SET w = 5 - rowid; ALTER TABLE seals ADD none;"
          "ALTER TABLE seals ADD zero DEFAULT 0");
    const char *const cases[][2] = {
        {"cv_ridge('seals', 'age', 5, 1, 'seed=1')", "must be a JSON object"},
        {"cv_ridge('seals', 'age', 5, 1, '{}', 1)", "too many arguments"},
        {"cv_ridge('seals', 'age', 'loo', 1, '{\"metric\":\"rmse_mean\"}')",
         "undefined on these folds"},
        {OPTIONS("\"sead\":1"), "no option \"sead\"; did you mean \"seed\"?"},
        {OPTIONS("\"standardise\":true"), "did you mean \"standardize\"?"},
        {OPTIONS("\"group\":\"w\""), "belongs in the folds argument"},
        {OPTIONS("\"inner\":3"), "no option \"inner\""},
        {OPTIONS("\"seed\":1,\"seed\":2"), "duplicate"},
        {OPTIONS("\"seed\":1.5"), "seed must be a whole number"},
        {OPTIONS("\"seed\":\"1\""), "seed must be a whole number"},
        {OPTIONS("\"threads\":0"), "threads must be"},
        {OPTIONS("\"memory_mb\":-1"), "memory_mb must be"},
        {OPTIONS("\"standardize\":\"yes\""), "true or false"},
        {OPTIONS("\"missing\":\"drop_row\""), "did you mean \"drop_rows\"?"},
        {OPTIONS("\"metric\":\"auc_mean\""), "metric cannot be \"auc_mean\""},
        {OPTIONS("\"features\":[]"), "features is empty"},
        {OPTIONS("\"features\":[1]"), "array of column names"},
        {OPTIONS("\"features\":[\"hart\"]"), "for the option features; did you mean \"heart\"?"},
        {OPTIONS("\"exclude\":[\"hart\"]"), "for the option exclude"},
        {OPTIONS("\"exclude\":\"heart,liver\""), "a JSON array, like [\"heart\","},
        {OPTIONS("\"categorical\":[\"hart\"]"), "for the option categorical"},
        {OPTIONS("\"key\":\"hart\""), "for the option key"},
        {OPTIONS("\"weights\":3"), "must be text"},
        {OPTIONS("\"weights\":\"w\""), "row 6 has -1"},
        {OPTIONS("\"weights\":\"w\",\"where\":\"rowid > 2\""), "row 4 (rowid 6) has -1"},
        {OPTIONS("\"weights\":\"none\""), "row 1 has NULL"},
        {OPTIONS("\"weights\":\"zero\""), "has weight 0"},
        {OPTIONS("\"weights\":\"age\""), "both the target and the weights"},
        {OPTIONS("\"where\":\"0\""), "no row of seals meets"},
        {OPTIONS("\"where\":\"hart > 1\""), "did you mean \"heart\"?"},
        {OPTIONS("\"where\":\"age >\""), "not a valid SQL expression"},
        {OPTIONS("\"where\":\"1) OR (1\""), "one SQL condition"},
        {OPTIONS("\"where\":\"age > ?1\""), "no parameters"},
    };
    assert_errors(cases, LENGTH(cases));
}

#define MODEL "(SELECT model FROM fit)"

static void test_other_functions_reject_invalid_arguments(void **state) {
    query("CREATE TABLE fit AS SELECT model FROM cv_ridge('SELECT age, weight FROM seals', 'age', "
          "5, 1)");
    const char *const cases[][2] = {
        {"cv_scores(NULL)", "'loo_hat' has none"},
        {"cv_scores('[]')", "hidden column `scores`"},
        {"cv_scores(" MODEL ")", "hidden column `scores`"},
        {"cv_nested('rigde', 'seals', 'age')", "did you mean \"ridge\"?"},
        {"cv_nested('ridge', 'seals', 'age', 'loo_hat')", "option inner"},
        {"cv_nested('ridge', 'seals', 'age', 2, 1, '{\"inner\":16}')",
         "inner search of fold 1, 16 folds is too many for 15 rows"},
        {"cv_predict('seals', 'age')", "\"seals\" is not a model"},
        {"cv_predict(" MODEL ", 'SELECT weight FROM seals')", "no column \"age\""},
        {"cv_predict(" MODEL ", 'SELECT age, heart FROM seals')",
         "no column \"weight\" for the model"},
        {"model_coef(NULL)", "model must be"},
        {"model_predict(" MODEL ")", "source is missing"},
        {"model_predict(" MODEL ", 'SELECT 1 AS wieght')", "did you mean \"wieght\"?"},
        {"model_predict(" MODEL ", 'SELECT ''27,5'' AS weight')",
         "\"weight\", but row 1 has \"27,5\""},
        {"model_predict(" MODEL ", 'seals', '{\"seed\":1}')", "no option \"seed\""},
        {"model_predict_row(" MODEL ", '{}')", "the row has no \"weight\""},
        {"model_predict_row(" MODEL ", '[1]')", "must be a JSON object"},
        {"model_predict_row(" MODEL ", '{\"weight\":[1]}')", "number, text or null"},
        {"model_predict_row(" MODEL ", '{\"weight\":\"heavy\"}')", "\"heavy\""},
        {"model_sql('{}')", "not a model"},
        {"mse('abc', 1)", "observed must be a finite number, not \"abc\""},
        {"r2(1, x'00')", "predicted must be"},
        {"log_loss(2, 0.5)", "0 or 1"},
        {"log_loss(1, 1.5)", "probability"},
        {"auc(0.3, 1)", "0 or 1"},
    };
    assert_errors(cases, LENGTH(cases));
}

static void test_messages_escape_control_characters(void **state) {
    assert_error("\"\\x1b[2J\\xff\"",
                 "SELECT * FROM cv_ridge('seals', CAST(x'1b5b324aff' AS TEXT))");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_rejects_invalid_source_and_target),
        SQL_TEST(test_rejects_invalid_folds),
        SQL_TEST(test_rejects_invalid_grids),
        SQL_TEST(test_rejects_invalid_options),
        SQL_TEST(test_other_functions_reject_invalid_arguments),
        SQL_TEST(test_messages_escape_control_characters),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
