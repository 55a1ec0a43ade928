#include "support/test.h"

#include <ftw.h>
#include <unistd.h>

#include "sqlite/kfold.h"
#include "support/host.h"
#include "support/noise.h"

sqlite3 *db;

static char **texts;
static size_t text_count;
static const char *scratch_directory;

static const char *register_for_free(char *text) {
    if ((text_count & (text_count - 1)) == 0) { /* capacity doubles at each power of 2 */
        char **grown = realloc(texts, (2 * text_count + 1) * sizeof *texts);
        assert_non_null(grown);
        texts = grown;
    }
    texts[text_count++] = text;
    return text ? text : "";
}

#define FORMATTED(text, pattern)                                                                   \
    va_list arguments;                                                                             \
    va_start(arguments, pattern);                                                                  \
    const char *(text) = register_for_free(sqlite3_vmprintf(pattern, arguments));                  \
    va_end(arguments)

const char *format(const char *pattern, ...) {
    FORMATTED(text, pattern);
    return text;
}

static void append_row(sqlite3_str *rows, sqlite3_stmt *statement) {
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        char digits[32];
        const char *text = "NULL";
        if (sqlite3_column_type(statement, i) == SQLITE_FLOAT) {
            (void)snprintf(digits, sizeof digits, "%.17g", sqlite3_column_double(statement, i));
            text = digits;
        } else if (sqlite3_column_type(statement, i) != SQLITE_NULL) {
            text = (const char *)sqlite3_column_text(statement, i);
        }
        sqlite3_str_appendf(rows, "%s%s", i ? "|" : sqlite3_str_length(rows) ? "\n" : "", text);
    }
}

/* NULL on an error. */
static const char *try_query(const char *sql) {
    sqlite3_str *rows = sqlite3_str_new(db);
    int status = SQLITE_OK;
    while (*sql && status == SQLITE_OK) {
        sqlite3_stmt *statement;
        status = sqlite3_prepare_v2(db, sql, -1, &statement, &sql);
        if (statement) {
            while (sqlite3_step(statement) == SQLITE_ROW) {
                append_row(rows, statement);
            }
            status = sqlite3_finalize(statement);
        }
    }
    const char *text = register_for_free(sqlite3_str_finish(rows));
    return status == SQLITE_OK ? text : nullptr;
}

const char *query(const char *pattern, ...) {
    FORMATTED(sql, pattern);
    const char *rows = try_query(sql);
    if (!rows) {
        fail_msg("%s\n  in: %.600s", sqlite3_errmsg(db), sql);
    }
    return rows ? rows : "";
}

const char *query_nonempty(const char *sql) {
    const char *rows = query("%s", sql);
    if (!*rows) {
        fail_msg("empty result from: %.600s", sql);
    }
    return rows;
}

double query_number(const char *pattern, ...) {
    FORMATTED(sql, pattern);
    const char *text = query("%s", sql);
    char *end;
    double value = strtod(text, &end);
    if (strcmp(text, "NULL") == 0) {
        return NAN;
    }
    if (*end || end == text) {
        fail_msg("not one number: \"%.200s\"\n  from: %.600s", text, sql);
    }
    return value;
}

void assert_error(const char *like, const char *pattern, ...) {
    FORMATTED(sql, pattern);
    if (try_query(sql)) {
        fail_msg("no error from: %.600s", sql);
    }
    if (sqlite3_strlike(format("%%%s%%", like), sqlite3_errmsg(db), 0) != 0) {
        fail_msg("got: %s\n  expected: %s\n  from: %.600s", sqlite3_errmsg(db), like, sql);
    }
    assert_rows("1",
                "SELECT count(*) FROM cv_ridge('VALUES (1,2), (2,3), (4,4)', 'column2', 3, 1)");
}

static bool is_close(double actual, double expected, double tolerance) {
    return isnan(expected) ? isnan(actual)
                           : fabs(actual - expected) <= tolerance * fmax(fabs(expected), 1);
}

void assert_close(double actual, double expected, double tolerance) {
    if (!is_close(actual, expected, tolerance)) {
        fail_msg("%.17g is not within %g of %.17g", actual, tolerance, expected);
    }
}

static double get_column_number(sqlite3_stmt *statement, int column) {
    return sqlite3_column_type(statement, column) == SQLITE_NULL
               ? NAN
               : sqlite3_column_double(statement, column);
}

static sqlite3_stmt *prepare(const char *sql) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, nullptr) != SQLITE_OK) {
        fail_msg("%s\n  in: %.600s", sqlite3_errmsg(db), sql);
    }
    return statement;
}

static bool step(sqlite3_stmt *statement) {
    int status = sqlite3_step(statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        fail_msg("%s\n  in: %.600s", sqlite3_errmsg(db), sqlite3_sql(statement));
    }
    return status == SQLITE_ROW;
}

static int find_column(sqlite3_stmt *statement, const char *name) {
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        if (strcmp(sqlite3_column_name(statement, i), name) == 0) {
            return i;
        }
    }
    fail_msg("no column %s in: %.600s", name, sqlite3_sql(statement));
    return 0;
}

void assert_matches(const char *actual_sql, const char *expected_sql, double tolerance) {
    sqlite3_stmt *actual = prepare(actual_sql), *expected = prepare(expected_sql);
    int row = 0;
    for (; step(expected); row++) {
        assert_true(step(actual));
        for (int i = 0; i < sqlite3_column_count(expected); i++) {
            const char *name = sqlite3_column_name(expected, i);
            double actual_value = get_column_number(actual, find_column(actual, name));
            if (!is_close(actual_value, get_column_number(expected, i), tolerance)) {
                fail_msg("%s in row %d is %.17g, not %.17g\n  in: %.600s", name, row + 1,
                         actual_value, get_column_number(expected, i), actual_sql);
            }
        }
    }
    assert_false(step(actual));
    assert_true(row > 0);
    sqlite3_finalize(actual);
    sqlite3_finalize(expected);
}

const char *get_scratch_path(const char *name) {
    if (!scratch_directory) {
        scratch_directory = create_temporary_directory();
    }
    return format("%s/%s", scratch_directory, name);
}

const char *read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    sqlite3_str *text = sqlite3_str_new(nullptr);
    char block[4096];
    for (size_t count = sizeof block; count == sizeof block;) {
        count = fread(block, 1, sizeof block, file);
        sqlite3_str_append(text, block, (int)count);
    }
    assert_int_equal(fclose(file), 0);
    return register_for_free(sqlite3_str_finish(text));
}

const char *write_file(const char *name, const char *text) {
    const char *path = get_scratch_path(name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *run_program(const char *const *arguments, const char *input, int *status) {
    const char *output = get_scratch_path("output");
    *status = run_with_files(arguments, write_file("input", input ? input : ""), output);
    return read_file(output);
}

const char *replace_all(const char *text, const char *old, const char *new) {
    sqlite3_str *result = sqlite3_str_new(nullptr);
    for (const char *found = strstr(text, old); found; found = strstr(text, old)) {
        sqlite3_str_append(result, text, (int)(found - text));
        sqlite3_str_appendall(result, new);
        text = found + strlen(old);
    }
    sqlite3_str_appendall(result, text);
    assert_int_equal(sqlite3_str_errcode(result), SQLITE_OK);
    return register_for_free(sqlite3_str_finish(result));
}

const char *run_in_shell(const char *script) {
    const char *arguments[] = {"sqlite3", "-init", "/dev/null", "-batch", "-bail", nullptr};
    int status;
    const char *output =
        run_program(arguments, replace_all(script, "build/ext/kfold", EXTENSION), &status);
    if (status != 0) {
        fail_msg("the shell failed:\n%.900s",
                 output + (strlen(output) > 900 ? strlen(output) - 900 : 0));
    }
    return output;
}

void assert_contains_at(const char *text, const char *part, const char *file, int line) {
    if (!strstr(text, part)) {
        fail_msg("%s:%d: \"%s\" is not in:\n%.900s", file, line, part, text);
    }
}

void import_csv(const char *path, const char *table) {
    const char *file = get_scratch_path("import.db");
    int status;
    const char *arguments[] = {
        "sqlite3", "-init", "/dev/null", file, format(".import --csv '%s' t", path), nullptr};
    (void)run_program(arguments, nullptr, &status);
    assert_int_equal(status, 0);
    query("ATTACH %Q AS imported; CREATE TABLE \"%w\" AS SELECT * FROM imported.t; DETACH imported",
          file, table);
    assert_int_equal(remove(file), 0);
}

void import_reference(const char *name) {
    import_csv(format("tests/reference/%s.csv", name), name);
}

const char *get_public_file(const char *name) {
    const char *path = format("%s/%s", PUBLIC_DATA, name);
    if (access(path, R_OK) != 0) {
        const char *ci = getenv("CI");
        if (ci && *ci) {
            fail_msg("cannot read %s, which CI requires; set KFOLD_PUBLIC_DATA in CMake", path);
        }
        skip();
    }
    return path;
}

int get_sweep_size(int reduced, int full) {
    const char *setting = getenv("KFOLD_FULL_SWEEPS");
    return setting && strcmp(setting, "1") == 0 ? full : reduced;
}

static void next_noise(sqlite3_context *context, int count, sqlite3_value **values) {
    sqlite3_result_double(context, noise_normal(sqlite3_user_data(context)));
}

void create_counter(int rows) {
    static Noise noise;
    noise = (Noise){1};
    sqlite3_create_function(db, "noise", 0, SQLITE_UTF8, &noise, next_noise, nullptr, nullptr);
    query("DROP TABLE IF EXISTS n; CREATE TABLE n AS WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL "
          "SELECT i + 1 FROM c LIMIT %d) SELECT i FROM c",
          rows);
}

int open_database([[maybe_unused]] void **state) {
    sqlite3_auto_extension((void (*)())kfold_init_for_shell);
    assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
    import_csv("data/seals.csv", "seals");
    return 0;
}

static int remove_entry(const char *path, const struct stat *, int type, struct FTW *) {
    return type == FTW_DP ? rmdir(path) : remove(path);
}

int close_database([[maybe_unused]] void **state) {
    int status = sqlite3_close(db); /* fails if kfold left a statement open */
    if (scratch_directory) {
        nftw(scratch_directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
        scratch_directory = nullptr;
    }
    while (text_count > 0) {
        sqlite3_free(texts[--text_count]);
    }
    return status;
}
