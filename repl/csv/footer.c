#include "csv/footer.h"

constexpr int MAX_NOTE_CELLS = 2;

TotalLabel classify_total_label(Field word) {
    constexpr int MAX_LABEL_LENGTH = 40;
    constexpr int TOTAL_AND_SPACE = 6;
    static const char *const totals[] = {"total", "totals", "grand total", "subtotal", "sub-total",
                                         "summe", "gesamt", "totaal",      "totale"};
    static const char *const statistics[] = {"sum", "average", "mean"};
    const char *text = word.text;
    size_t length = word.length - (text[word.length - 1] == ':');
    if (length > MAX_LABEL_LENGTH) {
        return LABEL_NONE;
    }
    bool is_longer = length > TOTAL_AND_SPACE;
    if (equals_any_ignoring_case(text, length, totals, COUNT_OF(totals)) ||
        (is_longer &&
         equals_ignoring_case(text + length - TOTAL_AND_SPACE, TOTAL_AND_SPACE, " total"))) {
        return LABEL_TOTAL;
    }
    if (equals_any_ignoring_case(text, length, statistics, COUNT_OF(statistics))) {
        return LABEL_STATISTIC;
    }
    return is_longer && equals_ignoring_case(text, TOTAL_AND_SPACE, "total ") ? LABEL_START
                                                                              : LABEL_NONE;
}

/* Matches known labels only, since titles and levels have colons too. */
static bool starts_with_label(Field field) {
    constexpr int MAX_LABEL_LENGTH = 16;
    static const char *const labels[] = {
        "source",    "sources",    "data source", "note",      "notes",        "footnote",
        "footnotes", "nb",         "n.b.",        "copyright", "last updated", "exported",
        "generated", "downloaded", "quelle",      "stand",     "anmerkung",    "hinweis",
        "fuente",    "fonte",      "nota",        "bron"};
    const char *colon = memchr(field.text, ':', size_min(field.length, MAX_LABEL_LENGTH));
    size_t length = colon ? (size_t)(colon - field.text) : 0;
    return length > 0 && equals_any_ignoring_case(field.text, length - (colon[-1] == ' '), labels,
                                                  COUNT_OF(labels));
}

static bool starts_with_mark(Field field) {
    static const char *const marks[] = {"* ", "** ", "# ", "†", "©", "```", "____", "----", "===="};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strncmp(field.text, marks[i], strlen(marks[i])) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_labelled(const Record *record) {
    Field first = get_field(record, record->first_filled);
    return starts_with_label(first) || (record->filled == 1 && starts_with_mark(first));
}

/* Whether `record` has a word, perhaps one more cell, and at least as many empty cells. */
static bool is_sparse(const Footer *footer, const Record *record) {
    return record->filled <= MAX_NOTE_CELLS && 2 * record->filled <= footer->table->layout.width &&
           parse_field(record, record->first_filled).kind == CELL_WORD &&
           (record->filled == 1 ||
            classify_total_label(get_field(record, record->first_filled)) == LABEL_NONE);
}

/* CELL_NUMBER or CELL_DATE if most of the column's values so far are that; else CELL_WORD. */
static CellKind find_majority_kind(const CsvColumn *column) {
    size_t values = counts_get_value_count(&column->counts);
    CellKind kind = 2 * column->counts.kinds[CELL_DATE].count > values ? CELL_DATE : CELL_NUMBER;
    return 2 * column->counts.kinds[kind].count > values ? kind : CELL_WORD;
}

/* Whether the line has words where the rows have numbers or dates, and none of those, or has far
 * fewer fields, as the lines of a legend do. */
static bool is_unlike_rows(const CsvTable *table, const Record *record) {
    if (record->count <= MAX_NOTE_CELLS && 2 * record->count <= table->layout.width) {
        return true;
    }
    bool has_mismatch = false;
    for (size_t i = 0; i < table->column_count; i++) {
        CellKind expected = find_majority_kind(&table->columns[i]);
        CellKind kind = parse_field(record, i).kind;
        if (expected != CELL_WORD && kind == expected) {
            return false;
        }
        has_mismatch |= expected != CELL_WORD && kind == CELL_WORD;
    }
    return has_mismatch || record->count < table->layout.width;
}

bool footer_try_buffer(Footer *footer, const Record *record) {
    if (footer->table->settings->has_no_footer || footer->table->layout.width <= 1) {
        return false;
    }
    if (record->follows_blank && !footer->first_line_after_blank &&
        footer->rows + footer->pending.count > 0) {
        footer->first_line_after_blank = record->line;
    }
    bool has_label = is_labelled(record);
    footer->follows_label |= has_label;
    if (!has_label && !is_sparse(footer, record) &&
        !(footer->follows_label && is_unlike_rows(footer->table, record))) {
        footer->rows++;
        return false;
    }
    record_list_add(&footer->pending, record);
    return true;
}

/* Sparsity is insufficient: a data row may have only a name. */
static bool starts_footer(const Footer *footer, const Record *record) {
    size_t width = footer->table->layout.width, column_count = footer->table->column_count;
    if (is_labelled(record)) {
        bool could_be_row = record->filled >= size_min(width, MAX_NOTE_CELLS + 1) &&
                            record->count >= width && record->used <= column_count;
        return !could_be_row && 2 * footer->labelled.count < footer->rows;
    }
    size_t index = record->first_filled;
    const ColumnCounts *counts =
        index < column_count ? &footer->table->columns[index].counts : nullptr;
    return record->filled == 1 && strchr(get_field(record, index).text, ' ') &&
           2 * footer->sparse_rows < footer->rows &&
           (record->line == footer->first_line_after_blank ||
            (counts && counts_get_value_count(counts) > 0 && counts->kinds[CELL_WORD].count == 0));
}

size_t footer_release(Footer *footer, bool is_end_of_file) {
    bool may_be_notes = is_end_of_file && 2 * footer->sparse_rows < footer->rows;
    size_t count = footer->pending.count;
    footer->follows_label = false;
    for (size_t i = 0; i < count; i++) {
        const Record *record = &footer->pending.records[i];
        Field first = get_field(record, record->first_filled);
        if (is_end_of_file && starts_footer(footer, record)) {
            occurrences_add(&footer->excluded, first.text, first.length, record->line, count - i);
            return i;
        }
        bool has_label = is_labelled(record);
        occurrences_add(has_label ? &footer->labelled : &footer->possible_notes, first.text,
                        first.length, record->line, has_label || may_be_notes);
        footer->rows++;
        footer->sparse_rows += is_sparse(footer, record);
    }
    return count;
}
