/* The SQL function that converts a cell for the target's expression or the option `where`. SQL
 * alone would make 'NA' * 2 into 0 and '1,200' * 2 into 2, and would compare '9' > 10 as text. */
#pragma once

#include "sqlite/scan.h"

/* With no flag, the result is what an import stores: a number, an ISO date, NULL for a missing
 * value, or else the cell. A word is any value that is not of its column's kind. */
enum {
    OPERAND_CHECK = 1,       /* returns NULL; sets `is_operand_missing` if the cell is missing */
    OPERAND_STORED_TEXT = 2, /* converts only missing values */
    OPERAND_KEEPS_CLASS = 4, /* a marker that could be a class, such as None, is not missing */
    OPERAND_WORD_IS_NULL = 8,
    OPERAND_WORD_IS_ERROR = 16,
    OPERAND_ANY_KIND = 32,         /* converts a number, date or time whatever the column's kind */
    OPERAND_DAYS = 64,             /* returns a date or a time as a number of days */
    OPERAND_BESIDE_NUMBER = 128,   /* a non-ISO date is an error */
    OPERAND_FIRST_DAY = 256,       /* returns a month as its first day */
    OPERAND_NO_MIDNIGHT = 512,     /* returns a midnight as its date alone */
    OPERAND_KEEPS_INTEGERS = 1024, /* a whole number is INTEGER even in a REAL column */
};

/* kfold_operand(scan, column index, flags, value) */
#define OPERAND_FUNCTION "kfold_operand"

int operand_register_function(sqlite3 *db);
