/* Detects footer notes below a table. A candidate line is buffered until a data row follows it or
 * the file ends. */
#pragma once

#include "csv/column.h"

constexpr int MAX_FOOTER_LINES = 50;

typedef struct {
    const CsvTable *table; /* with the counts of the rows so far */
    RecordList pending;
    bool follows_label;            /* a buffered line starts with a label */
    size_t first_line_after_blank; /* first line after blank rows within the table, or 0 */

    size_t rows, sparse_rows;       /* loaded */
    OccurrenceCount labelled;       /* loaded, though they start with "Source:" or the like */
    OccurrenceCount possible_notes; /* loaded, though they are sparse and come last */
    OccurrenceCount excluded;
} Footer;

/* In increasing confidence: "Total Eclipse" only starts like a total, and "Average" may be a
 * level. */
typedef enum { LABEL_NONE, LABEL_START, LABEL_STATISTIC, LABEL_TOTAL } TotalLabel;

TotalLabel classify_total_label(Field word);

/* Appends `record` to `pending` and returns true if it may be a footer line. */
bool footer_try_buffer(Footer *footer, const Record *record);

/* Returns how many pending lines are data rows, and counts them. That is all of them unless
 * `is_end_of_file`; the rest are the footer. */
size_t footer_release(Footer *footer, bool is_end_of_file);
