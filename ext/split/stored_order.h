/* Lists a fold's training rows in their stored order, so that a fit which samples them depends on
 * the set of rows and not on the split. */
#pragma once

#include "split/fold_assignment.h"

/* `bitmap` is scratch of `word_count` words, with a bit for each stored row. The result is in
 * `rows`, and is incomplete if the job is cancelled. */
RowList list_in_stored_order(TrainingRows training, uint64_t *bitmap, size_t word_count, Row *rows,
                             Job *job);
