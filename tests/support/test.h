/* Common test helpers. Each SQL test gets a fresh in-memory database, `db`, with kfold loaded and
 * the table `seals` imported. SQL is formatted as by sqlite3_mprintf. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

extern sqlite3 *db;

int open_database(void **state);
int close_database(void **state);
#define SQL_TEST(test) cmocka_unit_test_setup_teardown(test, open_database, close_database)

/* Returns text freed at teardown. */
const char *format(const char *pattern, ...);

/* Runs statements and returns their rows in the sqlite3 shell's list format, with full precision
 * and NULL as a word. Any error fails the test. */
const char *query(const char *pattern, ...);

/* Returns a query's only value; NaN for NULL. */
double query_number(const char *pattern, ...);

#define assert_rows(expected, ...) assert_string_equal(query(__VA_ARGS__), expected)

/* Both queries return the same rows, and the result is not empty. */
#define assert_same_rows(a, b) assert_string_equal(query_nonempty(a), query_nonempty(b))

/* Runs `sql`, which is not a format pattern, as query() does. An empty result fails the test. */
const char *query_nonempty(const char *sql);

/* A ridge search's columns except its notes, which differ between equivalent tables. */
#define RIDGE_METRIC_COLUMNS                                                                       \
    "lambda, mse, mae, r2, rmse_mean, rmse_sd, mae_sd, r2_mean, n, best, best_1se"

/* The statement must fail with a message that matches `like`, a LIKE pattern that may start and
 * end anywhere, and must leave the connection usable. */
void assert_error(const char *like, const char *pattern, ...);

/* Relative to max(|expected|, 1). NaN is close only to NaN. */
void assert_close(double actual, double expected, double tolerance);

/* Asserts equal row counts, and that every column of `expected` is close to the column of the same
 * name in `actual`. */
void assert_matches(const char *actual, const char *expected, double tolerance);

/* Runs a program, and returns its stdout and stderr. `input` may be NULL. */
const char *run_program(const char *const *arguments, const char *input, int *status);

/* Returns a path in the test's temporary directory. */
const char *get_scratch_path(const char *name);

const char *read_file(const char *path);
const char *write_file(const char *name, const char *text); /* to a scratch path */

/* Through the stock shell's `.import --csv`, so every value is text. */
void import_csv(const char *path, const char *table);
void import_reference(const char *name);

/* Returns the path of a public data file. A missing file fails the test if the environment variable
 * CI is set, and otherwise skips it. */
const char *get_public_file(const char *name);

/* Returns the size of a sweep: `full` if the environment variable KFOLD_FULL_SWEEPS is 1, and
 * otherwise `reduced`. */
int get_sweep_size(int reduced, int full);

/* Makes the table n with the column i from 1 to `rows`, and adds noise(), a seeded normal. */
void create_counter(int rows);

/* `text` with every `old` replaced. */
const char *replace_all(const char *text, const char *old, const char *new);

/* Runs a script in the stock shell, with this build's extension, and returns its output. Any error
 * fails the test. */
const char *run_in_shell(const char *script);

#define assert_contains(text, part) assert_contains_at(text, part, __FILE__, __LINE__)
void assert_contains_at(const char *text, const char *part, const char *file, int line);
