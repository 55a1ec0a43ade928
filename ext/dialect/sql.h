/* Writes SQL for an engine. Short fragments are strings in the arena, and long ones are appended
 * to a buffer. A failure is recorded in the arena's error, and the fragment is then "". */
#pragma once

#include "dialect/dialect.h"
#include "util/arena.h"
#include "util/buffer.h"

typedef struct {
    const Dialect *dialect;
    Arena *arena;
    Buffer text;
} Sql;

static inline const char *or_empty(const char *text) {
    return text ? text : "";
}

#define SQL_FORMAT(sql, ...) or_empty(arena_format((sql)->arena, __VA_ARGS__))

/* Returns an empty buffer for the same dialect. Free it with sql_text. */
static inline Sql sql_begin(const Sql *like) {
    return (Sql){like->dialect, like->arena, {0}};
}

/* Moves the buffer's text into the arena. */
const char *sql_text(Sql *sql);

void put_sql(Sql *sql, const char *text);
void put_hex(Sql *sql, const void *bytes, size_t length);

/* The template, with `first` for each @ and `second` for each $. */
void put_filled(Sql *sql, const char *template, const char *first, const char *second);
const char *sql_fill(const Sql *sql, const char *template, const char *first, const char *second);

/* Return a quoted identifier and a string literal, safe for any content. */
const char *sql_name(const Sql *sql, const char *name);
const char *sql_string(const Sql *sql, const char *text);

/* A table's name, with dots after any schema. A part that has a dot itself is in quotes. */
const char *sql_table_name(const Sql *sql, const char *name);

/* Always a double, so that no integer arithmetic can overflow. */
void put_real(Sql *sql, double number);
const char *sql_real(const Sql *sql, double number);

/* Returns `value` minus `center`. If the engine raises an error on underflow, the result is 0 or
 * exceeds 1e-111 in magnitude, so its square times the minimum weight, 1e-100, is representable. */
const char *sql_subtract_center(const Sql *sql, const char *value, double center);

typedef void PutOperand(Sql *sql, const void *context, size_t index);

/* Joins `count` operands from index `first` with the associative operator `separator`. They are
 * parenthesized as a balanced tree, because engines limit expression depth. */
void put_chain(Sql *sql, const char *separator, PutOperand *put_operand, const void *context,
               size_t first, size_t count);

/* Joins a copy of `template` for each index from `first` up to `end`, with the index for @ and
 * texts[index] for $. `texts` may be NULL if there is no $. sql_chain brackets as put_chain does.
 */
const char *sql_list(const Sql *sql, const char *template, const char *separator,
                     const char *const *texts, size_t first, size_t end);
const char *sql_chain(const Sql *sql, const char *template, const char *separator,
                      const char *const *texts, size_t first, size_t end);

static inline void put_sum(Sql *sql, PutOperand *put_addend, const void *context, size_t count) {
    put_chain(sql, "\n + ", put_addend, context, 0, count);
}

/* A value that is computed once is named by `letter` and `number`. put_alias writes the AS clause
 * that defines the name, and put_reference writes a use of it. */
void put_alias(Sql *sql, char letter, size_t number);
void put_reference(Sql *sql, char letter, size_t number);
