/* Copies are rows that are equal in the target and in a list of columns. A split that put copies in
 * both sets would test a model on targets that it was trained on. */
#pragma once

#include "data/rank.h"

uint64_t hash_columns(const Table *table, ColumnList columns, Row row);

/* Numbers the sets of copies among `rows` in order of first occurrence. A row that is missing in
 * all of `columns` is a copy of no other row. */
bool rank_copies(const Table *table, ColumnList columns, RowList rows, Arena *arena, Ranks *ranks);

/* Returns the first row of each set that rank_copies numbered. Its `rows` is NULL on failure. */
RowList list_first_copies(RowList rows, const Ranks *ranks, Job *job, Arena *arena);

/* Sets *repeat_count to the number of rows of `sample` that are copies of an earlier row, or to 0
 * if chance explains them, as it does where the features are a few discrete columns.
 * `tie_probability` is the probability that two rows have equal targets. */
bool count_excess_copies(const Table *table, ColumnList features, RowList sample,
                         double tie_probability, Arena *arena, size_t *repeat_count);
