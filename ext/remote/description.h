/* A moments table's metadata: its query's arguments, and each column's role. It is inferred from a
 * sample, embedded in the query as text, and parsed from the result. */
#pragma once

#include "dialect/dialect.h"
#include "search/request.h"

typedef struct {
    const char *text; /* as JSON */
    const char *id;   /* the format, and a hash of the text */
    json_t *folds;    /* the argument, or NULL */
    SplitSpec split;
    Options options;
    Table table; /* only the columns, with the roles that the query gave them */
    /* Indexed by an item's number: the constant, and then a feature for each column, and then the
     * calendar features. A feature's `slot` is its index among a record's products, or 0 if it is
     * not in them, and its `mean` is its centre.
     */
    Feature *features;
    size_t feature_count;
    const Feature *target, *weight; /* the second may be NULL */
    const Feature *splitter;        /* gives the folds, or is hashed */
    size_t product_count;           /* the constant, and the features with a centre */
} Description;

/* Returns the number of the feature that is the column of `feature` itself. */
static inline size_t get_column_number(const Description *description, const Feature *feature) {
    return (size_t)(feature->column - description->table.columns) + 1;
}

static inline bool has_level_items(const Feature *feature) {
    return is_feature(feature->column) && !feature->slot;
}

/* Fails for folds or options that an engine does not support. */
bool check_remote_request(const Request *request, Error *error);

/* The text for a sample whose roles have been inferred. NULL on failure. */
const char *describe_sample(const Table *sample, const Request *request, const Dialect *dialect);

bool description_read(Description *description, const char *text, Arena *arena);

/* Records that a moments table is corrupt, and evaluates to false. */
#define FAIL_DAMAGED(error, format, ...)                                                           \
    FAIL(error, "this moments table " format                                                       \
                "; import all of the query's result again, unchanged" __VA_OPT__(, ) __VA_ARGS__)
