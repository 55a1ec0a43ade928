/* Writes query results in the output's mode, one page of rows per call. */
#pragma once

#include "sql/rows.h"
#include "view/output.h"

typedef struct {
    bool is_first, is_last;
    const Colour *colours; /* by row, in a box; or NULL */
} Page;

#define WHOLE_RESULT ((Page){.is_first = true, .is_last = true})

bool write_rows(const Output *output, const Rows *rows, Page page, Arena *arena);

/* Writes `rows` in box mode, wrapping text and splitting columns among boxes to fit the
 * terminal. */
bool write_box(const Output *output, const Rows *rows, const Colour *colours, Arena *arena);
