#include "data/totals.h"

#include "parse/totals.h"

/* Most columns soon show a value above the candidate total, and are not read further. */
static TotalEvidence assess_column(const Table *table, const Column *column, size_t total_row) {
    double total = table_get_number(table, column, total_row);
    Addends addends = {};
    for (size_t row = 0; row < table->store.count && addends.max_magnitude < fabs(total) &&
                         job_continues_at(table->job, row);
         row++) {
        double number = table_get_number(table, column, row);
        if (row != total_row && fabs(number) > 0) {
            addends.sum += number;
            addends.count++;
            addends.max_magnitude = fmax(addends.max_magnitude, fabs(number));
        }
    }
    return addends.max_magnitude < fabs(total) ? assess_total(total, addends) : TOTAL_NONE;
}

/* Whether a column of dates or times has its first other value, such as Total, in `row`. */
static bool has_label_among_dates(const Table *table, size_t row) {
    for (const Column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        ColumnKind kind = column->type.value_format.kind;
        OccurrenceCount words = column_count_cells(column, CELL_WORD);
        if ((kind == COLUMN_DATES || kind == COLUMN_TIMES) && words.count > 0 &&
            words.index == row) {
            return true;
        }
    }
    return false;
}

bool check_no_totals(const Table *table) {
    if (!table_has_rows(table)) {
        return true;
    }
    const size_t ends[] = {table->store.count - 1, 0};
    for (size_t end = 0; end < 2; end++) {
        int likely_count = 0;
        bool has_label = has_label_among_dates(table, ends[end]);
        for (const Column *column = table->columns; column < table->columns + table->column_count;
             column++) {
            if (column->role == ROLE_NUMBER ||
                (column == table->target && column->type.value_format.kind == COLUMN_NUMBERS)) {
                TotalEvidence evidence = assess_column(table, column, ends[end]);
                likely_count += evidence >= (has_label ? TOTAL_POSSIBLE : TOTAL_CERTAIN)
                                    ? 2
                                    : evidence == TOTAL_LIKELY;
            }
            if (likely_count >= 2) {
                return FAIL(table->arena->error,
                            "%s looks like a totals row, as its \"%s\" is the sum of all the other "
                            "rows'; delete it, or leave it out with the option where",
                            FORMAT_ROW(table, ends[end]), FORMAT_EXCERPT(column->name));
            }
        }
    }
    return job_continues(table->job);
}
