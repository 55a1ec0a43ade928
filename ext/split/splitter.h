/* Applies a split spec to a list of rows, and yields each repeat's FoldAssignment. */
#pragma once

#include "data/rank.h"
#include "split/fold_assignment.h"
#include "split/random.h"
#include "split/spec.h"

typedef struct {
    SplitSpec spec;
    const Table *table;
    RowList rows;
    size_t fold_count;           /* in each repeat */
    Ranks ranks;                 /* of the spec's column */
    Ranks strata;                /* of spec.strata, if set */
    Random random;               /* one stream for all the repeats */
    const FoldAssignment *given; /* the fixed folds of a moments table; else NULL */
} Splitter;

/* Fails if `spec` is infeasible for `rows`. */
bool splitter_init(Splitter *splitter, const SplitSpec *spec, const Table *table, RowList rows,
                   int32_t seed, Arena *arena);

bool splitter_next(Splitter *splitter, Arena *arena, FoldAssignment *assignment);

/* Returns ceil(test_fraction x rows), such that 0.07 of 100 is 7. */
size_t count_test_rows(const Splitter *splitter);
