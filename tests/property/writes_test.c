/* Random statements that change the table which their calls read. Each must give what it gives when
 * the calls read a frozen copy, or be refused with the form to use. One that writes only the column
 * p, which no call reads, must not be refused. */
#include "support/noise.h"
#include "support/test.h"

constexpr int STATEMENT_COUNT = 500; /* for each schema */

/* In a template, `@` is the table that the calls read, and `#` and a letter stand for:
 *
 *   C  the column that is written     S  a source         F  a call, with the alias q
 *   v  a value for a row of t         l  a subquery       w  a condition on a row of t */
static const char *const SOURCES[] = {
    "@",
    "@",
    "@",
    "view_of_@",
    "SELECT * FROM @",
    "SELECT * FROM @ ORDER BY x DESC, id",
    "SELECT id, g, y, x + z AS x FROM @ WHERE g >= ''a''",
    "SELECT a.id, a.g, a.y, b.z x FROM @ a JOIN @ b ON b.id = a.id",
    "SELECT id, g, y, avg(x) OVER (ORDER BY id) x FROM @",
    "SELECT *, lag(z) OVER (ORDER BY id) FROM @",
    "SELECT id, g, y, derived AS x FROM @"};

static const char *const CALLS[] = {
    "fit, cv_predict(fit.model, '#S') q",
    "fit, model_predict(fit.model, '#S', '{\"key\":\"id\"}') q",
    "model_predict((SELECT model FROM fit), '#S', '{\"key\":\"id\",\"where\":\"y > 1\"}') q",
    "fits m, cv_predict(m.model, '#S', NULL, json_object('where', 'g = ' || quote(m.g))) q",
    "fits m, model_predict(m.model, '#S', json_object('key', 'id', 'where', 'g = ' || quote(m.g))) "
    "q",
    "cv_ridge('#S', 'y + 1', 3, 1, '{\"features\":\"x\",\"key\":\"id\"}') s, cv_predict(s.model, "
    "'#S') q"};

static const char *const SUBQUERIES[] = {
    "(SELECT predicted FROM #F WHERE q.row_id = t.id)",
    "(SELECT predicted FROM #F WHERE q.row_id = t.id AND t.g = 'b')",
    "(SELECT predicted FROM fits m, cv_predict(m.model, '#S') q WHERE m.g = t.g AND q.row_id = "
    "t.id)",
    "(SELECT avg(predicted) FROM #F)",
    "(SELECT CASE WHEN t.id > 7 THEN (SELECT max(predicted) FROM #F) ELSE 2 END)"};

static const char *const VALUES[] = {"#l",
                                     "#l",
                                     "coalesce(#l, 0)",
                                     "coalesce(nullif(id < 9, 0), #l)",
                                     "iif(g = 'a', 9, #l)",
                                     "CASE WHEN id > 9 THEN #l ELSE 0 END",
                                     "id < 6 OR #l > 3",
                                     "#l + #l"};

static const char *const CONDITIONS[] = {
    "1",
    "g = 'b'",
    "id > 4",
    "id < 6 OR #l > 3",
    "id IN (SELECT row_id FROM #F WHERE predicted > 3)",
    "g = 'a' OR id IN (SELECT row_id FROM #F WHERE predicted > 3)"};

static const char *const UPDATES[] = {
    "UPDATE t SET #C = #v",
    "UPDATE t SET #C = #v WHERE #w",
    "UPDATE main.t SET p = 1, \"#C\" = 7 WHERE #w",
    "UPDATE OR IGNORE t SET (p, #C) = (2, #v)",
    "WITH r AS (SELECT * FROM #F) UPDATE t SET #C = iif(id < 5, 0, (SELECT avg(predicted) FROM r))",
    "UPDATE t SET #C = q.predicted FROM #F WHERE q.row_id = t.id",
    "UPDATE t SET #C = #v FROM n WHERE n.i = t.id",
    "UPDATE t SET #C = i FROM n WHERE n.i = t.id RETURNING iif(id > 5, (SELECT avg(predicted) FROM "
    "#F), 0)",
    "UPDATE log SET value = iif(id > 3, (SELECT avg(predicted) FROM #F), 5), name = '#C'",
    "INSERT INTO t(id, #C) SELECT row_id, predicted FROM #F WHERE 1 ON CONFLICT DO UPDATE SET #C = "
    "excluded.#C"};

static const char *const ROW_CHANGES[] = {
    "INSERT INTO t(g, y, x, z, id) SELECT 'b', predicted, 2, 3, 100 + row_id FROM #F",
    "INSERT INTO t(g, y, x, z, id) SELECT 'c', predicted, 2, 3, 100 + row_id FROM #F UNION ALL "
    "SELECT 'b', predicted, 1, 1, 1000 + row_id FROM #F",
    "INSERT INTO t(g, y, x, z, id) VALUES ('b', 9, 9, 9, 100), ('b', (SELECT avg(predicted) FROM "
    "#F), 1, 1, 101)",
    "INSERT INTO t(g, y, x, z, id) SELECT 'b', iif(i > 3, (SELECT avg(predicted) FROM #F), 0), i, "
    "i, 100 + i FROM n",
    "INSERT INTO t(g, y, x, z, id) SELECT 'c', 5, 2, 3, 15 + row_id FROM #F WHERE 1 ON CONFLICT DO "
    "UPDATE SET p = 1",
    "INSERT INTO t(id) SELECT i FROM n WHERE 1 ON CONFLICT DO UPDATE SET #C = #v",
    "REPLACE INTO t(g, y, x, z, id) SELECT 'c', predicted, predicted, 3, row_id FROM #F",
    "DELETE FROM t WHERE #w"};

/* The definition of t, and what else its database has. Rows of `log` pass their changes on to t. */
static const char *const SCHEMAS[][2] = {
    {"(id INTEGER PRIMARY KEY, derived AS (2 * z), p, g, y, x, z)", ""},
    {"(p, g, y, x, z, derived AS (2 * z) STORED, id INTEGER PRIMARY KEY) WITHOUT ROWID", ""},
    {"(id INTEGER PRIMARY KEY, p, g, y, x, z, derived AS (2 * z) STORED, stamp)",
     "CREATE INDEX @_by_g ON @(g, x, y, z); CREATE INDEX @_by_x ON @(x DESC, id, g, y);"
     "CREATE TRIGGER @_stamp AFTER UPDATE ON @ BEGIN UPDATE @ SET stamp = 1 WHERE id = new.id; "
     "END"}};

static Noise noise;

#define CHOOSE(array) (array)[noise_between(&noise, 0, (int)LENGTH(array) - 1)]

static const char *expand_template(const char *template, const char *column) {
    const char *mark = strchr(template, '#');
    if (!mark) {
        return template;
    }
    const char *part = mark[1] == 'C'   ? column
                       : mark[1] == 'S' ? CHOOSE(SOURCES)
                       : mark[1] == 'F' ? CHOOSE(CALLS)
                       : mark[1] == 'l' ? CHOOSE(SUBQUERIES)
                       : mark[1] == 'v' ? CHOOSE(VALUES)
                                        : CHOOSE(CONDITIONS);
    return expand_template(format("%.*s%s%s", (int)(mark - template), template, part, mark + 2),
                           column);
}

static void create_tables(const char *const *schema) {
    const char *const tables[] = {"t", "frozen"};
    for (size_t i = 0; i < LENGTH(tables); i++) {
        create_counter(24);
        query(
            "%s",
            replace_all(
                format("CREATE TABLE @%s; INSERT INTO @(id, p, g, y, x, z) SELECT i, -i, char(97 + "
                       "i %% 3 * (i > 4)), i %% 7 + noise(), i %% 7 + noise(), i %% 5 + noise() "
                       "FROM n;"
                       "CREATE VIEW view_of_@ AS SELECT id, p, g, y, z AS x FROM @; %s",
                       schema[0], schema[1]),
                "@", tables[i]));
    }
    query("CREATE TABLE fit AS SELECT model FROM cv_ridge('t', 'y', 3, 1, "
          "'{\"features\":\"x\",\"key\":\"id\"}');"
          "CREATE TABLE fits AS SELECT value g, model FROM json_each('[\"b\",\"c\"]') j, "
          "cv_ridge('t', 'y', 2, 1 + j.key, '{\"features\":\"x\",\"key\":\"id\"}');"
          "CREATE TABLE log AS SELECT i id, 0 value, '' name FROM n LIMIT 8");
}

/* Returns the statement's rows and then the table's, or NULL if it fails; and undoes it. */
static const char *run_statement(const char *sql, const char **error) {
    char **cells, *message;
    int row_count, column_count;
    query("BEGIN");
    int status = sqlite3_get_table(db, sql, &cells, &row_count, &column_count, &message);
    const char *rows = "";
    for (int i = column_count; status == SQLITE_OK && i < (row_count + 1) * column_count; i++) {
        rows = format("%s %s", rows, cells[i]);
    }
    *error = format("%s", message);
    sqlite3_free(message);
    sqlite3_free_table(cells);
    rows = format("%s\n%s", rows, query("SELECT * FROM t ORDER BY id; ROLLBACK"));
    return status == SQLITE_OK ? rows : nullptr;
}

static void compare_statements(const char *const *schema, uint64_t seed) {
    static const char *const columns[] = {"p", "p", "y", "x", "z"};
    int equal_count = 0, rejected_count = 0;
    create_tables(schema);
    noise = (Noise){seed};
    for (int i = 0; i < STATEMENT_COUNT; i++) {
        const char *column = CHOOSE(columns), *error;
        bool changes_rows = i % 3 == 0;
        const char *sql =
            expand_template(changes_rows ? CHOOSE(ROW_CHANGES) : CHOOSE(UPDATES), column);
        query("DROP TRIGGER IF EXISTS forward; CREATE TRIGGER forward AFTER UPDATE ON log BEGIN "
              "UPDATE t SET %s = new.value WHERE id = new.id; END",
              column);
        const char *expected = run_statement(replace_all(sql, "@", "frozen"), &error);
        if (!expected) {
            fail_msg("%s\n  in: %s", error, sql);
        }
        const char *actual = run_statement(replace_all(sql, "@", "t"), &error);
        if (actual && expected && strcmp(actual, expected) != 0) {
            fail_msg("the result differs from that on a frozen copy: %s", sql);
        }
        bool may_be_rejected = changes_rows || strcmp(column, "p") != 0;
        if (!actual && !(may_be_rejected && strstr(error, "CREATE TEMP TABLE"))) {
            fail_msg("%s\n  in: %s", error, sql);
        }
        equal_count += actual != nullptr;
        rejected_count += actual == nullptr;
    }
    assert_true(equal_count > STATEMENT_COUNT / 3 && rejected_count > STATEMENT_COUNT / 10);
}

static void test_table_with_virtual_generated_column(void **state) {
    compare_statements(SCHEMAS[0], 1);
}

static void test_table_without_rowid(void **state) {
    compare_statements(SCHEMAS[1], 2);
}

static void test_table_with_indexes_and_trigger(void **state) {
    compare_statements(SCHEMAS[2], 3);
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_table_with_virtual_generated_column),
        SQL_TEST(test_table_without_rowid),
        SQL_TEST(test_table_with_indexes_and_trigger),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
