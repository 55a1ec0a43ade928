/* Decides what each column of a filled table holds, and gives its cells their final values. */
#pragma once

#include "data/table.h"

/* Completes the columns' counts, and adds them to the context. */
bool table_count_cells(Table *table, ColumnContext *context);

/* Sets one column's type. */
void table_infer_column_type(const Table *table, Column *column, ColumnContext context);

/* Once every stored column has its type. Afterwards a numeric column's cells are numbers or
 * CODE_MISSING, unless they are needed as labels too. Any other column's levels are merged, and its
 * plain numbers are left for table_encode_numbers. */
bool finalize_column_types(Table *table);

/* The finalized column's value that a user means by `requested`, which need not be spelled alike.
 * If it has none, the value is one that equals none of its values. */
bool table_find_label(const Table *table, const Column *column, const ParsedCell *requested,
                      Value *label);
