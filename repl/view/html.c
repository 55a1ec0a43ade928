#include "view/html.h"

#include "view/cells.h"
#include "view/numbers.h"

void write_element(FILE *file, const char *tag, const char *attributes, const char *text) {
    put_format(file, "<%s%s>", tag, attributes);
    put_markup(file, text ? text : "");
    put_format(file, "</%s>\n", tag);
}

static void round_column(Cells *cells, const Rows *rows, size_t column, int digits, Arena *arena) {
    double size = 0;
    for (size_t row = 0; row < rows->count; row++) {
        size = fmax(size, fabs(datum_as_number(rows_get_cell(rows, row, column))) / (row ? 10 : 1));
    }
    for (size_t row = 0; row < rows->count; row++) {
        Datum cell = rows_get_cell(rows, row, column);
        double number = datum_as_number(cell);
        if (!isnan(number)) {
            FormattedNumber text = cell.type == SQLITE_INTEGER && number >= 0
                                       ? format_grouped(number)
                                       : format_rounded(number, size, digits);
            cells->texts[(row + 1) * cells->width + column] = arena_format(arena, "%s", text.text);
        }
    }
}

void write_html_table(FILE *file, const Rows *rows, int digits, Arena *arena) {
    Cells cells;
    if (!rows->count || !cells_from_rows(&cells, rows, arena)) {
        return;
    }
    for (size_t column = 0; digits && column < rows->width; column++) {
        round_column(&cells, rows, column, digits, arena);
    }
    const char *number_class = digits ? " class=\"figure\"" : " class=\"number\"";
    put(file, "<div class=\"table\"><table>\n");
    for (size_t row = 0; row < cells.count; row++) {
        put(file, "<tr>");
        for (size_t i = 0; i < cells.width; i++) {
            write_element(file, row ? "td" : "th", cells.is_numeric[i] ? number_class : "",
                          cells_get_text(&cells, row, i));
        }
        put(file, "</tr>\n");
    }
    put(file, "</table></div>\n");
}

void write_html_chart(FILE *file, const Chart *chart, Arena *arena) {
    if (chart) {
        put(file, "<figure class=\"wide\">\n");
        (void)chart_write_svg(chart, CHART_WIDE, file, arena);
        put(file, "</figure>\n<figure class=\"narrow\">\n");
        (void)chart_write_svg(chart, CHART_NARROW, file, arena);
        put(file, "</figure>\n");
    }
}
