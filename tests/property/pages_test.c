/* A table that is read from its pages gives the same bits, and the same errors, as through SQL.
 * Every check also says which of the two must have read it. */
#include "support/noise.h"
#include "support/paths.h"
#include "support/test.h"

typedef enum { BY_PAGES, BY_SQL } Path;

static int successes;

/* The rows, or else the error. */
static const char *query_result(const char *sql) {
    sqlite3_stmt *statement;
    sqlite3_str *rows = sqlite3_str_new(db);
    assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &statement, nullptr), SQLITE_OK);
    while (sqlite3_step(statement) == SQLITE_ROW) {
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            char exact[32];
            int type = sqlite3_column_type(statement, i);
            (void)snprintf(exact, sizeof exact, "%a", sqlite3_column_double(statement, i));
            sqlite3_str_appendf(rows, "%d %s %s|", type, exact, sqlite3_column_text(statement, i));
        }
    }
    if (sqlite3_finalize(statement) == SQLITE_OK) {
        successes++;
    } else {
        sqlite3_str_appendall(rows, sqlite3_errmsg(db));
    }
    char *text = sqlite3_str_finish(rows);
    const char *result = format("%s", text);
    sqlite3_free(text);
    return result;
}

/* Both paths take the same surveys of ambiguous values, so the pages save exactly one scan. */
static void assert_read(Path path, const char *sql) {
    static int scans;
    count_sql_scans(db, &scans);
    const char *found = query_result(sql);
    int unforced_scans = scans;
    force_sql(db, true);
    count_sql_scans(db, &scans);
    assert_string_equal(found, query_result(sql));
    force_sql(db, false);
    assert_in_range(scans, 1, 2);
    if (unforced_scans != scans - (path == BY_PAGES)) {
        fail_msg("%d scans by SQL, and %d if forced, in %s\n  gave %.300s\n  of %s", unforced_scans,
                 scans, sql, found, query("SELECT sql FROM sqlite_schema"));
    }
}

static const char SEARCH[] = "SELECT *, model FROM cv_ridge('t', 'y', 3, 1)";

#define PICK(noise, choices) ((choices)[noise_between(noise, 0, LENGTH(choices) - 1)])

static bool draw_bernoulli(Noise *noise, double probability) {
    return noise_uniform(noise) < probability;
}

/* In these, i is the row's number and # is another whole number that varies. */
static const char *const VALUES[] = {
    "noise()",
    "noise()",
    "round(3 * noise())",
    "# % 3",
    "(# % 200 - 100) << (i % 6 * 8)",
    "iif(# % 9, noise(), NULL)",
    "printf('%.6f', noise())",
    "printf('%.3f', 9 * noise())",
    "printf('$%,d', #)",
    "'level ' || (# % 5)",
    "iif(# % 7, ' É' || (# % 3), '')",
    "date('2020-01-01', (# % 900) || ' days')",
    "CASE # % 4 WHEN 0 THEN 'NA' WHEN 1 THEN noise() WHEN 2 THEN # ELSE '' || # END",
    "printf('%.*c', 1 + # % 3 * 700, 'w')",
    "printf('%.*c', 400 + # % 700, 'v')",
    "zeroblob(# % 3 * # % 9000)",
    "'a' || char(0) || (# % 2)",
    "(1 << 53) + # % 5 - 2",
    "(# % 4 - 2) * (1 << 61) + 1",
    "1e30 * noise()",
    "NULL",
};

static const char *const DEFECTS[] = {"9e999", "-9e999", "1e200", "'word'", "x''"};
static const char *const TYPES[] = {"",     "REAL", "INTEGER", "TEXT",           "NUMERIC",
                                    "BLOB", "ANY",  "DOUBLE",  "FLOATING POINT", "REAL BLOB"};

static const char *random_value(Noise *noise) {
    const char *value = PICK(noise, VALUES);
    if (draw_bernoulli(noise, 0.02)) {
        value = format("iif(i %% 40 = 7, %s, %s)", PICK(noise, DEFECTS), value);
    }
    return replace_all(value, "#", format("(i * i * %d %% 10007)", noise_between(noise, 1, 9999)));
}

typedef struct {
    const char *names, *values; /* of the columns that are inserted */
    int columns;
    bool has_key;
    bool is_for_sql; /* a search of all its columns needs SQL */
} Schema;

static const char *add_column(Schema *schema, const char *name, const char *type,
                              const char *value) {
    schema->names = format("%s, %s", schema->names, name);
    schema->values = format("%s, %s", schema->values, value);
    return format("%s %s", name, type);
}

static const char *add_random_column(Schema *schema, Noise *noise) {
    const char *name = format("c%d", schema->columns++), *type = PICK(noise, TYPES);
    return add_column(schema, name, type, random_value(noise));
}

static Schema create_random_table(Noise *noise) {
    static const char *const keys[] = {"INTEGER PRIMARY KEY", "INTEGER PRIMARY KEY DESC",
                                       "INT PRIMARY KEY", "TEXT PRIMARY KEY", "REAL UNIQUE"};
    static const char *const targets[] = {"noise()", "iif(i % 6, noise(), NULL)",
                                          "iif(i % 5, printf('%.4f', noise()), 'n/a')",
                                          "round(9 * noise())"};
    Schema schema = {.names = "", .values = "", .has_key = draw_bernoulli(noise, 0.5)};
    int count =
        draw_bernoulli(noise, 0.1) ? noise_between(noise, 130, 300) : noise_between(noise, 2, 9);
    int target = noise_between(noise, 0, count - 1), key = noise_between(noise, 0, count - 1);
    const char *list = add_column(&schema, "w", PICK(noise, TYPES), "i % 4");
    for (int i = 0; i < count; i++) {
        if (i == target) {
            const char *type = PICK(noise, TYPES);
            list = format("%s, %s", list, add_column(&schema, "y", type, PICK(noise, targets)));
        }
        if (i == key && schema.has_key) {
            const char *value =
                format("(i - 50) * %d", draw_bernoulli(noise, 0.5) ? 1 : 1000000007);
            list = format("%s, %s", list, add_column(&schema, "k", PICK(noise, keys), value));
        }
        if (count < 10 && draw_bernoulli(noise, 0.06)) {
            bool is_virtual = draw_bernoulli(noise, 0.5);
            list = format("%s, g%d AS (w * %d) %s", list, i, i, is_virtual ? "VIRTUAL" : "STORED");
            schema.is_for_sql |= is_virtual;
        }
        list = format("%s, %s", list, add_random_column(&schema, noise));
    }
    query("CREATE TABLE t(%s)", list);
    return schema;
}

static void insert_rows(const Schema *schema, int first, int last) {
    query("INSERT INTO t(%s) SELECT %s FROM n WHERE i BETWEEN %d AND %d ORDER BY i * 37 %% 101",
          schema->names + 1, schema->values + 1, first, last);
}

static void change_at_random(Schema *schema, Noise *noise, int rows) {
    if (draw_bernoulli(noise, 0.3)) {
        bool has_default = draw_bernoulli(noise, 0.3);
        query("ALTER TABLE t ADD COLUMN %s %s", add_random_column(schema, noise),
              has_default ? "DEFAULT 2" : "");
        schema->is_for_sql |= has_default;
    }
    insert_rows(schema, rows + 1, 2 * rows);
    if (draw_bernoulli(noise, 0.4)) {
        query("DELETE FROM t WHERE abs(rowid) %% %d = 1", noise_between(noise, 3, 9));
    }
    if (draw_bernoulli(noise, 0.3)) {
        query("UPDATE t SET c0 = c1 WHERE abs(rowid) %% 5 = 2");
    }
    if (draw_bernoulli(noise, 0.2)) {
        query("CREATE INDEX by_c ON t(c0, y); VACUUM");
    }
}

/* Gives whether the file now lacks something that the connection sees, or could come to. */
static bool enter_random_state(Noise *noise, bool is_wal) {
    bool has_log = is_wal && draw_bernoulli(noise, 0.3);
    if (is_wal && !has_log) {
        query("PRAGMA wal_checkpoint(TRUNCATE)");
    }
    int transaction = noise_between(noise, 0, 9);
    if (transaction == 0) {
        query("BEGIN; UPDATE t SET y = 5 WHERE abs(rowid) %% 7 = 0");
    } else if (transaction == 1) {
        query("BEGIN; SELECT count(*) FROM t");
    } else if (transaction == 2) {
        query("BEGIN; CREATE TEMP TABLE other(a)");
    } else if (transaction == 3) {
        query("BEGIN; DELETE FROM t; ROLLBACK");
    }
    return has_log || transaction == 0;
}

static void test_page_reader_matches_sql_on_random_tables(void **state) {
    static const char *const journals[] = {"DELETE", "TRUNCATE", "PERSIST", "MEMORY", "WAL", "WAL"};
    const int seed_count = get_sweep_size(50, 150);
    int by_pages = 0, searches = 0;
    for (uint64_t seed = 1; seed <= (uint64_t)seed_count; seed++) {
        Noise noise = {seed};
        const char *journal = PICK(&noise, journals);
        (void)use_database_file();
        query("PRAGMA page_size = %d", 512 << noise_between(&noise, 0, 7));
        query("PRAGMA auto_vacuum = %d", noise_between(&noise, 0, 2));
        query("PRAGMA mmap_size = %d", draw_bernoulli(&noise, 0.2) << 28);
        query("PRAGMA cache_size = -50000; PRAGMA journal_mode = %s", journal);
        Schema schema = create_random_table(&noise);
        int rows = noise_between(&noise, 10, schema.columns > 100 ? 20 : 400);
        create_counter(2 * rows);
        insert_rows(&schema, 1, rows);
        change_at_random(&schema, &noise, rows);
        bool is_stale = enter_random_state(&noise, strcmp(journal, "WAL") == 0);
#ifdef _WIN32
        is_stale |= strcmp(journal, "PERSIST") == 0; /* there SQLite keeps that journal open */
#endif
        Path path = is_stale || schema.is_for_sql ? BY_SQL : BY_PAGES;
        by_pages += path == BY_PAGES;
        successes = 0;
        assert_read(path, SEARCH);
        searches += successes > 0;
        assert_read(path, "SELECT * FROM cv_columns('t', 'y')");
        assert_read(is_stale ? BY_SQL : BY_PAGES,
                    "SELECT *, model FROM cv_ridge('t', 'y', 3, 1, "
                    "'{\"weights\":\"w\",\"features\":[\"c1\",\"rowid\"]}')");
        assert_read(is_stale ? BY_SQL : BY_PAGES,
                    format("SELECT * FROM cv_folds('t', 'y', 3, "
                           "'{\"key\":\"%s\",\"features\":[\"c0\"]}')",
                           schema.has_key ? "k" : "c1"));
    }
    assert_in_range(by_pages, seed_count / 2, seed_count - seed_count / 15);
    assert_in_range(searches, seed_count / 2, seed_count);
}

static void create_plain_table(const char *name) {
    query("CREATE TABLE %s AS SELECT noise() y, noise() x, 'c' || (i %% 3) c FROM n", name);
}

static const char *open_plain_file() {
    const char *path = use_database_file();
    create_counter(300);
    create_plain_table("t");
    return path;
}

static void test_every_search_function_reads_pages(void **state) {
    (void)open_plain_file();
    query("CREATE TABLE fit AS %s", SEARCH);
    successes = 0;
    assert_read(BY_PAGES, "SELECT p.* FROM fit, cv_predict(model, 't') p");
    assert_read(BY_PAGES, "SELECT p.* FROM fit, cv_importance(model, 't') p");
    assert_read(BY_PAGES, "SELECT * FROM cv_compare('t', 'y', 3, '[\"ridge\",\"lasso\"]')");
    assert_read(BY_PAGES, "SELECT * FROM cv_nested('ridge', 't', 'y', 3, '[1, 2]')");
    assert_read(BY_PAGES, "SELECT *, model FROM cv_logistic('t', 'c', 3, 1)");
    assert_int_equal(successes, 2 * 5);
}

static void test_computed_sources_fall_back_to_sql(void **state) {
    (void)open_plain_file();
    assert_read(BY_SQL, "SELECT * FROM cv_ridge('t', 'y + 1', 3, 1)");
    assert_read(BY_SQL, "SELECT * FROM cv_ridge('t', 'y', 3, 1, '{\"where\":\"x > 0\"}')");
    query("CREATE TABLE k(id PRIMARY KEY, y, x) WITHOUT ROWID;"
          "INSERT INTO k SELECT rowid, y, x FROM t");
    assert_read(BY_SQL, "SELECT * FROM cv_ridge('k', 'y', 3, 1)");
    query("CREATE TABLE ids(id INTEGER PRIMARY KEY, y, x);"
          "INSERT INTO ids SELECT rowid << 50, y, x FROM t");
    assert_read(BY_SQL, "SELECT * FROM cv_columns('ids', 'y')");
}

static void test_selects_reader_per_database(void **state) {
    (void)open_plain_file();
    query("ATTACH %Q AS \"a b\"; ATTACH '' AS nameless; ATTACH ':memory:' AS memory",
          get_scratch_path("other.db"));
    const char *const schemas[] = {"\"a b\"", "temp", "nameless", "memory"};
    for (size_t i = 0; i < LENGTH(schemas); i++) {
        create_plain_table(format("%s.t", schemas[i]));
    }
    query("BEGIN; DELETE FROM main.t WHERE x > 1");
    for (size_t i = 0; i < LENGTH(schemas); i++) {
        assert_read(i == 0 ? BY_PAGES : BY_SQL,
                    format("SELECT * FROM cv_ridge('%s.t', 'y', 3, 1)", schemas[i]));
    }
}

static void test_unsupported_formats_fall_back_to_sql(void **state) {
    for (int reserved = 0; reserved <= 8; reserved += 8) {
        (void)use_database_file();
        query("PRAGMA encoding = '%s'", reserved ? "UTF-8" : "UTF-16");
        sqlite3_file_control(db, "main", SQLITE_FCNTL_RESERVE_BYTES, &(int){reserved});
        create_counter(300);
        create_plain_table("t");
        assert_read(BY_SQL, SEARCH);
    }
}

static void test_unknown_vfs_falls_back_to_sql(void **state) {
    static sqlite3_vfs vfs;
    const char *path = open_plain_file();
    vfs = *sqlite3_vfs_find(nullptr);
    vfs.zName = "unknown";
    sqlite3_vfs_register(&vfs, false);
    sqlite3_close(db);
    assert_int_equal(sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY, vfs.zName), SQLITE_OK);
    assert_read(BY_SQL, SEARCH);
}

/* Such a reader sees changes that are in the cache and not in the file. */
static void test_shared_cache_falls_back_to_sql(void **state) {
    const char *path = open_plain_file();
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_SHAREDCACHE;
    sqlite3 *writer;
    sqlite3_close(db);
    assert_int_equal(sqlite3_open_v2(path, &db, flags, nullptr), SQLITE_OK);
    assert_int_equal(sqlite3_open_v2(path, &writer, flags, nullptr), SQLITE_OK);
    query("PRAGMA read_uncommitted = true");
    assert_int_equal(sqlite3_exec(writer, "BEGIN; UPDATE t SET y = y + x", 0, 0, 0), SQLITE_OK);
    assert_read(BY_SQL, SEARCH);
    sqlite3_close(writer);
    assert_read(BY_PAGES, SEARCH);
}

static void test_reads_long_values(void **state) {
    (void)open_plain_file();
    query("ALTER TABLE t ADD COLUMN photo; UPDATE t SET photo = zeroblob(5e6) WHERE rowid = 200");
    assert_read(BY_SQL, SEARCH);
    assert_read(BY_PAGES, "SELECT * FROM cv_ridge('t', 'y', 3, 1, '{\"exclude\":[\"photo\"]}')");
    query("UPDATE t SET photo = zeroblob(2e6) WHERE rowid %% 100 = 0");
    assert_read(BY_PAGES, SEARCH);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, 1000000);
    assert_read(BY_SQL, SEARCH);
    assert_error("too big", "%s", SEARCH);
}

typedef struct {
    int action;
    const char *name; /* of a column or a pragma */
    int answer;
} Rule;

static int authorize(void *state, int action, const char *first, const char *second,
                     const char *schema, const char *view) {
    const Rule *rule = state;
    const char *name = action == SQLITE_READ ? second : first;
    return action == rule->action && sqlite3_stricmp(name, rule->name) == 0 ? rule->answer
                                                                            : SQLITE_OK;
}

static void test_respects_authorizer(void **state) {
    (void)use_database_file();
    create_counter(300);
    query("CREATE TABLE t(id INTEGER PRIMARY KEY DESC, y REAL, x, secret REAL, untyped);"
          "INSERT INTO t SELECT -i, noise(), noise(), noise(), noise() FROM n");
    int scans;
    const char *const columns[] = {"secret", "untyped"};
    for (size_t i = 0; i < LENGTH(columns); i++) {
        const char *without = format("SELECT mse FROM cv_ridge('t', 'y', 3, 1, "
                                     "'{\"exclude\":[\"%s\"]}')",
                                     columns[i]);
        const char *expected = query("%s", without);
        sqlite3_set_authorizer(db, authorize, &(Rule){SQLITE_READ, columns[i], SQLITE_DENY});
        assert_error(format("t.%s is prohibited", columns[i]), "%s", SEARCH);
        sqlite3_set_authorizer(db, authorize, &(Rule){SQLITE_READ, columns[i], SQLITE_IGNORE});
        count_sql_scans(db, &scans);
        assert_rows(expected, "SELECT mse FROM cv_ridge('t', 'y', 3, 1)");
        assert_int_equal(scans, 1);
        assert_rows(expected, "%s", without);
        assert_int_equal(scans, 1);
        sqlite3_set_authorizer(db, nullptr, nullptr);
    }
    sqlite3_set_authorizer(db, authorize, &(Rule){SQLITE_READ, "rowid", SQLITE_IGNORE});
    assert_rows("0", "SELECT max(row_id) FROM cv_folds('t', 'y')");
    sqlite3_set_authorizer(db, nullptr, nullptr);

    const char *folds = "SELECT * FROM cv_folds('t', 'y', 3, '{\"key\":\"id\"}')";
    const char *expected = query("%s", folds);
    Rule rules[] = {{SQLITE_READ, "rootpage", 0},
                    {SQLITE_PRAGMA, "index_list", 0},
                    {SQLITE_PRAGMA, "table_xinfo", 0}};
    for (size_t i = 0; i < 2 * LENGTH(rules); i++) {
        rules[i / 2].answer = i % 2 ? SQLITE_DENY : SQLITE_IGNORE;
        sqlite3_set_authorizer(db, authorize, &rules[i / 2]);
        count_sql_scans(db, &scans);
        assert_rows(expected, "%s", folds);
        assert_int_equal(scans, 1);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_page_reader_matches_sql_on_random_tables),
        SQL_TEST(test_every_search_function_reads_pages),
        SQL_TEST(test_computed_sources_fall_back_to_sql),
        SQL_TEST(test_selects_reader_per_database),
        SQL_TEST(test_unsupported_formats_fall_back_to_sql),
        SQL_TEST(test_unknown_vfs_falls_back_to_sql),
        SQL_TEST(test_shared_cache_falls_back_to_sql),
        SQL_TEST(test_reads_long_values),
        SQL_TEST(test_respects_authorizer),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
