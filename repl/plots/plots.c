#include "plots/plots.h"

#include "util/numeric.h"

constexpr int MAX_CATEGORY_WIDTH = 24;

Chart *plot_search(const PlotKind *kind, const SearchResults *results, const char *metric) {
    Plot plot = {.results = results, .metric = metric, .arena = results->scratch};
    if (kind->needs_grid && results->is_comparison) {
        FAIL_PLOT(&plot, "a comparison has only each candidate's best point; "
                         "use .plot compare, or give one learner's search");
    }
    /* Has capacity for the second panel that `draw` may enable. */
    plot.chart = chart_new(kind->title, 1, 2, plot.arena);
    if (!plot.chart) {
        return nullptr;
    }
    plot.chart->columns = 1;
    plot.panel = plot.chart->panels;
    kind->draw(&plot);
    return chart_finalize(plot.chart);
}

static Mark read_mark(Mark mark, const Rows *rows, size_t first, Arena *arena) {
    bool is_single = mark.kind == MARK_RULE || mark.kind == MARK_FLAG || mark.kind == MARK_CALLOUT;
    double series = rows_get_number(rows, first, "series"),
           colour = rows_get_number(rows, first, "colour");
    Datum label = rows_find_cell(rows, first, "label");
    mark.count = 1;
    while (!is_single && first + mark.count < rows->count &&
           !islessgreater(rows_get_number(rows, first + mark.count, "series"), series)) {
        mark.count++;
    }
    mark.x = rows_get_numbers(rows, rows_find_column(rows, "x"), first, mark.count, arena);
    mark.y = rows_get_numbers(rows, rows_find_column(rows, "y"), first, mark.count, arena);
    mark.x_end = rows_get_numbers(rows, rows_find_column(rows, "x_end"), first, mark.count, arena);
    mark.y_end = rows_get_numbers(rows, rows_find_column(rows, "y_end"), first, mark.count, arena);
    mark.shade = rows_get_numbers(rows, rows_find_column(rows, "shade"), first, mark.count, arena);
    mark.label = label.type == SQLITE_TEXT ? escape_text(label.bytes, arena) : mark.label;
    mark.colour = isnan(colour) ? mark.colour : (Colour)colour;
    mark.is_dimmed |= rows_get_flag(rows, first, "is_faint");
    mark.is_dashed |= rows_get_flag(rows, first, "is_dashed");
    if (mark.kind == MARK_LINE && mark.count == 1 && !isnan(series)) {
        mark.kind = MARK_POINTS;
    }
    mark.is_named_at_start &= mark.kind == MARK_LINE && !mark.is_dimmed;
    return mark;
}

static void read_categories(Axis *axis, const Rows *rows, Arena *arena) {
    const char **names = NEW(arena, const char *, rows->count);
    for (size_t row = 0; names && row < rows->count; row++) {
        size_t index = (size_t)rows_get_number(rows, row, "y");
        names[index] = truncate_text(escape_text(rows_get_text(rows, row, "category"), arena),
                                     MAX_CATEGORY_WIDTH, arena);
        axis->name_count = size_max(axis->name_count, index + 1);
    }
    axis->names = names;
}

const Rows *plot_add_marks(Plot *plot, Mark style, const char *format, ...) {
    const char *sql;
    FORMAT_ARGUMENTS(sql, plot->arena, format);
    const Rows *rows = results_query(plot->results, "%s", sql);
    for (size_t first = 0; first < rows->count;) {
        Mark mark = read_mark(style, rows, first, plot->arena);
        panel_add(plot->panel, mark);
        first += mark.count;
    }
    if (rows_find_column(rows, "category") < rows->width) {
        read_categories(&plot->panel->y, rows, plot->arena);
    }
    return rows;
}
