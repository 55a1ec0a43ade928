/* The rules of ext/parse as SQL; tests check that the two agree. A value is NULL where the engine
 * might parse the cell differently. `cell` is the SQL of a column. */
#pragma once

#include "dialect/sql.h"
#include "parse/value_format.h"

/* Fails, naming the column, if the engine cannot read numbers, dates or times in `value_format`.
 * `remedy` ends the advice to convert it. */
bool check_readable(const Sql *sql, const ValueFormat *value_format, const char *name,
                    const char *remedy);

/* The cell as the engine's client exports it, trimmed. */
const char *cell_as_label(const Sql *sql, const char *cell);

/* Whether it is missing, in a column of that kind. */
const char *cell_is_missing(const Sql *sql, const char *cell, ColumnKind kind);

/* The same, or a stray if `format` allows them. It is false for some strays that have digits. */
const char *cell_is_missing_or_stray(const Sql *sql, const char *cell, const ValueFormat *format);

/* In a column of numbers, dates or times; NULL if it is missing. A number may be infinite, or NaN.
 * With `has_bare_times`, SQLite takes a time among dates to be on 2000-01-01. */
const char *cell_value(const Sql *sql, const char *cell, const ValueFormat *value_format,
                       bool has_bare_times);

/* As cell_value, for a dialect with `has_date_type`. It is slower, but valid in a generated column.
 * A number is at most 1e100 in magnitude. */
const char *cell_immutable_value(const Sql *sql, const char *cell, const ValueFormat *value_format);

/* The number that a category's cell holds, or that its text parses to, whatever its column's type.
 */
const char *cell_level_number(const Sql *sql, const char *cell, const ValueFormat *value_format);

/* Returns SQLite's WHEN clauses for the number in `text`, the SQL of a trimmed cell in
 * `value_format`. They match no cell that parse/numeral.c rejects, or reads as another number. */
const char *format_number_cases(const Sql *sql, const ValueFormat *value_format, const char *text);

/* Returns `text` with each spelling of `unit` replaced by char(1). */
const char *format_marked_text(const Unit *unit, const char *text, const Sql *sql);
