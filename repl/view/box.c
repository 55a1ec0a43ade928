/* A query's rows in a box that fits the terminal's width. */
#include "view/table.h"

#include "util/numeric.h"
#include "view/cells.h"

/* A column adds a border and two spaces to its text; the right border adds one more. */
constexpr int COLUMN_MARGIN = 3;
constexpr int MIN_TEXT_WIDTH = 24;

typedef struct {
    const Output *output;
    Cells cells;
    const char **rest; /* by index in `columns`: the unwritten text of the cell */
    size_t *columns;   /* those in this box */
    size_t count;
} Box;

static size_t compute_total_width(const Box *box, size_t max_text_width) {
    size_t total = 1;
    for (size_t i = 0; i < box->count; i++) {
        total += COLUMN_MARGIN + size_min(box->cells.widths[box->columns[i]], max_text_width);
    }
    return total;
}

static bool try_add_column(Box *box, size_t column, size_t capacity) {
    box->columns[box->count++] = column;
    bool fits = box->count == 1 || compute_total_width(box, MIN_TEXT_WIDTH) <= capacity;
    box->count -= !fits;
    return fits;
}

/* Selects the columns from `next` that fit at MIN_TEXT_WIDTH, then widens them as far as `capacity`
 * allows. Column 0 identifies the rows, so it is repeated in every box where it fits. Returns the
 * next unselected column. */
static size_t choose_columns(Box *box, size_t next, size_t capacity) {
    box->columns[0] = 0;
    box->count = next > 0;
    if (!try_add_column(box, next, capacity)) {
        box->columns[0] = next;
    }
    do {
        next++;
    } while (next < box->cells.width && try_add_column(box, next, capacity));
    size_t max_width = capacity;
    while (compute_total_width(box, max_width) > capacity) {
        max_width--;
    }
    for (size_t i = 0; i < box->count; i++) {
        size_t *width = &box->cells.widths[box->columns[i]];
        *width = size_min(*width, max_width);
    }
    return next;
}

static void write_rule(const Box *box, const char *left, const char *middle, const char *right) {
    FILE *file = box->output->file;
    for (size_t i = 0; i < box->count; i++) {
        put(file, i == 0 ? left : middle);
        put_repeated(file, "─", box->cells.widths[box->columns[i]] + 2);
    }
    put_format(file, "%s\n", right);
}

static void write_row(Box *box, size_t row, Colour colour) {
    FILE *file = box->output->file;
    for (size_t i = 0; i < box->count; i++) {
        box->rest[i] = cells_get_text(&box->cells, row, box->columns[i]);
    }
    for (bool has_more = true; has_more;) {
        has_more = false;
        for (size_t i = 0; i < box->count; i++) {
            size_t width = box->cells.widths[box->columns[i]], used,
                   length = measure_first_line(box->rest[i], width, &used);
            size_t padding = width - size_min(used, width),
                   before = box->cells.is_numeric[box->columns[i]] ? padding : 0;
            put(file, "│ ");
            if (colour != PLAIN) {
                put_colour(box->output, colour);
            }
            put_format(file, "%*s%.*s%*s ", (int)before, "", (int)length, box->rest[i],
                       (int)(padding - before), "");
            if (colour != PLAIN) {
                put_colour(box->output, PLAIN);
            }
            box->rest[i] += length;
            has_more |= *box->rest[i] != '\0';
        }
        put(file, "│\n");
    }
}

bool write_box(const Output *output, const Rows *rows, const Colour *colours, Arena *arena) {
    Box box = {.output = output,
               .rest = NEW(arena, const char *, rows->width),
               .columns = NEW(arena, size_t, rows->width)};
    if (!cells_from_rows(&box.cells, rows, arena)) {
        return false;
    }
    for (size_t next = 0; next < rows->width;) {
        next = choose_columns(&box, next, output_get_width(output));
        write_rule(&box, "┌", "┬", "┐");
        write_row(&box, 0, BOLD);
        write_rule(&box, "├", "┼", "┤");
        for (size_t row = 0; row < rows->count; row++) {
            write_row(&box, row + 1, colours ? colours[row] : PLAIN);
        }
        write_rule(&box, "└", "┴", "┘");
    }
    return true;
}
