/* A result's cells formatted for display: escaped text, with numbers aligned at the decimal
 * point. */
#pragma once

#include "sql/rows.h"

typedef struct {
    size_t width, count; /* count includes the names, which come first */
    const char **texts;  /* row-major */
    size_t *widths;      /* by column: the maximum width */
    bool *is_numeric;    /* by column: it has numbers and no text, and is aligned to the right */
} Cells;

bool cells_from_rows(Cells *cells, const Rows *rows, Arena *arena);

static inline const char *cells_get_text(const Cells *cells, size_t row, size_t column) {
    return cells->texts[row * cells->width + column];
}

/* Formats `blob` as an SQL literal, such as x'00ff'. */
const char *format_blob_literal(Datum blob, Arena *arena);
