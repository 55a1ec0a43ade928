/* The state of the host's database and process changes no result, and kfold changes neither. */
#include <langinfo.h>
#include <locale.h>

#include "faults/calls.h"
#include "faults/trial.h"

static uint64_t digest_all_calls() {
    const char *const *const lists[] = {get_search_calls(), OTHER_CALLS};
    uint64_t digest = 0;
    for (size_t i = 0; i < LENGTH(lists); i++) {
        for (const char *const *call = lists[i]; *call; call++) {
            digest = 31 * digest + compute_digest(*call);
        }
    }
    return digest;
}

static void reopen(const char *file, int flags) {
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
    assert_int_equal(sqlite3_open_v2(file, &db, flags, nullptr), SQLITE_OK);
}

static const char *saved_as(const char *name) {
    query("VACUUM INTO %Q", get_scratch_path(name));
    return get_scratch_path(name);
}

static void test_reads_read_only_database(void **state) {
    create_small_tables();
    uint64_t expected = digest_all_calls();
    reopen(saved_as("saved.db"), SQLITE_OPEN_READONLY);
    query("PRAGMA query_only = 1; PRAGMA trusted_schema = 0");
    assert_int_equal(digest_all_calls(), expected);
}

static void test_reads_attached_database(void **state) {
    create_small_tables();
    const char *search =
        "SELECT *, scores FROM cv_ridge('%st', 'y', 3, 'SELECT lambda FROM %spoints')";
    const char *expected = query(search, "", ""), *file = saved_as("saved.db");
    query("DELETE FROM t WHERE g = 1; DELETE FROM points; ATTACH %Q AS other", file);
    assert_rows(expected, search, "other.", "other.");
}

#define SEALS "SELECT n, mse FROM cv_ridge('seals', 'age', 5, 1)"

static void test_preserves_open_transaction(void **state) {
    const char *before = query(SEALS);
    query("BEGIN; DELETE FROM seals WHERE rowid > 20");
    assert_rows("20", "SELECT n FROM (" SEALS ")");
    assert_error("no column", "SELECT * FROM cv_ridge('seals', 'agee')");
    assert_false(sqlite3_get_autocommit(db));
    assert_rows("20", "SELECT count(*) FROM seals");
    query("ROLLBACK");
    assert_rows(before, SEALS);
}

static void commit_writer(sqlite3_context *context, int count, sqlite3_value **values) {
    sqlite3 *writer = sqlite3_user_data(context);
    sqlite3_result_int(context,
                       sqlite3_get_autocommit(writer) ||
                           sqlite3_exec(writer, "COMMIT", nullptr, nullptr, nullptr) == SQLITE_OK);
}

static void test_does_not_block_wal_writer(void **state) {
    const char *before = query(SEALS), *file = saved_as("wal.db");
    reopen(file, SQLITE_OPEN_READWRITE);
    assert_rows("wal", "PRAGMA journal_mode = WAL");
    sqlite3 *writer;
    assert_int_equal(sqlite3_open(file, &writer), SQLITE_OK);
    assert_int_equal(sqlite3_exec(writer, "BEGIN; DELETE FROM seals WHERE rowid > 20", nullptr,
                                  nullptr, nullptr),
                     SQLITE_OK);
    assert_rows(before, SEALS);
    sqlite3_create_function(db, "commit_writer", 0, SQLITE_UTF8, writer, commit_writer, nullptr,
                            nullptr);
    assert_rows(before, "SELECT n, mse FROM cv_ridge('SELECT * FROM seals WHERE commit_writer()', "
                        "'age', 5, 1)");
    assert_rows("20", "SELECT n FROM (" SEALS ")");
    assert_int_equal(sqlite3_close(writer), SQLITE_OK);
}

static void test_reads_utf16_database(void **state) {
    const char *accented = "SELECT model, c.* FROM cv_ridge('SELECT y \"\u00e2ge\", "
                           "char(937 + g, 128512) \"\u20ac\" FROM t', '\u00e2ge', 3, 1), "
                           "model_coef(model) c";
    create_small_tables();
    uint64_t expected = digest_all_calls();
    const char *expected_accents = query("%s", accented);
    const char *const encodings[] = {"UTF-16le", "UTF-16be"};
    for (size_t i = 0; i < LENGTH(encodings); i++) {
        reopen(":memory:", SQLITE_OPEN_READWRITE);
        assert_rows(encodings[i], "PRAGMA encoding = %Q; PRAGMA encoding", encodings[i]);
        create_small_tables();
        assert_int_equal(digest_all_calls(), expected);
        assert_rows(expected_accents, "%s", accented);
    }
}

/* Compiles a locale, as few machines have one. `name` is the code point of `point`. */
static void use_decimal_point(const char *name, const char *point) {
    const char *characters =
        write_file("characters", "<code_set_name> UTF-8\n<mb_cur_min> 1\n<mb_cur_max> 2\nCHARMAP\n"
                                 "<U002C> \\x2c\n<U002E> \\x2e\n<U066B> \\xd9\\xab\nEND CHARMAP\n");
    const char *definition = format("LC_NUMERIC\ndecimal_point \"<%s>\"\nthousands_sep "
                                    "\"<U002E>\"\ngrouping 3\nEND LC_NUMERIC\n",
                                    name);
    int status; /* not 0, since the other categories are missing */
    (void)run_program((const char *[]){"localedef", "--force", "--charmap", characters,
                                       get_scratch_path(name), nullptr},
                      definition, &status);
    assert_int_equal(setenv("LOCPATH", get_scratch_path(""), 1), 0);
    assert_non_null(setlocale(LC_NUMERIC, name));
    assert_string_equal(nl_langinfo(RADIXCHAR), point);
}

/* The second separator is Pashto's, which has two bytes. */
static void test_ignores_locale_decimal_separator(void **state) {
    const char *text = "SELECT model, model_sql(model) FROM cv_ridge('SELECT age, weight || "
                       "''e-1'' w FROM seals', 'age * 1.5', 0.25, '[1.5e-3]')";
    create_small_tables();
    uint64_t expected = digest_all_calls(), expected_of_text = compute_digest(text);
    const char *const points[][2] = {{"U002C", ","}, {"U066B", "\u066b"}};
    for (size_t i = 0; i < LENGTH(points); i++) {
        use_decimal_point(points[i][0], points[i][1]);
        assert_int_equal(digest_all_calls(), expected);
        assert_int_equal(compute_digest(text), expected_of_text);
        assert_error("not -1.5", "SELECT * FROM cv_ridge('seals', 'age', 5, -1.5)");
        assert_string_equal(nl_langinfo(RADIXCHAR), points[i][1]);
    }
    assert_non_null(setlocale(LC_NUMERIC, "C"));
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_reads_read_only_database),   SQL_TEST(test_reads_attached_database),
        SQL_TEST(test_preserves_open_transaction), SQL_TEST(test_does_not_block_wal_writer),
        SQL_TEST(test_reads_utf16_database),       SQL_TEST(test_ignores_locale_decimal_separator),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
