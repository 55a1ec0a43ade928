/* Features whose levels are the distinct values of a column, and the lookup of a cell among the
 * levels of a stored model. */
#pragma once

#include "features/feature_kind.h"

/* The pooled kind has an extra, last level for all unlisted values. */
extern const FeatureKind CATEGORY_FEATURE, POOLED_CATEGORY_FEATURE;

/* SQL that maps constant keys to values. */
typedef struct {
    Sql keys, values;
} Lookup;

static inline Lookup lookup_begin(const Sql *like) {
    return (Lookup){sql_begin(like), sql_begin(like)};
}

void lookup_add(Lookup *lookup, const char *key, const char *value);

/* Returns the SQL of the value whose key equals `operand`, which is NULL if there is none. */
const char *lookup_finish(Lookup *lookup, const char *operand);

/* Allocates `count` levels and the empty dictionaries of their labels. */
bool feature_init_levels(Feature *feature, size_t count, Arena *arena);

/* Adds the label of level `index` to `labels` and `keys`. */
bool feature_index_level(Feature *feature, size_t index, Arena *arena);

/* Sets *level to the one that matches the cell's text, or else its value, or else its level_key;
 * or to NULL. Fails only if memory ran out. */
bool find_level(const Feature *feature, const ParsedCell *cell, Arena *arena, const Level **level);
