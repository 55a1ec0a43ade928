/* Running SQL, and holding its results. SQL is formatted as by sqlite3_mprintf, and everything
 * returned belongs to the arena. On failure the error is recorded, and NULL or false returned. */
#pragma once

#include <stdarg.h>

#include "sqlite/datum.h"

typedef struct {
    size_t width, count;
    const char **names;
    Datum *cells; /* row-major; text is NUL-terminated */
    size_t capacity;
} Rows;

/* In a variadic function whose last named parameter is `format`, sets `sql` to the formatted text.
 */
#define FORMAT_ARGUMENTS(sql, arena, format)                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    (sql) = arena_adopt(arena, sqlite3_vmprintf(format, arguments), sqlite3_free);                 \
    va_end(arguments)

const char *sql_format(Arena *arena, const char *format, ...);
const char *sql_finish(sqlite3_str *text, Arena *arena);

/* Returns `list` with one more formatted item, after ", " unless `list` is empty. */
const char *list_append(Arena *arena, const char *list, const char *format, ...);

/* Records the connection's last error. Returns false. */
bool sql_record_error(sqlite3 *db, Error *error);

/* Each accepts exactly one statement, and fails without running it if an error is already
 * recorded. */
sqlite3_stmt *sql_prepare(sqlite3 *db, Arena *arena, const char *format, ...);
bool sql_run(sqlite3 *db, Arena *arena, const char *format, ...);
Rows *rows_query(sqlite3 *db, Arena *arena, const char *format, ...);

/* Fetches up to `max` more rows. Fewer means that `statement` is done. */
Rows *rows_fetch(sqlite3_stmt *statement, size_t max, Arena *arena);

/* Text and blobs are borrowed until the statement is reset. */
static inline int bind_datum(sqlite3_stmt *statement, int index, Datum datum) {
    switch (datum.type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, datum.integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, datum.real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, index, datum.bytes, datum.length, SQLITE_STATIC);
    case SQLITE_BLOB:
        return sqlite3_bind_blob(statement, index, datum.bytes, datum.length, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

/* Creates `table` in `db` and inserts `rows`. */
bool rows_store(const Rows *rows, sqlite3 *db, const char *table, Arena *arena);

/* Inserts `rows` into `table`, which must have the same column count. */
bool rows_append(const Rows *rows, sqlite3 *db, const char *table, Arena *arena);

static inline Datum rows_get_cell(const Rows *rows, size_t row, size_t column) {
    return rows->cells[row * rows->width + column];
}

/* Return "" if `cell` is not text, and NaN if it is not a number. */
const char *datum_as_text(Datum cell);
double datum_as_number(Datum cell);

/* Returns the index of the first column named `column`, or `rows->width` if there is none. */
size_t rows_find_column(const Rows *rows, const char *column);

/* Returns an SQL NULL if `rows` is NULL, or has no such row or column. */
Datum rows_find_cell(const Rows *rows, size_t row, const char *column);

static inline const char *rows_get_text(const Rows *rows, size_t row, const char *column) {
    return datum_as_text(rows_find_cell(rows, row, column));
}

static inline double rows_get_number(const Rows *rows, size_t row, const char *column) {
    return datum_as_number(rows_find_cell(rows, row, column));
}

static inline bool rows_get_flag(const Rows *rows, size_t row, const char *column) {
    return rows_get_number(rows, row, column) == 1;
}

/* Returns `count` values of `column` from row `first`, or NULL if `column` is out of range. */
double *rows_get_numbers(const Rows *rows, size_t column, size_t first, size_t count, Arena *arena);

/* The JSON form is an array of arrays: the column names, then each row. */
json_t *rows_to_json(const Rows *rows);
Rows *rows_from_json(const json_t *json, Arena *arena);
