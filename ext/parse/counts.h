/* Per-column statistics for type inference. They have constant size, do not depend on cell order,
 * and must be zero-initialized. */
#pragma once

#include "parse/value_format.h"

/* A count of matching cells, with the example that has the lowest row or line index. */
typedef struct {
    size_t count, index;
    char text[48]; /* truncated; empty if the cell was not text */
} OccurrenceCount;

void occurrences_set_example(OccurrenceCount *occurrences, const char *text, size_t length,
                             size_t index);

/* `count` may be 0. */
static inline void occurrences_add(OccurrenceCount *occurrences, const char *text, size_t length,
                                   size_t index, size_t count) {
    if (__builtin_expect(occurrences->count == 0 || index < occurrences->index, false) &&
        count > 0) {
        occurrences_set_example(occurrences, text, length, index);
    }
    occurrences->count += count;
}

/* Returns the sum of both counts, with the example that has the lower index. */
OccurrenceCount occurrences_merge(OccurrenceCount a, OccurrenceCount b);

constexpr int MAX_DISTINCT_TEXTS = 33;
constexpr int MAX_LABELS = 12;     /* recurring texts such as "6 months" that stay levels */
constexpr int MAX_STRAY_WORDS = 3; /* recurring words that can be missing at any frequency */

/* Counts distinct texts by hash, saturating at a limit of at most MAX_DISTINCT_TEXTS. */
typedef struct {
    size_t count;
    uint64_t hashes[MAX_DISTINCT_TEXTS];
} DistinctTexts;

/* The numbers and quantities of a column that have one unit. */
typedef struct {
    Unit unit;
    OccurrenceCount cells, marks[MARKS_COUNT]; /* `marks` is of the quantities' numerals */
    size_t range_count;
    double min, max; /* of the first numerals' absolute values, in any reading of their marks */
    unsigned notations;
} UnitCounts;

constexpr int MAX_COUNTED_UNITS = 6;

/* With more evictions, a column has addresses or codes, and is not read as quantities. */
constexpr int MAX_UNIT_EVICTIONS = 1000;

/* Of cells such as 2,5, taken as pairs of whole numbers below 64. */
typedef struct {
    size_t count, ascending_count; /* of those whose items differ and are not 0 */
    uint64_t firsts, seconds;      /* a bit for each item */
} PairCounts;

typedef struct {
    OccurrenceCount kinds[CELL_KIND_COUNT], traits[TRAIT_COUNT];

    /* Of numbers: */
    OccurrenceCount marks[MARKS_COUNT];
    size_t fractions, min_width, max_width;
    const char *thousands; /* the last in THOUSANDS_MARKS of those that were seen */
    const Word *units[2];  /* the first unit, and any different one */
    OccurrenceCount in_unit[2], bare;
    double max_bare; /* absolute value */

    /* Of dates that are not the same in every order: */
    OccurrenceCount in_orders[1 << ORDER_COUNT]; /* by DateFields's `orders` */
    bool short_years[2][100];                    /* [1] if the year is first */

    /* When this is full, a new unit evicts the rarest, whose cells then count as strays. Only that
     * depends on cell order. */
    UnitCounts by_unit[MAX_COUNTED_UNITS];
    size_t eviction_count, quantity_count, code_like_count;
    OccurrenceCount unparsed; /* the words and CELL_QUANTITYs that read_quantity rejects */
    PairCounts pairs;

    /* Set by a reader that keeps only pack_value of some cells. They cannot then be strays. */
    Unit packed_unit;
    bool has_packed_instants; /* dates and times */

    DistinctTexts codes, bands, quantities, words; /* `words` is of `unparsed` */
} ColumnCounts;

/* Adds `count` identical cells, the first of which is at `index`. */
void counts_add(ColumnCounts *counts, const ParsedCell *cell, size_t index, size_t count);

/* Returns the number of cells that are neither empty nor missing-value markers. */
size_t counts_get_value_count(const ColumnCounts *counts);
