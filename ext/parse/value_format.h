/* The format of a column's values, and conversion of cells in that format. */
#pragma once

#include "parse/calendar.h"
#include "parse/quantity.h"

typedef enum { COLUMN_TEXT, COLUMN_NUMBERS, COLUMN_DATES, COLUMN_TIMES, COLUMN_EMPTY } ColumnKind;

typedef enum { DECIMAL_UNKNOWN, DECIMAL_POINT, DECIMAL_COMMA, DECIMAL_COUNT } Decimal;

/* Names used in options and stored models, indexed by enumerator minus 1. */
extern const char *const DECIMAL_NAMES[DECIMAL_COUNT - 1], *const ORDER_NAMES[ORDER_COUNT - 1];

constexpr int THOUSANDS_MARK_COUNT = 7;
extern const char *const THOUSANDS_MARKS[THOUSANDS_MARK_COUNT];

/* The conventions that resolve ambiguous numbers and dates. */
typedef struct {
    Decimal decimal;
    DateOrder order;
} Conventions;

/* Remedies for error messages about ambiguous values. */
#define PASS_DECIMAL "pass the option {\"decimal\":\"point\"} or {\"decimal\":\"comma\"}"
#define PASS_DATES "pass the option {\"dates\":\"dmy\"}, {\"dates\":\"mdy\"} or {\"dates\":\"ymd\"}"

/* A member is 0 if the column does not determine it. */
typedef struct {
    ColumnKind kind;
    Conventions conventions;
    bool is_formatted;     /* SQL cannot parse all its values directly */
    const char *thousands; /* one of THOUSANDS_MARKS */
    Unit unit;
    unsigned notations; /* NOTATION_ flags */
    int first_year;     /* start of the 100-year window for two-digit years */
    int time_parts;     /* 2 or 3 */
    size_t width;       /* of text that is all digits, with leading zeros */
} ValueFormat;

/* Whether the format reads cells that are not CELL_NUMBER, or full-width ones, as numbers. */
static inline bool is_extended_format(const ValueFormat *format) {
    return format->notations || unit_is_custom(&format->unit);
}

typedef enum {
    MATCH_FOUND,
    MATCH_MISSING,
    MATCH_STRAY,        /* not a number, and missing because the format has NOTATION_STRAYS */
    MATCH_AMBIGUOUS,    /* the format does not resolve the cell's ambiguity */
    MATCH_OTHER_FORMAT, /* right kind, but another separator, date order or unit */
    MATCH_NONE,
} Match;

/* Converts `cell` to *value: a number without its unit, a date in days since 1970, or a time
 * in days. A plain number or ISO date matches any format of its kind. */
Match convert_cell_value(const ValueFormat *format, const ParsedCell *cell, double *value);

/* Returns whether an ambiguous separator is decimal, so that Numeral.value must be divided by
 * 1000. */
static inline bool is_decimal_separator(DecimalSeparator marks, Decimal decimal) {
    return marks == (decimal == DECIMAL_COMMA ? MARKS_AMBIGUOUS_COMMA : MARKS_AMBIGUOUS_POINT);
}

static inline bool has_point_thousands_separator(const ValueFormat *format) {
    return format->thousands && *format->thousands == '.';
}

/* Returns whether `value`, converted from `numeral`, equals `numeral->whole` exactly. */
static inline bool numeral_is_integer(const Numeral *numeral, double value) {
    return !numeral->has_fraction && value == (double)numeral->whole;
}

typedef struct {
    char text[48];
} IsoText;

/* Formats a date that matches `format` for julianday(). A month or quarter is YYYY-MM. */
IsoText format_iso_date(const ValueFormat *format, const ParsedCell *cell);

/* Returns the cell's category level: a number's value, a date's ISO text, or else its label. The
 * result borrows from `cell` or `storage`. */
Value convert_cell_label(const ValueFormat *format, const ParsedCell *cell, IsoText *storage);

/* Rows are stored before their columns' formats are known. pack_value encodes a number, date or
 * time in one double: its value if unambiguous, and otherwise tagged bits above 1e150, which
 * unpack_value resolves later. The cell's value must be below 1e150. */
double pack_value(const ParsedCell *cell);
double pack_numeral(const Numeral *numeral);

constexpr uint64_t PACKED_TAG = UINT64_C(6) << 60;

static inline bool is_packed(uint64_t bits) {
    return bits >> 60 == PACKED_TAG >> 60;
}

double unpack_value(const ValueFormat *format, uint64_t bits);
