/* The reader on seeded random tables and texts. */
#include "support/noise.h"
#include "support/test.h"

/* Columns near the borders between roles, of the row number i and the row count m. */
static const char *const EXPRESSIONS[] = {
    "i",
    "i + (i > m / 2)",
    "i + i / 90",
    "min(i, m - 2)",
    "7 * min(i, m * 95 / 100)",
    "i % 7",
    "i / 3",
    "'v' || (i % (m / 2))",
    "'v' || (i % (m / 2 + 1))",
    "'v' || (i % 1999)",
    "'v' || (i % 2001)",
    "iif(i % 2, 'v', 'V') || (i % 1500)",
    "iif(i < m / 2, i, 'word')",
    "iif(i <= m / 2 + 1, i, 'word')",
    "iif(i <= 9, 'A' || i, i)",
    "iif(i <= 10, 'A' || i, i)",
    "iif(i = 1, '00123', 10000 + i % 9)",
    "iif(i = 1, '1,5', printf('%,d', 1000 + i))",
    "printf('%,d', 1000 + i)",
    "iif(i = 1, '€1', '$' || i)",
    "iif(i = m, '25/01/20', printf('%d/%d/%02d', i % 12 + 1, i % 11 + 1, i % 60))",
    "printf('%d/%d/20%02d %d:00', i % 12 + 1, i % 11 + 1, i % 50, i % 23)",
    "iif(i = 1, '1:00:00', i || ':30')",
    "iif(i = m, 1, 'None')",
    "iif(i % 50, '$' || i, iif(i % 100, i || ' kg', date(2459000 + i)))",
    "iif(i = m, x'00', NULL)",
    "(1 << 60) + i / 2"};

static void test_column_roles_are_independent_of_row_order(void **state) {
    const char *const names[] = {"a", "a_id", "day_"};
    const int sizes[] = {50, 52, 300, 4500};
    Noise noise = {3};
    for (size_t trial = 0; trial < get_sweep_size(1, 3) * LENGTH(sizes); trial++) {
        int rows = sizes[trial % LENGTH(sizes)];
        const char *columns = "";
        for (size_t i = 0; i < LENGTH(EXPRESSIONS); i++) {
            if (noise_between(&noise, 0, 2) > 0) {
                columns = format("%s, %s \"%d %s\"", columns, EXPRESSIONS[i], (int)i,
                                 names[noise_between(&noise, 0, LENGTH(names) - 1)]);
            }
        }
        create_counter(rows);
        query(
            "DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT sin(i / 3) y%s FROM n, (SELECT %d m)",
            columns, rows);
        const char *roles =
            "SELECT name, role, reason, missing, levels FROM cv_columns('SELECT * FROM t "
            "ORDER BY %s', 'y')";
        const char *expected = query(roles, "rowid");
        assert_rows(expected, roles, "rowid DESC");
        assert_rows(expected, roles, format("sin(rowid * %d)", noise_between(&noise, 100, 9999)));
    }
}

static const char *random_text(Noise *noise) {
    static const char *const pieces[] = {
        "1",    "12",      "123", "456", "0",  "007",    "5",    ",",   ",",    ".",
        ".",    " ",       "'",   "-",   "−",  "+",      "(",    ")",   "$",    "€",
        "%",    "kg",      "e",   ":",   "30", "\u00a0", "true", "Oak", "oak.", "é",
        "None", "2020-01", "-01", "<",   "k",  "*",      " - ",  " ("};
    const char *text = "";
    for (int count = noise_between(noise, 1, 6); count > 0; count--) {
        int last = noise_between(noise, 0, 1) ? 10 : LENGTH(pieces) - 1;
        text = format("%s%s", text, pieces[noise_between(noise, 0, last)]);
    }
    return text;
}

/* NaN if the text is refused. */
static double predict_from_text(sqlite3_stmt *statement, const char *text) {
    sqlite3_bind_text(statement, 1, text, -1, SQLITE_STATIC);
    bool is_given =
        sqlite3_step(statement) == SQLITE_ROW && sqlite3_column_type(statement, 0) != SQLITE_NULL;
    double value = is_given ? sqlite3_column_double(statement, 0) : NAN;
    sqlite3_reset(statement);
    return value;
}

static void test_model_sql_returns_prediction_or_null(void **state) {
    const char *const columns[][2] = {
        {"i", "{}"},
        {"'$' || i", "{}"},
        {"i || ',123.5'", "{}"},
        {"i || '.123,5 €'", "{}"},
        {"i || ' 123,5%'", "{}"},
        {"i || '''123.5 kg'", "{}"},
        {"iif(i % 9, i || iif(i % 4, ' kg', '+ kg'), iif(i % 2, 'tbd', '1-5 kg'))", "{}"},
        {"'$' || i || iif(i % 2, '.5k', 'M')", "{}"},
        {"i || ',5 Oak'", "{}"},
        {"iif(i % 9, i || iif(i % 2, ' kg', 'k kg'), 'tbd')", "{}"},
        {"iif(i % 9, i || iif(i % 4, '', ' - Oak'), 'tbd')", "{}"},
        {"i || ':30'", "{}"},
        {"i || ':30:30'", "{}"},
        {"date(2459000 + i)", "{}"},
        {"'[\"true\",\"oak\",\"É\",12,\"1,5\",null]' ->> (i % 6)", "{}"},
        {"'[\"00123\",\"12123\"]' ->> (i % 2)", "{}"},
        {"'[\"1,5\",\"123\",\"1.123\",\"?\"]' ->> (i % 4)", "{\"categorical\":\"c\"}"}};
    Noise noise = {4};
    create_counter(40);
    for (size_t i = 0; i < LENGTH(columns); i++) {
        const char *model =
            query("SELECT model FROM cv_ridge(%Q, 'y', 2, 0.1, %Q)",
                  format("SELECT i + i %% 2 * 9 y, %s c FROM n", columns[i][0]), columns[i][1]);
        sqlite3_stmt *predict, *exported;
        sqlite3_prepare_v2(db, format("SELECT model_predict_row(%Q, json_object('c', ?1))", model),
                           -1, &predict, nullptr);
        sqlite3_prepare_v2(
            db, format("SELECT %s FROM (SELECT ?1 c)", query("SELECT model_sql(%Q)", model)), -1,
            &exported, nullptr);
        int numbers = 0;
        /* The SQL of a quantity is about ten times as slow. */
        bool has_quantities = query_number("SELECT %Q ->> 'format'", model) > 2;
        int trial_count = get_sweep_size(has_quantities ? 600 : 1500, 10000);
        for (int trial = 0; trial < trial_count; trial++) {
            const char *text = random_text(&noise);
            double expected = predict_from_text(predict, text),
                   actual = predict_from_text(exported, text);
            if (!isnan(actual) && !(fabs(actual - expected) <= 1e-9 * fmax(1, fabs(expected)))) {
                fail_msg("for %s, \"%s\" gives %g, not %g", columns[i][0], text, actual, expected);
            }
            numbers += !isnan(actual);
        }
        assert_true(numbers > trial_count / 100);
        sqlite3_finalize(predict);
        sqlite3_finalize(exported);
    }
}

int main() {
    const struct CMUnitTest tests[] = {SQL_TEST(test_column_roles_are_independent_of_row_order),
                                       SQL_TEST(test_model_sql_returns_prediction_or_null)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
