/* A moments table as a DataSource. Its Table has the engine's columns and row count but no cells,
 * its folds have sizes but list no rows, and it supplies each fold's Moments. */
#pragma once

#include "remote/records.h"
#include "search/data_source.h"

typedef struct {
    DataSource base;
    Records records;
    FoldAssignment assignment;
    Arena moments_arena; /* for the latest search's moments */
} AggregatedTable;

/* Initializes `base` from the finished records. Replaces the table's columns by the described ones,
 * with the features undecided. Fails for a request that needs rows. */
bool aggregated_table_open(AggregatedTable *aggregated, Table *table, Request *request);

/* The method add_moments. Fails past the limit on terms or on memory, and if the sums have too few
 * digits left. */
bool assemble_moments(DataSource *source, Dataset *data);
