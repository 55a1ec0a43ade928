/* Merges the labels with equal level_key into one level, and counts each level's rows. */
#pragma once

#include "data/table.h"

/* Returns an array that maps each code to its cell. NULL on failure. */
Cell *create_identity_codes(const Dictionary *dictionary, Arena *arena);

/* Builds a text column's dictionary from each level's most frequent label. Sets *of_code to the new
 * cell for each old code, or to NULL if nothing merges. Matching is case-sensitive on request, or
 * if case folding would merge frequent labels such as AA, Aa and aa into the only level. */
bool merge_levels(Table *table, Column *column, Cell **of_code);

/* Returns the number of rows that have each code of a column whose numbers are encoded; NULL on
 * failure. It counts `rows`, or all rows if that is NULL. If `table` is NULL or has only moments,
 * the counts are those of the dictionary. */
uint32_t *count_rows_by_code(const Table *table, const Column *column, const RowList *rows,
                             Arena *arena);

/* Assigns ROLE_CATEGORY to a column of over MAX_LEVELS levels if its frequent levels qualify it as
 * a feature. Fails only if out of memory. */
bool infer_pooled_category(const Table *table, Column *column);
