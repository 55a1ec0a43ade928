/* An import's notes on rows that may not be observations: units, totals and footers. */
#include "csv/pass.h"
#include "parse/totals.h"

/* Whether most numbers on `line`, the first or the last, are the sums of their columns' other
 * values. */
static bool is_sum_of_other_rows(const CsvTable *table, size_t line) {
    size_t numbers = 0, sums = 0;
    for (const CsvColumn *column = table->columns; column < table->columns_end; column++) {
        NumberAt total = column->first.line == line ? column->first : column->last;
        if (has_numeric_storage(column) && total.line == line) {
            numbers++;
            sums += assess_total(total.value, (Addends){.sum = column->sum - total.value}) > 0;
        }
    }
    return 2 * sums > numbers;
}

static OccurrenceCount find_totals(const Pass *pass) {
    constexpr int MIN_ROWS_TO_SUM = 4;
    bool can_sum = pass->numeric_row_count >= MIN_ROWS_TO_SUM;
    if (pass->labelled_totals.count > 0) {
        return pass->labelled_totals;
    }
    if (pass->last_label == LABEL_STATISTIC ||
        ((can_sum || pass->last_label == LABEL_START) &&
         is_sum_of_other_rows(pass->table, pass->last_numeric_line))) {
        return (OccurrenceCount){.count = 1, .index = pass->last_numeric_line};
    }
    bool is_first = can_sum && is_sum_of_other_rows(pass->table, pass->first_numeric_line);
    return (OccurrenceCount){.count = is_first, .index = pass->first_numeric_line};
}

static bool has_units_row(const Pass *pass) {
    size_t numeric = 0, words = 0, line = pass->first_line;
    const CsvTable *table = pass->table;
    for (const CsvColumn *column = table->columns; column < table->columns_end; column++) {
        const OccurrenceCount *kinds = column->counts.kinds, *marker = &kinds[CELL_MARKER];
        if (has_numeric_storage(column)) {
            numeric++;
            words += kinds[CELL_WORD].index == line ||
                     (marker->index == line && strcmp(marker->text, "-") == 0);
        }
    }
    return pass->row_count > 1 && words > 0 &&
           (2 * words >= numeric || pass->first_numeric_line != line);
}

static void note_possible_notes(OccurrenceCount lines, Notes *notes) {
    if (lines.count > 0) {
        NOTE(notes, "line %zu: \"%s\" could be a note%s, and was loaded as a row; if so, delete %s",
             lines.index, FORMAT_EXCERPT(lines.text), format_similar_count(lines.count, notes),
             lines.count > 1 ? "those rows" : "that row");
    }
}

void explain_rows(const Pass *pass, Notes *notes) {
    const Parser *parser = pass->parser;
    const Footer *footer = &pass->footer;
    OccurrenceCount excluded = footer->excluded, totals = find_totals(pass);
    if (parser->suspect_quote_count > 0 &&
        (excluded.count == 0 || parser->first_suspect_quote_line < excluded.index)) {
        NOTE(notes,
             "line %zu opens a quote that takes in lines which look like rows%s, and they were "
             "loaded as one field; if the quote is text, such as a ditto mark, write it as "
             "\"\"\"\" or remove it",
             parser->first_suspect_quote_line,
             format_similar_count(parser->suspect_quote_count, notes));
    }
    if (pass->short_rows.count > 0) {
        NOTE(notes, "line %zu has fewer fields than the header%s; the rest were stored as NULL",
             pass->short_rows.index,
             pass->short_rows.count > 1
                 ? arena_format(notes->arena, ", as do %zu more", pass->short_rows.count - 1)
                 : "");
    }
    if (has_units_row(pass)) {
        NOTE(notes,
             "line %zu looks like a row of units, and was loaded as the first row; if so, delete "
             "that row",
             pass->first_line);
    }
    if (totals.count > 0 && pass->numeric_row_count > 1) {
        NOTE(notes,
             "line %zu looks like a totals row%s, and was loaded with the rest; if so, delete %s",
             totals.index, format_similar_count(totals.count, notes),
             totals.count > 1 ? "those rows" : "that row");
    }
    if (2 * footer->labelled.count < footer->rows) {
        note_possible_notes(footer->labelled, notes);
    }
    note_possible_notes(footer->possible_notes, notes);
    if (excluded.count > 0) {
        NOTE(notes,
             "left out a footer of %zu line%s, from \"%s\" on line %zu; if that is a row, pass "
             "--no-footer",
             excluded.count, excluded.count == 1 ? "" : "s", FORMAT_EXCERPT(excluded.text),
             excluded.index);
    }
}
