#include "view/cells.h"

#include <math.h>
#include <string.h>

#include "util/numeric.h"
#include "view/numbers.h"
#include "view/visible.h"

constexpr int MAX_SHARED_DIGITS = 10;
constexpr int PER_CELL_DECIMALS = -1;

const char *format_blob_literal(Datum blob, Arena *arena) {
    sqlite3_str *text = sqlite3_str_new(nullptr);
    sqlite3_str_appendall(text, "x'");
    for (int i = 0; i < blob.length; i++) {
        sqlite3_str_appendf(text, "%02x", (unsigned char)blob.bytes[i]);
    }
    sqlite3_str_appendall(text, "'");
    const char *literal = sql_finish(text, arena);
    return literal ? literal : "";
}

/* The suffix after a number's integer part. */
static size_t get_fraction_length(const char *number) {
    return strlen(number) - strcspn(number, ".e");
}

/* Returns the decimals for a column's reals, unless their magnitudes differ too much. */
static int choose_decimals(const Rows *rows, size_t column) {
    size_t whole = 0, tail = 0;
    for (size_t row = 0; row < rows->count; row++) {
        Datum cell = rows_get_cell(rows, row, column);
        if (cell.type == SQLITE_FLOAT) {
            FormattedNumber text = format_significant(fabs(cell.real), TABLE_DIGITS);
            if (strpbrk(text.text, "ei")) {
                return PER_CELL_DECIMALS;
            }
            tail = size_max(tail, get_fraction_length(text.text));
            whole = size_max(whole, strlen(text.text) - get_fraction_length(text.text));
        }
    }
    return tail == 0 ? 0 : whole + tail - 1 > MAX_SHARED_DIGITS ? PER_CELL_DECIMALS : (int)tail - 1;
}

static const char *format_cell(Datum cell, int decimals, Arena *arena) {
    switch (cell.type) {
    case SQLITE_INTEGER:
        return arena_format(arena, "%lld", cell.integer);
    case SQLITE_FLOAT:
        return decimals == PER_CELL_DECIMALS
                   ? arena_format(arena, "%s", format_significant(cell.real, TABLE_DIGITS).text)
                   : arena_format(arena, "%.*f", decimals, cell.real);
    case SQLITE_TEXT:
        return escape_bytes(cell.bytes, (size_t)cell.length, arena);
    case SQLITE_BLOB:
        return format_blob_literal(cell, arena);
    default:
        return "";
    }
}

static void fill_column(Cells *cells, const Rows *rows, size_t column, Arena *arena) {
    const char **texts = cells->texts + cells->width + column;
    size_t numbers = 0, others = 0, tail = 0;
    for (size_t row = 0; row < rows->count; row++) {
        int type = rows_get_cell(rows, row, column).type;
        numbers += type == SQLITE_INTEGER || type == SQLITE_FLOAT;
        others += type == SQLITE_TEXT || type == SQLITE_BLOB;
    }
    cells->is_numeric[column] = numbers > 0 && others == 0;
    int decimals = cells->is_numeric[column] ? choose_decimals(rows, column) : PER_CELL_DECIMALS;
    for (size_t row = 0; row < rows->count && !arena->failed; row++) {
        const char *text = format_cell(rows_get_cell(rows, row, column), decimals, arena);
        texts[row * cells->width] = text;
        tail = text ? size_max(tail, get_fraction_length(text)) : tail;
    }
    cells->texts[column] = escape_text(rows->names[column], arena);
    cells->widths[column] = get_text_width(cells->texts[column]);
    for (size_t row = 0; row < rows->count && !arena->failed; row++) {
        const char **text = &texts[row * cells->width];
        if (cells->is_numeric[column] && **text &&
            get_fraction_length(*text) < tail) { /* aligns decimal points */
            *text =
                arena_format(arena, "%s%*s", *text, (int)(tail - get_fraction_length(*text)), "");
        }
        cells->widths[column] = size_max(cells->widths[column], *text ? get_text_width(*text) : 0);
    }
}

bool cells_from_rows(Cells *cells, const Rows *rows, Arena *arena) {
    *cells = (Cells){.width = rows->width,
                     .count = rows->count + 1,
                     .texts = NEW(arena, const char *, (rows->count + 1) * rows->width),
                     .widths = NEW(arena, size_t, rows->width),
                     .is_numeric = NEW(arena, bool, rows->width)};
    for (size_t column = 0; column < rows->width && !arena->failed; column++) {
        fill_column(cells, rows, column, arena);
    }
    return !arena->failed;
}
