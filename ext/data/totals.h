/* Rejects a table with a totals row, which would outweigh all the other rows in any fit. */
#pragma once

#include "data/table.h"

/* Fails if the first or the last row is the sum of the others: in two numeric columns, or in one if
 * it dwarfs twenty or more or has a word in place of a date. */
bool check_no_totals(const Table *table);
