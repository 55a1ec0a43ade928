/* A kind of feature: which columns yield one, and how a cell becomes its value, in C and in SQL.
 * Term numbering, imputation and the stored means and levels are common to all kinds.
 *
 * To add a kind, define a FeatureKind in a new file and list it in registry.c. */
#pragma once

#include "dialect/sql.h"
#include "features/transformer.h"

struct FeatureKind {
    const char *name;       /* the feature's member "type" in a stored model */
    ColumnKind column_kind; /* of its column; COLUMN_TEXT if the member "of" gives the kind */

    /* Calls transformer_add_feature for each feature, if any, that `column` yields in `rows`. A
     * categorical feature also needs the values of its levels and, unless it is derived,
     * `level_of_code`. NULL if another kind's `fit` adds this kind's features. */
    bool (*fit)(const FeatureKind *kind, Transformer *transformer, const Table *table,
                const Column *column, RowList rows);

    /* Optional: replaces `count` numbers of the source column, NaN where missing, by the feature's
     * values. It is called once per tile, from any thread. A numeric value may be NaN only where
     * the number is, and a level index may be NaN only outside the rows given to `fit`. */
    void (*derive)(const Feature *feature, double *values, size_t count);

    /* Optional: replaces find_level for a categorical feature that is not derived. */
    bool (*find_level)(const Feature *feature, const ParsedCell *cell, Arena *arena,
                       const Level **level);

    /* Optional: returns `parameters` as a new object of members, and reads them back once any
     * levels have been read. */
    json_t *(*serialize)(const Feature *feature);
    bool (*deserialize)(Feature *feature, const json_t *object, Arena *arena);

    /* Numeric kinds only: returns the SQL of the value, which is NULL if the cell is missing or
     * unreadable. Both model_sql and moments_sql use it. */
    const char *(*format_value_sql)(const Sql *sql, const Feature *feature);

    /* Categorical kinds only: writes SQL that gives `values[i]` for level i, and `unseen` for any
     * other label. */
    void (*put_level_sql)(Sql *sql, const Feature *feature, const double *values, double unseen);
};

/* In the order in which a column's features are listed. NULL-terminated. */
extern const FeatureKind *const FEATURE_KINDS[];

/* Appends a feature of `column`; `level_count` is 0 for a numeric one. The result is valid until
 * the next call, and is NULL if memory ran out. */
Feature *transformer_add_feature(Transformer *transformer, const FeatureKind *kind,
                                 const Column *column, size_t level_count, Arena *arena);

/* Whether a cell is looked up as a label. Otherwise it is parsed as a number, a date or a time. */
static inline bool feature_reads_labels(const Feature *feature) {
    return feature->levels && !feature->kind->derive;
}

/* Whether a cell stored as a finite number is the feature's value unchanged. */
static inline bool feature_is_plain_number(const Feature *feature) {
    return feature->value_format.kind == COLUMN_NUMBERS && !feature->levels &&
           !feature->kind->derive;
}
