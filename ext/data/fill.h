/* Makes a column's cells before its type is known.
 *
 * Any text but a plain number goes into the column's dictionary, and is read later, once for all
 * its uses. A column that overflows its dictionary cannot be a category, so from then on its texts
 * are read at once, and only their provisional values are kept. Those that differ from most in
 * kind or unit are still listed, as their values depend on the column's format. */
#pragma once

#include "data/table.h"

/* Both touch nothing but the column and the cell. A failure is recorded in the column's arena. */

/* text[length] must be NUL. */
bool column_add_text(Column *column, size_t row, const char *text, size_t length, Cell *cell);

/* For a NULL, a blob, or a number that SQLite holds and that is too large to be stored unchecked.
 */
bool column_add_other(Column *column, size_t row, CellKind kind, double number, Cell *cell);

/* Whether most of the column's cells in `rows` rows needed more than a plain number's reading. */
static inline bool is_slow_to_parse(const Column *column, size_t rows) {
    return column->is_overflowed || (column->dictionary.count > FIRST_CODE &&
                                     2 * column->counts->kinds[CELL_NUMBER].count <= rows);
}

/* A number that needs no text to stand for it, even as a level. */
static inline bool is_plain_number(const ParsedCell *parsed_cell) {
    const unsigned needs_text =
        1U << TRAIT_FORMATTED | 1U << TRAIT_LONG | 1U << TRAIT_EXPONENT | 1U << TRAIT_NAME_LIKE;
    return parsed_cell->kind == CELL_NUMBER && !(parsed_cell->traits & needs_text);
}

/* Reads an entry of a dictionary that was filled here. */
void read_entry(const Entry *entry, ParsedCell *parsed_cell);

/* Adds the dictionary's entries to the counts. This is done when a column overflows, and so not
 * again. */
void count_entries(Column *column);

/* The provisional value of a word is a hash in a range that no number or packed value is in. */
constexpr uint64_t WORD_HASH_TAG = UINT64_C(7) << 60;

static inline bool is_word_hash(Cell cell) {
    return cell.bits >> 59 == WORD_HASH_TAG >> 59;
}

/* What an overflowed column keeps of a reading. */
Cell get_provisional_cell(Column *column, const ParsedCell *parsed_cell);
