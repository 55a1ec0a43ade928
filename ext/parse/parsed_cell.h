/* The possible interpretations of one cell. Parsing has two stages:
 *
 *   text -> ParsedCell (this file) -> ColumnCounts (counts.h) -> ColumnType (column_type.h)
 *   ParsedCell and the type's ValueFormat -> number (value_format.h)
 *
 * A single cell cannot determine whether 1,234 exceeds a thousand or whether 2008-09 is a month, so
 * a ParsedCell retains each interpretation until its column's format is known. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "parse/words.h"
#include "util/numeric.h"
#include "util/value.h"

typedef enum {
    CELL_EMPTY,
    CELL_MARKER, /* such as N/A or ?: missing, except in a text column */
    CELL_NUMBER,
    CELL_DATE,
    CELL_TIME,     /* a time of day or a duration */
    CELL_QUANTITY, /* a number whose value depends on its column: 1.2M, <0.5; see quantity.h */
    CELL_BAD_DATE, /* date-like, but invalid or incomplete: 31/02/2020, 5-Jan */
    CELL_INFINITE,
    CELL_WORD, /* any other text */
    CELL_BLOB,
    CELL_KIND_COUNT
} CellKind;

/* Properties of a cell, besides its kind, that affect type inference. */
typedef enum {
    TRAIT_FORMATTED,      /* a number, date or time that SQL cannot parse directly */
    TRAIT_NA,             /* a marker that is missing in a text column too */
    TRAIT_PADDED,         /* a number with a leading zero: 007 */
    TRAIT_LOSSY,          /* SQLite would not keep its digits: 007, 1e999, a 20-digit id */
    TRAIT_LONG,           /* a whole number that a double would round */
    TRAIT_EXPONENT,       /* 12E3, which may be a code */
    TRAIT_CODE,           /* a word of letters and digits */
    TRAIT_MEASURED,       /* a word that is a decimal number and then words: 16.7 furlongs */
    TRAIT_NAME_LIKE,      /* 192.168.100.200, (1), 2008-09 or 1.2.10: a label, if all match it */
    TRAIT_BAND,           /* 6 months or <30: a level, if there are few and they are not all read */
    TRAIT_BARE_ZERO,      /* needs no unit */
    TRAIT_SHORT_YEAR,     /* of two digits */
    TRAIT_MONTH_YEAR,     /* Jan-20, which could also be a day */
    TRAIT_YEAR_LAST,      /* 21/03/15 or 21-Mar-15: year-first only if the user specifies it */
    TRAIT_AMBIGUOUS_DATE, /* its date depends on the DateOrder */
    TRAIT_TWO_PARTS,      /* a time such as 25:30, which could also be minutes and seconds */
    TRAIT_THREE_PARTS,    /* a time that has seconds */
    TRAIT_FULL_WIDTH,     /* a number or date in full-width characters */
    TRAIT_LIST,           /* a word that lists whole numbers: 1,3,4 or 2; 5 */
    TRAIT_COUNT
} Trait;

/* What a number's separators imply about the decimal separator. */
typedef enum {
    MARKS_NEUTRAL,         /* 12, 1 234 */
    MARKS_POINT,           /* 1.5, 1,234,567 */
    MARKS_COMMA,           /* 1,5, 1.234.567 */
    MARKS_AMBIGUOUS_POINT, /* 1.234 */
    MARKS_AMBIGUOUS_COMMA, /* 1,234 */
    MARKS_COUNT
} DecimalSeparator;

typedef struct {
    double value;  /* an ambiguous separator is read as a thousands separator */
    int64_t whole; /* exact value, if it has no fraction and is not lossy */
    bool has_fraction;
    DecimalSeparator marks;
    size_t width;          /* digit count if it has only digits, else 0 */
    const char *thousands; /* thousands separator, or NULL */
    const Word *unit;      /* or NULL */
} Numeral;

typedef enum { ORDER_UNKNOWN, ORDER_DMY, ORDER_MDY, ORDER_YMD, ORDER_COUNT } DateOrder;

typedef enum {
    PARTS_IN_ANY_ORDER,
    PARTS_AROUND_MONTH, /* the month is the second, and the day is the first or the third */
    PARTS_DAY_MONTH_YEAR,
} PartsForm;

/* Date fields in input order. A year below 100 has two digits, unless `has_full_year`. */
typedef struct {
    int parts[3];
    PartsForm form;
    bool has_full_year, is_whole_month;
    unsigned orders; /* bit mask of the DateOrders that give a valid date */
} DateFields;

/* Parsed time fields. */
typedef struct {
    int64_t milliseconds; /* after midnight UTC; 0 if there is no time */
    bool is_given, has_seconds, has_zone;
    int hour, minute, second, zone_minutes;
    const char *fraction; /* of a second, with its point */
    size_t fraction_length;
} TimeFields;

/* Only the members that apply to `kind` are initialized. */
typedef struct {
    CellKind kind;
    const char *text; /* trimmed, borrowed and not NUL-terminated; NULL if it was not text */
    size_t length;
    unsigned traits; /* a bit for each Trait */
    Numeral numeral; /* of a number */
    DateFields day;  /* of a date */
    TimeFields time; /* of a date or a time */
} ParsedCell;

static inline bool has_trait(const ParsedCell *cell, Trait trait) {
    return (cell->traits >> trait) & 1;
}

static inline void set_trait(ParsedCell *cell, Trait trait, bool is_set) {
    cell->traits |= (unsigned)is_set << trait;
}

/* text[length] must be NUL, or the start of the spaces that were trimmed from it. */
void read_cell(const char *text, size_t length, ParsedCell *cell);
void read_integer(int64_t integer, IntegerText *storage, ParsedCell *cell);
void read_real(double real, ParsedCell *cell);

/* Initializes the members that apply to every kind. */
static inline void cell_init(ParsedCell *cell, CellKind kind, const char *text, size_t length) {
    cell->kind = kind;
    cell->traits = 0;
    cell->text = text;
    cell->length = length;
}

/* For a NULL or a blob. */
static inline void read_valueless_cell(CellKind kind, ParsedCell *cell) {
    cell_init(cell, kind, nullptr, 0);
}

/* Parses trimmed `text` as CELL_NUMBER or CELL_QUANTITY. Returns false if it is neither. */
bool read_number_cell(const char *text, size_t length, ParsedCell *cell);

/* Parses trimmed `text` as CELL_DATE, CELL_BAD_DATE or CELL_TIME. Returns false if it is none. */
bool read_date_cell(const char *text, size_t length, ParsedCell *cell);

/* Returns whether the cell counts as missing in a numeric or date column. */
static inline bool cell_is_absent(const ParsedCell *cell) {
    return cell->kind == CELL_EMPTY || cell->kind == CELL_MARKER;
}

/* Markers that are missing even in a text column, since R and SQL clients export them for NULL. */
static const char *const ALWAYS_MISSING[] = {"", "NA", "NULL", "\\N"};

static inline bool is_always_missing(const char *text, size_t length) {
    for (size_t i = 0; i < COUNT_OF(ALWAYS_MISSING); i++) {
        if (length == strlen(ALWAYS_MISSING[i]) && memcmp(text, ALWAYS_MISSING[i], length) == 0) {
            return true;
        }
    }
    return false;
}

/* Returns whether the cell is a marker that may also be a class label, such as None. */
bool cell_could_be_class(const ParsedCell *cell);

/* Converts the cell to a Value: a number if SQL would parse it as one, and otherwise its text. */
Value cell_get_label(const ParsedCell *cell);

Value value_from_text(const char *text, size_t length);
