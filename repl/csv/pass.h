/* One pass over a file's rows: updates the column counts, and converts cells with the currently
 * inferred types. */
#pragma once

#include "csv/footer.h"
#include "csv/target.h"

typedef struct {
    CsvTable *table;
    Error error; /* separate from the table's, since another thread does the parsing */
    Arena arena;
    Parser *parser;
    char *chunk;
    size_t chunk_size;
    RowBuffer buffers[2], *buffer; /* the one being filled */

    size_t row_count, first_line;
    OccurrenceCount short_rows;
    Footer footer;

    /* Of rows that have a number, so that a footer does not hide the totals row above it. */
    size_t numeric_row_count, first_numeric_line, last_numeric_line;
    TotalLabel last_label;
    OccurrenceCount labelled_totals;
} Pass;

/* Resets `pass` and the columns' counts, and reads `input` from its start. With `is_sample`, stops
 * early and inserts nothing. `pass` must be zero-initialized before the first call. */
bool pass_run(Pass *pass, CsvTable *table, Input *input, bool is_sample);

void pass_free(Pass *pass);

/* Adds notes on short rows and on rows that are not observations (row_notes.c). Requires
 * infer_column_types. */
void explain_rows(const Pass *pass, Notes *notes);
