/* Features of the words or list items in a column of text. Each has two levels, absent and present,
 * and so one indicator term. */
#pragma once

#include "features/feature_kind.h"

extern const FeatureKind WORD_FEATURE, ITEM_FEATURE;

/* The words of each code of a column, as ascending offsets from its first word's term. */
struct WordLists {
    size_t *starts; /* by code, and one more: an index into `words` */
    uint16_t *words;
    size_t max_length;
    double mean_length;
};

static inline bool feature_is_word(const Feature *feature) {
    return feature->kind == &WORD_FEATURE || feature->kind == &ITEM_FEATURE;
}

/* Returns the vocabulary of a stored model's column, whose features are the `count` from `first`.
 * NULL if they are not words, or if memory ran out. */
const Vocabulary *get_model_vocabulary(const Feature *first, size_t count, Arena *arena);
