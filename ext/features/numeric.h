/* Features of numbers, dates (in days since 1970) and times (in days). A derived kind reads its
 * source column with the same functions. */
#pragma once

#include "features/feature_kind.h"

extern const FeatureKind NUMBER_FEATURE;

/* Returns the kind whose value is that of the cell, in a column of that kind. */
const FeatureKind *get_numeric_kind(ColumnKind column_kind);

/* Sets *number if the result is MATCH_FOUND. */
Match parse_numeric_cell(const Feature *feature, const ParsedCell *cell, double *number);

/* Whether the cell is a word such as tbd, with no number to read, in a feature of numbers. */
static inline bool is_stray_word(const Feature *feature, const ParsedCell *cell) {
    return cell->kind == CELL_WORD && feature->kind == &NUMBER_FEATURE &&
           !read_quantity(cell, &(Quantity){});
}

/* Returns the same number as SQL. It is NULL if the cell is missing, or if the engine might not
 * parse it as parse_numeric_cell does. */
const char *format_numeric_sql(const Sql *sql, const Feature *feature);

/* Writes `expression`, which is NULL where that number is, with `fallback` for a missing cell. */
void put_imputed_sql(Sql *sql, const Feature *feature, const char *expression, double fallback);
