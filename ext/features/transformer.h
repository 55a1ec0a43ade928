/* The mapping from a source's columns to a model's terms. transformer_fit makes one from a table,
 * and transformer_deserialize makes one from a stored model.
 *
 * A feature has one value per row: a number, or the index of a level. A numeric feature gives one
 * term, its value minus its mean. A categorical feature gives an indicator term for each level.
 * feature_kind.h defines how a cell becomes the value, tile.h transforms a table's rows in batches,
 * and transformer_visit_terms transforms a single row. */
#pragma once

#include "data/table.h"
#include "features/terms.h"
#include "util/json.h"
#include "util/numeric.h"

typedef struct {
    Value value;
    uint32_t term; /* NO_TERM for the first of exactly two levels */
    /* Set by transformer_deserialize: */
    double fraction; /* of the training weight; NaN in format 1 */
    double sd;
} Level;

typedef struct WordLists WordLists;     /* see words.h */
typedef struct FeatureKind FeatureKind; /* see feature_kind.h */

struct Feature {
    const FeatureKind *kind;
    const char *name;         /* of the source column */
    bool shares_column;       /* with the previous feature; a column's features are consecutive */
    ValueFormat value_format; /* of that column in the training table */
    bool is_case_sensitive;
    uint32_t term; /* NO_TERM for a categorical feature */
    Level *levels; /* in sort order; NULL for a numeric feature */
    size_t level_count;
    void *parameters; /* private to `kind` */
    /* Its SQL need not be valid in a generated column, nor NULL above MAX_MAGNITUDE. */
    bool has_unguarded_sql;

    /* Set by transformer_fit and dataset_build: */
    const Column *column;
    double period;               /* of a calendar part of a date, in days; otherwise 0 */
    size_t slot;                 /* of its cell in a row; past the store's width if it is derived */
    uint32_t *level_of_code;     /* NO_TERM for a code that is not in the rows; NULL if derived */
    uint32_t *indicator_of_code; /* the level's term minus Terms.numbers, or NO_TERM */
    const WordLists *word_lists; /* replaces both maps; set only in a column's first word */

    /* Set by transformer_deserialize: */
    double mean, sd;     /* of a numeric feature */
    bool has_bare_times; /* format 1: a time among dates is on 2000-01-01 */
    /* Each entry's `index` is a level index. `keys` has the level_key of each text label; a key
     * with several uses is ambiguous and matches no level. */
    Dictionary labels, keys;
};

typedef struct {
    /* In the order of the source's columns. In a stored model with an exposure, that follows the
     * features as one more input. */
    Feature *features;
    size_t feature_count, input_count, capacity;
    size_t term_count;
    json_t *term_objects; /* set by transformer_deserialize: each term's JSON object */
} Transformer;

/* Chooses the features of `table` and their levels from `rows`. The numeric features get the first
 * terms. Allocates in the table's arena. */
bool transformer_fit(Transformer *transformer, const Table *table, RowList rows);

/* Returns the index after the last feature that has the same column as feature `first`. */
static inline size_t transformer_find_column_end(const Transformer *transformer, size_t first) {
    size_t end = first + 1;
    while (end < transformer->feature_count && transformer->features[end].shares_column) {
        end++;
    }
    return end;
}

size_t transformer_count_columns(const Transformer *transformer);

/* Returns the minimum model format that supports all the features: 2 or 3. */
int transformer_get_min_format(const Transformer *transformer);

/* Returns the column's name or, for a feature that is computed from it, a name such as
 * weekday(date). NULL if memory ran out. */
const char *format_feature_name(const Feature *feature, Arena *arena);

/* The values that depend on the training rows of one fit, each indexed by term. */
typedef struct {
    const double *means, *fractions, *sd;
    /* Optional: returns a new object of further members for `term`, such as its coefficient. */
    json_t *(*serialize_term)(const void *context, size_t term);
    const void *context;
} TermStatistics;

/* Returns a stored model's member "features", or NULL if memory ran out. */
json_t *transformer_serialize(const Transformer *transformer, const TermStatistics *statistics);

/* Returns the member "exposure". */
json_t *serialize_exposure(const Column *exposure);

/* Reads "features" and "exposure" from `model`, of version `format`. Terms are numbered in the
 * order in which they are listed. Fails if a member is malformed. */
bool transformer_deserialize(Transformer *transformer, const json_t *model, int format,
                             Arena *arena);

static inline bool level_has_term(size_t level, size_t level_count) {
    return level_count != 2 || level == 1;
}

/* Whether `level`, which may be NULL, occurred in a stored model's training rows. */
static inline bool level_was_seen(const Level *level) {
    return level && level->fraction != 0;
}

typedef void TermVisitor(const void *context, size_t term, double value, double *state);

/* Calls `visit` for each term of one row that can be nonzero. `values` has one value per feature,
 * NaN for a missing number or an unseen level. Both are imputed by the training mean: the centred
 * number is 0, and each indicator is its level's fraction (0 in format 1). Inlining makes the calls
 * of `visit` direct. */
ALWAYS_INLINE void transformer_visit_terms(const Transformer *transformer, const double *values,
                                           TermVisitor *visit, const void *context, double *state) {
    for (size_t i = 0; i < transformer->feature_count; i++) {
        const Feature *feature = &transformer->features[i];
        const Level *levels = feature->levels;
        if (isnan(values[i])) {
            for (size_t j = 0; j < feature->level_count; j++) {
                if (levels[j].term != NO_TERM && !isnan(levels[j].fraction)) {
                    visit(context, levels[j].term, levels[j].fraction, state);
                }
            }
        } else if (!levels) {
            visit(context, feature->term, values[i] - feature->mean, state);
        } else if (levels[(size_t)values[i]].term != NO_TERM) {
            visit(context, levels[(size_t)values[i]].term, 1, state);
        }
    }
}
