/* Detects a file's separator and header line from a sample of its start. */
#pragma once

#include "csv/import.h"
#include "csv/input.h"
#include "csv/records.h"

/* A sample has at least this many lines, unless the file is shorter. */
constexpr int SAMPLE_LINES = 100;

typedef struct {
    char separator;
    const Record *first;     /* the header, or the first row if there is none */
    size_t shift;            /* 1 if the header omits the first column, else 0 */
    size_t width;            /* up to the last named column; unnamed ones may follow */
    size_t last_header_line; /* where the last header row starts; 0 if there is no header */
    bool is_mostly_utf8;     /* of the sample; selects the advice for an invalid byte */
} Layout;

bool layout_find(Layout *layout, Input *input, const CsvSettings *settings, size_t max_columns,
                 Notes *notes);
