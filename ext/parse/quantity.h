/* Numbers whose value depends on the rest of their column: bounds, ranges, magnitudes, unknown
 * units and two-part measures. read_cell classifies them as CELL_QUANTITY or CELL_WORD, and
 * read_quantity parses them further. */
#pragma once

#include "parse/parsed_cell.h"

/* Bit flags for the notations that a numeric column has besides ordinary numbers. */
enum : unsigned {
    NOTATION_BOUNDS = 1,      /* 3+, <0.5 or "1 - Poor", read as its number */
    NOTATION_RANGES = 2,      /* 10 - 20, read as its midpoint */
    NOTATION_MAGNITUDES = 4,  /* 950k and 1.2M, multiplied */
    NOTATION_STRAYS = 8,      /* any other text, read as missing */
    NOTATION_FULL_WIDTH = 16, /* full-width digits */
};

/* A pair of units, such as years and months. Values are in the major unit. */
typedef struct {
    Word major, minor;
    int ratio;
} TwoPartUnit;

constexpr int MAX_SUFFIX_LENGTH = 23;

/* A number's affixes. Any member may be empty. */
typedef struct {
    const Word *known;                  /* a WORD_UNIT */
    const TwoPartUnit *two_part;        /* excludes the other members */
    char suffix[MAX_SUFFIX_LENGTH + 1]; /* a magnitude or an unknown unit, as it is written */
} Unit;

typedef struct {
    Numeral numerals[2]; /* the second is a range's end or a minor part; else a copy of the first */
    Unit unit;
    unsigned notation; /* NOTATION_BOUNDS, NOTATION_RANGES or 0 */
    bool is_code_like; /* a range that could be a season or a phone number: 2012-2013, 555-1234 */
} Quantity;

/* Returns false unless the cell is a number or a quantity. */
bool read_quantity(const ParsedCell *cell, Quantity *quantity);

/* Returns the factor that converts a value in `unit` to `column_unit`, or NaN if there is none. */
double get_unit_factor(const Unit *unit, const Unit *column_unit, bool has_magnitudes);

/* Removes any magnitude that starts `unit`, as in "k views". Returns its factor, or else 1. */
double unit_remove_magnitude(Unit *unit);

/* Returns the unit's suffix, or else its first spelling; "" if it is empty. */
Excerpt unit_get_name(const Unit *unit);

/* Case distinguishes symbols such as mW and MW, but not words. */
bool suffixes_equal(const char *a, const char *b);

static inline bool units_equal(const Unit *a, const Unit *b) {
    return a->known == b->known && a->two_part == b->two_part &&
           (!(*a->suffix || *b->suffix) || suffixes_equal(a->suffix, b->suffix));
}

static inline bool unit_is_custom(const Unit *unit) {
    return unit->two_part || *unit->suffix;
}

/* Whether a number in a column of `unit` must state it. A currency is optional. */
static inline bool unit_is_required(const Unit *unit) {
    return unit_is_custom(unit) || (unit->known && !is_currency(unit->known));
}

/* Sets each member from its name, which may be "". Returns false if a name is invalid. */
bool unit_init(Unit *unit, const char *known, const char *major, const char *suffix);
