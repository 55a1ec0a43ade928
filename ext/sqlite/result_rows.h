/* The materialized rows of a table-valued function. With an index on one column, a LEFT JOIN or a
 * correlated subquery takes linear time. A failure is recorded in the arena's error. */
#pragma once

#include "sqlite/datum.h"

typedef struct {
    Arena arena;
    size_t width, count;
    Datum *cells;                             /* in row-major order */
    size_t next_column, capacity;             /* of the incomplete row; in rows */
    size_t *first_in_bucket, *next_in_bucket; /* row indexes, or NULL; `count` ends a chain */
} ResultRows;

/* Appends copies of `count` cells. Each `width` cells complete a row. */
void result_rows_append(ResultRows *rows, Datum *cells, size_t count);

void result_rows_index(ResultRows *rows, size_t key_column, Job *job);

/* Returns the first row index in the hash bucket of `key`. The bucket lists rows in order, and may
 * include other keys. */
size_t result_rows_find(const ResultRows *rows, Datum key);
