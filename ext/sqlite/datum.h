/* Conversions between SQLite values and result values. */
#pragma once

#include <math.h>

#include "parse/parsed_cell.h"
#include "sqlite/api.h"
#include "util/json.h"

/* A result value. The zero Datum is NULL. */
typedef struct {
    union {
        sqlite3_int64 integer;
        double real;
        const char *bytes;
    };
    int length;
    unsigned char type; /* SQLITE_INTEGER and so on, or 0 */
    bool is_json;
    bool is_owned; /* the bytes are from malloc, or NULL if that failed */
} Datum;

static inline Datum datum_integer(sqlite3_int64 integer) {
    return (Datum){.type = SQLITE_INTEGER, .integer = integer};
}

static inline Datum datum_count(size_t count) {
    return datum_integer((sqlite3_int64)count);
}

/* NULL unless `real` is finite. */
static inline Datum datum_real(double real) {
    return isfinite(real) ? (Datum){.type = SQLITE_FLOAT, .real = real} : (Datum){};
}

Datum datum_text(const char *text); /* borrowed; NULL for NULL */

/* A level or a class, whose text must be NUL-terminated; NULL for NULL. */
Datum datum_label(const Value *label);

Datum datum_json_text(const char *text); /* as datum_text, for text that is JSON */

/* Takes ownership of `json`. NULL denotes a failed allocation. `job` is as for json_to_text. */
Datum datum_json(json_t *json, Job *job);

/* Borrows the value's bytes. */
Datum datum_from_value(sqlite3_value *value);

/* Whether `a` and `b` have the same type and the same bits. */
bool datum_equals(Datum a, Datum b);

/* Returns a copy of `value` that `arena` owns, or NULL on failure. */
sqlite3_value *copy_value(const sqlite3_value *value, Arena *arena);

/* Moves the bytes, borrowed or owned, into the arena. */
bool datum_copy(Datum *datum, Arena *arena);

/* Sets the result of `context` to `datum`, and frees its bytes if they are owned. */
void datum_return(Datum datum, sqlite3_context *context);

/* Parses `sql` into a cell that borrows from `sql` or `storage`. Returns false if allocation fails.
 */
bool parse_sql_value(sqlite3_value *sql, IntegerText *storage, ParsedCell *parsed_cell);

/* As parse_sql_value, but sets *value to the cell's label. */
bool read_sql_label(sqlite3_value *sql, IntegerText *storage, Value *value);

/* Fast path for numeric cells: returns the INTEGER or REAL value, or NaN for any other type. */
static inline double get_stored_number(sqlite3_value *sql) {
    int type = sqlite3_value_type(sql);
    return type == SQLITE_FLOAT || type == SQLITE_INTEGER ? sqlite3_value_double(sql) : NAN;
}
