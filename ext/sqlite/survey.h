/* Extra scans of a source that infer column types from all rows, whatever the option `where` is. */
#pragma once

#include "sqlite/source.h"

struct ColumnProfile {
    ColumnType type;
    ColumnCounts counts;
    size_t null_count, text_count; /* by storage class */
    bool has_fractions;
    bool has_variants; /* a value has outer spaces or is a month, so it equals a different text */
};

/* Returns the column's profile, which the source caches; or NULL on failure. The same scan profiles
 * the other referenced columns. */
const ColumnProfile *get_column_profile(Source *source, const Column *column);

/* Whether '' denotes NULL in a profiled text column. The sqlite3 shell imports an empty cell as '',
 * and creates neither a NULL nor a collation. */
static inline bool is_blank_null(const SourceColumn *column) {
    return column->profile->null_count == 0 && column->has_binary_collation;
}

/* Infers `type`, which comes with the expected kind, from all rows and columns, as an import of the
 * same file does. A hidden column must have its own counts. */
bool survey_column(Source *source, const Column *column, ColumnType *type);
