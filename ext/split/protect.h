/* Replaces a random split where dependent rows would bias its score optimistically. */
#pragma once

#include "split/spec.h"

/* Adapts `spec` to the evidence in `rows`, and sets its `is_protected` and `notes`. A column that
 * becomes the group stops being a feature. The table's roles must have been inferred. */
bool protect_split(SplitSpec *spec, Table *table, RowList rows, int32_t seed);

/* Adapts a nested search's inner split to the outer training `rows`. If necessary, it is
 * stratified, and a time split that protect_split chose has fewer folds or is random. */
bool adapt_inner_split(SplitSpec *spec, const Table *table, RowList rows, int32_t seed,
                       Error *error);
