/* Each row's fold, and its prediction from the fit that left it out, one repeat at a time. */
#pragma once

#include "search/fold_executor.h"
#include "split/splitter.h"

/* Both are indexed by stored row. */
typedef struct {
    uint32_t *fold;  /* from 1; 0 if the row is never tested */
    double *outputs; /* of the fit at the problem's first point */
} HeldOut;

/* `outputs` is the count per row, or 0 to compute only the folds. */
bool held_out_init(HeldOut *held_out, const Table *table, size_t outputs, Arena *arena);

/* Advances to the splitter's next repeat. `problem` may be NULL. */
bool held_out_next(HeldOut *held_out, Splitter *splitter, const Problem *problem, Error *error);
