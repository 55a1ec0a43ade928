#include "data/fill.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "data/vocabulary.h"
#include "util/number.h"

static inline void limit_magnitude(ParsedCell *parsed_cell) {
    if (parsed_cell->kind == CELL_NUMBER && fabs(parsed_cell->numeral.value) > MAX_MAGNITUDE) {
        parsed_cell->kind = CELL_INFINITE;
    }
}

void read_entry(const Entry *entry, ParsedCell *parsed_cell) {
    read_cell(entry->value.text, entry->value.length, parsed_cell);
    limit_magnitude(parsed_cell);
}

/* Equal identifiers must still be known for equal, so they become numbers that few others share. */
Cell get_provisional_cell(Column *column, const ParsedCell *parsed_cell) {
    if (cell_is_absent(parsed_cell)) {
        return cell_from_code(CODE_MISSING);
    }
    bool has_value = parsed_cell->kind == CELL_NUMBER || parsed_cell->kind == CELL_DATE ||
                     parsed_cell->kind == CELL_TIME;
    if (parsed_cell->text &&
        (!has_value || (column->may_name_cases && has_trait(parsed_cell, TRAIT_LONG)))) {
        constexpr int DISCARDED_BITS = 11; /* so that the double is exact */
        uint64_t hash = XXH3_64bits(parsed_cell->text, parsed_cell->length) >> DISCARDED_BITS;
        column->is_hashed = true;
        return has_value ? (Cell){.number = (double)hash} : (Cell){.bits = WORD_HASH_TAG | hash};
    }
    return has_value ? (Cell){.number = pack_value(parsed_cell)} : cell_from_code(CODE_UNLISTED);
}

static inline bool allocate_counts(Column *column) {
    if (!column->counts) {
        column->counts = NEW(&column->arena, ColumnCounts, 1);
    }
    return column->counts != nullptr;
}

static inline void count_cell(Column *column, size_t row, const ParsedCell *parsed_cell,
                              Cell *cell) {
    counts_add(column->counts, parsed_cell, row, 1);
    *cell = get_provisional_cell(column, parsed_cell);
}

bool column_add_other(Column *column, size_t row, CellKind kind, double number, Cell *cell) {
    ParsedCell parsed_cell;
    if (kind == CELL_NUMBER) {
        read_real(number, &parsed_cell);
        limit_magnitude(&parsed_cell);
    } else {
        read_valueless_cell(kind, &parsed_cell);
    }
    NumberText digits;
    if (parsed_cell.kind == CELL_INFINITE) {
        digits = number_text(number);
        return column_add_text(column, row, digits.text, strlen(digits.text), cell);
    }
    if (allocate_counts(column)) {
        count_cell(column, row, &parsed_cell, cell);
    }
    return column->counts != nullptr;
}

void count_entries(Column *column) {
    const Dictionary *dictionary = &column->dictionary;
    for (size_t code = FIRST_CODE;
         code < dictionary->count && job_continues_at(dictionary->job, code); code++) {
        const Entry *entry = &dictionary->entries[code];
        ParsedCell parsed_cell;
        read_entry(entry, &parsed_cell);
        counts_add(column->counts, &parsed_cell, entry->index, entry->uses);
    }
}

/* Chooses the cells of which only values will be kept: those like most of the first `row_count`. */
static void begin_overflow(Column *column, size_t row_count) {
    ColumnCounts *counts = column->counts;
    count_entries(column);
    column->is_overflowed = true;
    size_t half = (row_count - count_missing_cells(counts, COLUMN_NUMBERS).count) / 2;
    counts->has_packed_instants =
        counts->kinds[CELL_DATE].count + counts->kinds[CELL_TIME].count > half;
    for (const UnitCounts *slot = counts->by_unit; slot < counts->by_unit + MAX_COUNTED_UNITS;
         slot++) {
        Unit base = slot->unit;
        bool is_only_known_unit = !*base.suffix && counts->quantity_count == 0; /* m is metres */
        if (slot->cells.count > half && !base.two_part &&
            (is_only_known_unit || unit_remove_magnitude(&base) == 1)) {
            counts->packed_unit = slot->unit;
        }
    }
}

/* For a counted cell past the dictionary's limit. */
static bool list_or_pack_cell(Column *column, const ParsedCell *parsed_cell, Cell *cell) {
    const ColumnCounts *counts = column->counts;
    Quantity quantity;
    if (*counts->packed_unit.suffix && read_quantity(parsed_cell, &quantity) &&
        !quantity.notation && units_equal(&quantity.unit, &counts->packed_unit)) {
        cell->number = pack_numeral(quantity.numerals);
        return true;
    }
    Value text = text_value(parsed_cell->text, parsed_cell->length);
    uint32_t code = CODE_UNLISTED;
    column->dictionary.limit = SIZE_MAX;
    bool ok = dictionary_use(&column->dictionary, &text, &code);
    *cell = cell_from_code(code);
    return ok;
}

/* For a column that is overflowed. A cell is still listed if the column's format could scale it or
 * make it a stray. */
ALWAYS_INLINE bool add_past_limit(Column *column, size_t row, const ParsedCell *parsed_cell,
                                  Cell *cell) {
    const ColumnCounts *counts = column->counts;
    size_t quantity_count = counts->quantity_count;
    count_cell(column, row, parsed_cell, cell);
    CellKind kind = parsed_cell->kind;
    const Word *unit = kind == CELL_NUMBER ? parsed_cell->numeral.unit : nullptr;
    bool is_final = kind == CELL_DATE || kind == CELL_TIME ? counts->has_packed_instants
                    : unit ? unit == counts->packed_unit.known
                           : counts->quantity_count == quantity_count;
    return is_final || list_or_pack_cell(column, parsed_cell, cell);
}

static bool add_to_dictionary(Column *column, size_t row, const ParsedCell *parsed_cell,
                              Cell *cell) {
    Value text = text_value(parsed_cell->text, parsed_cell->length);
    uint32_t code;
    if ((column->dictionary.count == column->dictionary.limit && !extend_dictionary(column, row)) ||
        !dictionary_use(&column->dictionary, &text, &code)) {
        return false;
    }
    Entry *entry = &column->dictionary.entries[code];
    entry->index = entry->uses == 1 ? (uint32_t)row : entry->index;
    *cell = cell_from_code(code);
    if (code == CODE_UNLISTED) {
        begin_overflow(column, row);
        return add_past_limit(column, row, parsed_cell, cell);
    }
    return true;
}

bool column_add_text(Column *column, size_t row, const char *text, size_t length, Cell *cell) {
    if (!allocate_counts(column)) {
        return false;
    }
    trim_spaces(&text, &length);
    /* A text that is listed need not be read again. Among plain numbers it is not worth seeking. */
    if (!column->is_overflowed && is_slow_to_parse(column, row)) {
        Value known = text_value(text, length);
        uint32_t code = dictionary_find(&column->dictionary, &known);
        if (code != CODE_UNLISTED) {
            column->dictionary.entries[code].uses++;
            *cell = cell_from_code(code);
            return true;
        }
    }
    const OccurrenceCount *kinds = column->counts->kinds;
    ParsedCell parsed_cell;
    if (kinds[CELL_DATE].count <= kinds[CELL_NUMBER].count ||
        !read_date_cell(text, length, &parsed_cell)) {
        read_cell(text, length, &parsed_cell);
    }
    limit_magnitude(&parsed_cell);
    if (is_plain_number(&parsed_cell) || is_always_missing(parsed_cell.text, parsed_cell.length)) {
        count_cell(column, row, &parsed_cell, cell);
        return true;
    }
    return column->is_overflowed ? add_past_limit(column, row, &parsed_cell, cell)
                                 : add_to_dictionary(column, row, &parsed_cell, cell);
}
