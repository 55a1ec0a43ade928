/* Each engine's syntax for the SQL that kfold generates. A new engine is an entry in dialect.c.
 *
 * Most members are templates for sql_fill, in which @ stands for one argument and $ for another. */
#pragma once

#include "util/error.h"

typedef enum {
    ESCAPES_NONE,     /* a quote is doubled, and a backslash is itself */
    ESCAPES_PREFIXED, /* the same, but a setting can make a backslash special, except after E */
    ESCAPES_ALWAYS,   /* a backslash is special; and the client expands ${name}, even in quotes */
} Escapes;

typedef struct {
    const char *name;  /* the value of the argument `engine` */
    const char *title; /* for messages */

    char name_quote;
    Escapes escapes;
    const char *real;         /* a double, from its digits */
    const char *infinity;     /* a double too */
    const char *finite;       /* @, or NULL where it has overflowed */
    const char *is_in;        /* whether @ is among the constants $ */
    bool raises_range_errors; /* floating-point overflow and underflow abort the query */

    /* Reading a cell, whatever its column's type. Where the last five are NULL, as for SQLite, each
     * cell is dynamically typed, and cell_sql.c has other rules. */
    const char *text;              /* the cell as trimmed text, with a binary collation */
    const char *exported_text;     /* the cell as a client exports it; NULL if a cast gives that */
    const char *is_ascii;          /* whether the text @ is all printable ASCII */
    const char *has_digit;         /* whether @ has a digit */
    const char *trim_final_period; /* @ without a final period, unless that follows another */
    const char *numeric_cases;     /* WHEN clauses that give a cell of a numeric type as a double */
    const char *parse_numeral;     /* the numeral @ as a double; it never raises an error */
    const char *to_real;           /* a numeral of a few digits as a double */
    const char *matches;           /* whether the text @ matches the regular expression $ */
    const char *epoch_seconds;     /* from ISO text with a zone */

    /* Both are NULL unless `numeric_cases` and `epoch_seconds` are invalid in a generated column,
     * as they are not immutable. */
    const char *has_date_type; /* whether the cell is a date or a timestamp; a planning constant */
    const char *date_seconds;  /* such a cell in seconds since 1970 */

    /* For a model: */
    const char *greatest; /* the function's name */
    const char *lookup;   /* indexes the list @ by the position of the value in "[keys], value" $;
                             NULL if a CASE is as fast */
    const char *fence;    /* ends a subquery so that its columns are computed once */
    const char *let;      /* the expression $, given the list @ of "value AS name" */
    const char *let_name; /* a reference to the name @ in `let` */
    bool let_is_lambda;   /* so the list can have no FROM clause */

    /* For a moments table: */
    const char *exact_text;     /* a cell as text that keeps all its digits */
    const char *digits;         /* a double as text that reads back exactly */
    const char *hex;            /* text's UTF-8 in upper-case hexadecimal */
    const char *map_characters; /* replaces each character of such hexadecimal @ by its entry in the
                                   JSON text $, if any; see remote/group_key.c */
    const char *hash;           /* a nonnegative integer, from text */
    const char *array;          /* from its elements, joined */
    bool has_json_arrays; /* an array is JSON text, so its elements are quoted and concatenated */
    const char *text_type;
    const char *unlimited_fence; /* as `fence`, for a subquery of many rows */
    const char *each_item;       /* the rows of @, once for each element $ of their array `items` */
    bool sums_in_blocks; /* each aggregate is costly to plan, so remote/query.c sums in blocks */
    bool packs_rows;     /* uses the packed rows of remote/query.c; then `array` is unused */
} Dialect;

extern const Dialect SQLITE_DIALECT;

/* Returns NULL, and records an error, if `name` is unknown. */
const Dialect *find_dialect(const char *name, Error *error);

static inline bool has_typed_columns(const Dialect *dialect) {
    return dialect->numeric_cases;
}
