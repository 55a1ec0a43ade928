/* The classes of a target. */
#pragma once

#include "data/table.h"

constexpr int MAX_CLASSES = 100;
constexpr size_t NO_CLASS = SIZE_MAX;

/* Zeroed for a regression target. */
typedef struct {
    Value *labels; /* of two, the negative and then the positive; of more, in sort order */
    size_t count;
    size_t positive; /* the class whose probability is reported, or NO_CLASS */
} Classes;

/* Returns the outputs per row: 1 for regression or two classes (the log-odds), else one per
 * class. */
static inline size_t output_count(const Classes *classes) {
    return classes->count > 2 ? classes->count : 1;
}

/* Finds the classes in `rows`; the target's cells then read as class indexes. On entry `classes` is
 * empty, or has those of a model that is being refitted. If `positive` is NULL, two classes get the
 * default and more get NO_CLASS. */
bool choose_classes(Classes *classes, Table *table, RowList rows, const ParsedCell *positive);

/* Records that the option `positive` names none of the classes. Returns false. */
bool reject_positive(const Classes *classes, const Value *requested, const char *target,
                     Arena *arena);

/* Such as `3 rows of "yes" and 27 of "no"`, from the counts by class. Of more than two classes it
 * names only `shown`. */
const char *format_class_counts(const Classes *classes, const size_t *counts, size_t shown,
                                Arena *arena);

/* Whether the target is numeric and has exactly two distinct values. */
bool target_has_two_numbers(const Table *table);
