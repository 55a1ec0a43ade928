#include "sql/rows.h"

#include <string.h>

const char *sql_format(Arena *arena, const char *format, ...) {
    const char *sql;
    FORMAT_ARGUMENTS(sql, arena, format);
    return sql;
}

const char *list_append(Arena *arena, const char *list, const char *format, ...) {
    const char *item;
    FORMAT_ARGUMENTS(item, arena, format);
    return list && *list ? sql_format(arena, "%s, %s", list, item) : item;
}

const char *sql_finish(sqlite3_str *text, Arena *arena) {
    bool is_empty = sqlite3_str_errcode(text) == SQLITE_OK && sqlite3_str_length(text) == 0;
    char *finished = sqlite3_str_finish(text);
    if (is_empty) {
        sqlite3_free(finished);
        return "";
    }
    return arena_adopt(arena, finished, sqlite3_free);
}

bool sql_record_error(sqlite3 *db, Error *error) {
    return sqlite3_errcode(db) == SQLITE_INTERRUPT ? FAIL_INTERRUPTED(error)
                                                   : FAIL(error, "%s", sqlite3_errmsg(db));
}

static void finalize(void *statement) {
    (void)sqlite3_finalize(statement);
}

/* No SQL runs after a failure, since it may have been built from a NULL result. */
static sqlite3_stmt *prepare(sqlite3 *db, const char *sql, Arena *arena) {
    sqlite3_stmt *statement = nullptr;
    const char *rest = "";
    if (arena->error->kind != ERROR_NONE) {
        return nullptr;
    }
    if (sqlite3_prepare_v2(db, sql, -1, &statement, &rest) != SQLITE_OK) {
        (void)sql_record_error(db, arena->error);
        return nullptr;
    }
    statement = arena_adopt(arena, statement, finalize);
    return *rest == '\0' || FAIL(arena->error, "unexpected \"%s\"", FORMAT_EXCERPT(rest))
               ? statement
               : nullptr;
}

sqlite3_stmt *sql_prepare(sqlite3 *db, Arena *arena, const char *format, ...) {
    const char *sql;
    FORMAT_ARGUMENTS(sql, arena, format);
    return prepare(db, sql, arena);
}

Rows *rows_query(sqlite3 *db, Arena *arena, const char *format, ...) {
    Arena scratch = {.error = arena->error};
    const char *sql;
    FORMAT_ARGUMENTS(sql, &scratch, format);
    sqlite3_stmt *statement = prepare(db, sql, &scratch);
    Rows *rows = statement ? rows_fetch(statement, SIZE_MAX, arena) : nullptr;
    arena_free(&scratch);
    return rows;
}

bool sql_run(sqlite3 *db, Arena *arena, const char *format, ...) {
    const char *sql;
    FORMAT_ARGUMENTS(sql, arena, format);
    return rows_query(db, arena, "%s", sql) != nullptr;
}

static Rows *rows_new(size_t width, Arena *arena) {
    Rows *rows = NEW(arena, Rows, 1);
    if (rows) {
        *rows = (Rows){.width = width, .names = NEW(arena, const char *, width)};
    }
    return arena->failed ? nullptr : rows;
}

/* Appends a row of NULLs, and returns its cells. */
static Datum *rows_add(Rows *rows, Arena *arena) {
    Datum *cells =
        arena_grow(arena, rows->cells, rows->count, &rows->capacity, rows->width * sizeof(Datum));
    if (!cells) {
        return nullptr;
    }
    rows->cells = cells;
    return cells + rows->count++ * rows->width;
}

Rows *rows_fetch(sqlite3_stmt *statement, size_t max, Arena *arena) {
    int status = sqlite3_step(statement), width = sqlite3_column_count(statement);
    Rows *rows = rows_new((size_t)width, arena);
    for (int i = 0; rows && i < width; i++) {
        rows->names[i] = sql_format(arena, "%s", sqlite3_column_name(statement, i));
    }
    while (status == SQLITE_ROW && !arena->failed) {
        Datum *row = rows_add(rows, arena);
        for (int i = 0; row && i < width; i++) {
            row[i] = datum_from_value(sqlite3_column_value(statement, i));
            (void)datum_copy(&row[i], arena);
        }
        status = rows->count < max ? sqlite3_step(statement) : SQLITE_DONE;
    }
    return !arena->failed && (status == SQLITE_DONE ||
                              sql_record_error(sqlite3_db_handle(statement), arena->error))
               ? rows
               : nullptr;
}

bool rows_store(const Rows *rows, sqlite3 *db, const char *table, Arena *arena) {
    Arena scratch = {.error = arena->error};
    const char *names = "";
    for (size_t i = 0; i < rows->width; i++) {
        /* Declared types suit other tools, and let `best = '1'` work as it does on the search. */
        int type = rows->count ? rows_get_cell(rows, 0, i).type : SQLITE_NULL;
        for (size_t row = 1; row < rows->count; row++) {
            type = rows_get_cell(rows, row, i).type == type ? type : SQLITE_NULL;
        }
        names = list_append(&scratch, names, "\"%w\"%s", rows->names[i],
                            type == SQLITE_INTEGER ? " INTEGER"
                            : type == SQLITE_FLOAT ? " REAL"
                            : type == SQLITE_TEXT  ? " TEXT"
                                                   : "");
    }
    bool is_created = sql_run(db, &scratch, "CREATE TABLE \"%w\"(%s)", table, names);
    arena_free(&scratch);
    return is_created && rows_append(rows, db, table, arena);
}

bool rows_append(const Rows *rows, sqlite3 *db, const char *table, Arena *arena) {
    Arena scratch = {.error = arena->error};
    const char *values = "";
    for (size_t i = 0; i < rows->width; i++) {
        values = list_append(&scratch, values, "?");
    }
    sqlite3_stmt *insert =
        sql_prepare(db, &scratch, "INSERT INTO \"%w\" VALUES (%s)", table, values);
    bool ok = insert != nullptr;
    for (size_t row = 0; ok && row < rows->count; row++) {
        for (size_t i = 0; i < rows->width; i++) {
            ok &= bind_datum(insert, (int)i + 1, rows_get_cell(rows, row, i)) == SQLITE_OK;
        }
        ok = (ok && sqlite3_step(insert) == SQLITE_DONE) || sql_record_error(db, arena->error);
        (void)sqlite3_reset(insert);
    }
    arena_free(&scratch);
    return ok;
}

const char *datum_as_text(Datum cell) {
    return cell.type == SQLITE_TEXT ? cell.bytes : "";
}

double datum_as_number(Datum cell) {
    return cell.type == SQLITE_FLOAT     ? cell.real
           : cell.type == SQLITE_INTEGER ? (double)cell.integer
                                         : NAN;
}

size_t rows_find_column(const Rows *rows, const char *column) {
    size_t index = 0;
    while (index < rows->width && strcmp(rows->names[index], column) != 0) {
        index++;
    }
    return index;
}

Datum rows_find_cell(const Rows *rows, size_t row, const char *column) {
    size_t index = rows ? rows_find_column(rows, column) : 0;
    return rows && row < rows->count && index < rows->width ? rows_get_cell(rows, row, index)
                                                            : (Datum){.type = SQLITE_NULL};
}

double *rows_get_numbers(const Rows *rows, size_t column, size_t first, size_t count,
                         Arena *arena) {
    double *numbers = column < rows->width ? NEW(arena, double, count) : nullptr;
    for (size_t i = 0; numbers && i < count; i++) {
        numbers[i] = datum_as_number(rows_get_cell(rows, first + i, column));
    }
    return numbers;
}

static json_t *datum_to_json(Datum datum) {
    return datum.type == SQLITE_INTEGER ? json_integer(datum.integer)
           : datum.type == SQLITE_TEXT  ? json_from_bytes(datum.bytes, strlen(datum.bytes))
                                        : json_encode_real(datum_as_number(datum));
}

json_t *rows_to_json(const Rows *rows) {
    json_t *all = json_array();
    for (size_t row = 0; row <= rows->count; row++) {
        json_t *cells = json_array();
        for (size_t i = 0; i < rows->width; i++) {
            cells = json_append_item(cells, datum_to_json(row ? rows_get_cell(rows, row - 1, i)
                                                              : datum_text(rows->names[i])));
        }
        all = json_append_item(all, cells);
    }
    return all;
}

Rows *rows_from_json(const json_t *json, Arena *arena) {
    const json_t *names = json_array_get(json, 0);
    Rows *rows = rows_new(json_array_size(names), arena);
    for (size_t i = 0; rows && i < rows->width; i++) {
        rows->names[i] = json_string_value(json_array_get(names, i));
    }
    for (size_t row = 1; rows && row < json_array_size(json); row++) {
        Datum *cells = rows_add(rows, arena);
        for (size_t i = 0; cells && i < rows->width; i++) {
            const json_t *cell = json_array_get(json_array_get(json, row), i);
            cells[i] = json_is_integer(cell) ? datum_integer(json_integer_value(cell))
                       : json_is_real(cell)  ? datum_real(json_real_value(cell))
                                             : datum_text(json_to_bytes(arena, cell));
        }
    }
    return arena->failed ? nullptr : rows;
}
