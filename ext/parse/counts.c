#include "parse/counts.h"

#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "parse/cursor.h"

void occurrences_set_example(OccurrenceCount *occurrences, const char *text, size_t length,
                             size_t index) {
    size_t copied =
        length < sizeof occurrences->text ? length : sizeof occurrences->text - sizeof "...";
    while (copied > 0 && copied < length && (text[copied] & 0xc0) == 0x80) {
        copied--; /* to the start of a UTF-8 character */
    }
    occurrences->index = index;
    (void)snprintf(occurrences->text, sizeof occurrences->text, "%.*s%s", (int)copied,
                   text ? text : "", copied < length ? "..." : "");
}

OccurrenceCount occurrences_merge(OccurrenceCount a, OccurrenceCount b) {
    OccurrenceCount merged = b.count == 0 || (a.count > 0 && a.index <= b.index) ? a : b;
    merged.count = a.count + b.count;
    return merged;
}

static inline void add_distinct(DistinctTexts *texts, const ParsedCell *cell, size_t limit) {
    if (texts->count == limit) {
        return;
    }
    uint64_t hash = XXH3_64bits(cell->text, cell->length);
    for (size_t i = 0; i < texts->count; i++) {
        if (texts->hashes[i] == hash) {
            return;
        }
    }
    texts->hashes[texts->count++] = hash;
}

static const char *choose_thousands_separator(const char *a, const char *b) {
    for (size_t i = 0; a && i < THOUSANDS_MARK_COUNT; i++) {
        if (THOUSANDS_MARKS[i] == a || THOUSANDS_MARKS[i] == b) {
            return THOUSANDS_MARKS[i] == a ? b : a;
        }
    }
    return b;
}

#define COUNT_CELL(occurrences) occurrences_add(occurrences, cell->text, cell->length, index, count)

/* Counts the cell under `unit`, and returns that unit's counts. */
ALWAYS_INLINE UnitCounts *add_unit(ColumnCounts *counts, const ParsedCell *cell, const Unit *unit,
                                   const Numeral *numeral, size_t index, size_t count) {
    UnitCounts *slot = counts->by_unit, *rarest = slot;
    for (; slot < counts->by_unit + MAX_COUNTED_UNITS && !units_equal(&slot->unit, unit); slot++) {
        rarest = slot->cells.count < rarest->cells.count ? slot : rarest;
    }
    if (slot == counts->by_unit + MAX_COUNTED_UNITS) {
        counts->eviction_count += rarest->cells.count > 0;
        slot = rarest;
        *slot = (UnitCounts){.unit = *unit};
    }
    double max = fabs(numeral->value);
    double min = numeral->marks >= MARKS_AMBIGUOUS_POINT ? max / 1000 : max;
    slot->min = slot->cells.count && slot->min < min ? slot->min : min;
    slot->max = double_max(slot->max, max);
    COUNT_CELL(&slot->cells);
    add_distinct(&counts->quantities, cell, MAX_DISTINCT_TEXTS);
    return slot;
}

/* Returns whether the cell is a quantity with two numerals or a bound, and so is not a code. */
static bool add_word(ColumnCounts *counts, const ParsedCell *cell, size_t index, size_t count) {
    Quantity quantity;
    if (counts->eviction_count > MAX_UNIT_EVICTIONS || !read_quantity(cell, &quantity)) {
        COUNT_CELL(&counts->unparsed);
        add_distinct(&counts->words, cell, MAX_STRAY_WORDS + 1);
        return false;
    }
    UnitCounts *slot = add_unit(counts, cell, &quantity.unit, quantity.numerals, index, count);
    COUNT_CELL(&slot->marks[quantity.numerals[0].marks]);
    COUNT_CELL(&slot->marks[quantity.numerals[1].marks]);
    slot->notations |= quantity.notation;
    slot->range_count += (quantity.notation == NOTATION_RANGES) * count;
    counts->code_like_count += quantity.is_code_like * count;
    counts->quantity_count += count;
    return quantity.notation || quantity.unit.two_part;
}

static void add_pair(PairCounts *pairs, const ParsedCell *cell, size_t count) {
    constexpr int ITEM_LIMIT = 64;
    TextCursor cursor = {cell->text, cell->text + cell->length};
    uint64_t first = 0, second = 0;
    if (read_digits(&cursor, &first) && skip_byte(&cursor, ',') && *cursor.next != '0' &&
        read_digits(&cursor, &second) && at_end(&cursor) && first != second &&
        (first | second) < ITEM_LIMIT) {
        pairs->count += count;
        pairs->ascending_count += (first < second) * count;
        pairs->firsts |= (uint64_t)1 << first;
        pairs->seconds |= (uint64_t)1 << second;
    }
}

static inline void add_number(ColumnCounts *counts, const ParsedCell *cell, size_t index,
                              size_t count) {
    const Numeral *numeral = &cell->numeral;
    bool is_first = counts->kinds[CELL_NUMBER].count == 0;
    COUNT_CELL(&counts->marks[numeral->marks]);
    counts->fractions += numeral->has_fraction * count;
    counts->min_width = is_first ? numeral->width : size_min(counts->min_width, numeral->width);
    counts->max_width = size_max(counts->max_width, numeral->width);
    if (numeral->thousands && numeral->thousands != counts->thousands) {
        counts->thousands = choose_thousands_separator(counts->thousands, numeral->thousands);
    }
    if (numeral->marks == MARKS_COMMA) {
        add_pair(&counts->pairs, cell, count);
    }
    if (numeral->unit) {
        add_unit(counts, cell, &(Unit){.known = numeral->unit}, numeral, index, count);
        size_t slot = counts->units[0] && counts->units[0] != numeral->unit;
        counts->units[slot] = numeral->unit;
        COUNT_CELL(&counts->in_unit[slot]);
    } else if (!has_trait(cell, TRAIT_BARE_ZERO)) {
        COUNT_CELL(&counts->bare);
        counts->max_bare = double_max(counts->max_bare, fabs(numeral->value));
    }
}

static inline void add_date(ColumnCounts *counts, const ParsedCell *cell, size_t index,
                            size_t count) {
    const DateFields *day = &cell->day;
    if (day->form != PARTS_DAY_MONTH_YEAR) {
        COUNT_CELL(&counts->in_orders[day->orders]);
    }
    /* Separate from the other traits, to keep their loop's length predictable. */
    occurrences_add(&counts->traits[TRAIT_AMBIGUOUS_DATE], cell->text, cell->length, index,
                    count * has_trait(cell, TRAIT_AMBIGUOUS_DATE));
    if (!day->has_full_year) {
        counts->short_years[0][apply_date_order(day, ORDER_DMY).year] = true;
        counts->short_years[1][apply_date_order(day, ORDER_YMD).year] = true;
    }
}

void counts_add(ColumnCounts *counts, const ParsedCell *cell, size_t index, size_t count) {
    bool is_compound = false;
    if (cell->kind == CELL_NUMBER) {
        add_number(counts, cell, index, count);
    } else if (cell->kind == CELL_DATE) {
        add_date(counts, cell, index, count);
    } else if (cell->kind == CELL_WORD || cell->kind == CELL_QUANTITY) {
        is_compound = add_word(counts, cell, index, count);
    }
    COUNT_CELL(&counts->kinds[cell->kind]);
    if (!cell->traits) {
        return;
    }
    for (unsigned traits = cell->traits & ~(1U << TRAIT_AMBIGUOUS_DATE); traits;
         traits &= traits - 1) {
        COUNT_CELL(&counts->traits[__builtin_ctz(traits)]);
    }
    if (has_trait(cell, TRAIT_CODE) && !is_compound) {
        add_distinct(&counts->codes, cell, MAX_LABELS);
    } else if (has_trait(cell, TRAIT_BAND)) {
        add_distinct(&counts->bands, cell, MAX_LABELS + 1);
    }
}

size_t counts_get_value_count(const ColumnCounts *counts) {
    size_t values = 0;
    for (CellKind kind = CELL_NUMBER; kind < CELL_KIND_COUNT; kind++) {
        values += counts->kinds[kind].count;
    }
    return values;
}
