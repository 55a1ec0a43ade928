/* Formats the error for a column that cannot be read. */
#pragma once

#include "data/table.h"

typedef enum {
    EXPECT_ANYTHING, /* numbers, dates or words, but not numbers or dates with words among them */
    EXPECT_NUMBERS,  /* numbers or dates */
    EXPECT_LEVELS,   /* any mixture */
} Expectation;

/* If the column is invalid, gives it ROLE_ERROR and a note that names it, a row and its value, and
 * the remedy. Returns whether it did. */
bool reject_invalid_column(const Table *table, Column *column, Expectation expectation);

/* For a column that is known to be bad: a message if a row repeats the header, or NULL. */
const char *describe_repeated_header(const Table *table, const Column *column);

/* Whether the column's name is among its texts, as in a repeated header. */
bool has_name_as_value(const Column *column);

/* Fails with the note of `first`, which has ROLE_ERROR, and the names of the others that have;
 * or first, for a totals row. */
bool report_invalid_columns(const Table *table, const Column *first);
