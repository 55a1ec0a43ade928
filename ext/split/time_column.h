/* Detects a time series: a feature along which consecutive rows have correlated targets. */
#pragma once

#include "split/copies.h"

/* Sets *result to the feature with the strongest such correlation in `sample`, or to NULL. */
bool find_time_column(const Table *table, ColumnList features, RowList rows, RowList sample,
                      Arena *arena, Column **result);
