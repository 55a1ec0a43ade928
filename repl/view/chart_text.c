/* Draws a chart in the terminal. */
#include <math.h>

#include "util/numeric.h"
#include "view/canvas.h"
#include "view/chart.h"

constexpr int DEFAULT_WIDTH = 80;
constexpr int MAX_WIDTH = 110;
constexpr int PLOT_ROWS = 16;
constexpr int MAX_LABEL_LENGTH = 24;

/* More lines than this are illegible, so only the topmost are drawn. */
constexpr int MAX_LINES = 24;

/* The characters inside a panel's frame. */
typedef struct {
    Canvas *canvas;
    const Panel *panel;
    int left, top, width, height;
} TextArea;

static int measure_text(const char *text) {
    return (int)get_text_width(text);
}

/* Returns an index below `steps`, or -1 if off the axis. */
static int quantize(double fraction, int steps) {
    return fraction >= -1e-9 && fraction <= 1 + 1e-9
               ? (int)fmin(fmax(fraction * steps, 0), steps - 1)
               : -1;
}

static int get_column(const TextArea *area, double x) {
    return quantize(axis_normalize(&area->panel->x, x), area->width);
}

static int get_row(const TextArea *area, double y) {
    return quantize(1 - axis_normalize(&area->panel->y, y), area->height);
}

/* A few points, or a line that must stand out without colour, are drawn with whole characters. */
static bool uses_whole_characters(const Mark *mark) {
    constexpr int FEW_POINTS = 150;
    return mark->kind == MARK_POINTS ? mark->count <= FEW_POINTS : mark->colour == BOLD;
}

/* The coordinates are fractions of the axes. */
static void draw_segment(const TextArea *area, double x0, double y0, double x1, double y1,
                         const Mark *mark) {
    int across = area->width * DOTS_ACROSS, down = area->height * DOTS_DOWN;
    double length = fmax(fabs(x1 - x0) * across, fabs(y1 - y0) * down);
    for (int i = 0, steps = length < 1e4 ? (int)length + 1 : -1; i <= steps; i++) {
        int x = quantize(x0 + (x1 - x0) * i / steps, across),
            y = quantize(1 - y0 - (y1 - y0) * i / steps, down);
        bool is_gap = x0 != x1 && (mark->kind == MARK_BAND ? x % 2 : mark->is_dashed && x % 4 >= 2);
        if (x < 0 || y < 0 || is_gap) {
            continue;
        }
        if (uses_whole_characters(mark) && !area->panel->is_bare) {
            canvas_draw_text(area->canvas, area->left + x / DOTS_ACROSS, area->top + y / DOTS_DOWN,
                             "•", mark->colour);
        } else {
            canvas_draw_dot(area->canvas, area->left * DOTS_ACROSS + x, area->top * DOTS_DOWN + y,
                            mark->kind == MARK_BAND ? GREY : mark->colour);
        }
    }
}

static void draw_series(const TextArea *area, const Mark *mark, const double *y) {
    const Axis *across = &area->panel->x, *up = &area->panel->y;
    for (size_t i = 0; i < mark->count; i++) {
        size_t from = mark->kind == MARK_POINTS || i == 0 || isnan(y[i - 1]) ? i : i - 1;
        draw_segment(area, axis_normalize(across, mark->x[from]), axis_normalize(up, y[from]),
                     axis_normalize(across, mark->x[i]), axis_normalize(up, y[i]), mark);
    }
}

static const char *get_symbol(const Mark *mark) {
    switch (mark->kind) {
    case MARK_RULE:
        return mark->is_dashed ? "┊" : "│";
    case MARK_FLAG:
        return mark->is_dashed ? "◇" : "◆";
    case MARK_CALLOUT:
        return "×";
    case MARK_CELLS:
        return mark->is_dimmed ? "·" : "█";
    case MARK_POINTS:
        return uses_whole_characters(mark) ? "•" : "⠐";
    default:
        return mark->kind == MARK_BAND       ? "⠂⠂"
               : mark->is_dashed             ? "⠒ ⠒"
               : uses_whole_characters(mark) ? "••"
                                             : "⠒⠒";
    }
}

/* Draws nothing at a negative `column` or `row`. Returns the glyph, or NULL. */
static Glyph *draw_symbol(const TextArea *area, int column, int row, const Mark *mark) {
    if (column < 0 || row < 0) {
        return nullptr;
    }
    canvas_draw_text(area->canvas, area->left + column, area->top + row, get_symbol(mark),
                     mark->colour);
    return canvas_get_glyph(area->canvas, area->left + column, area->top + row);
}

/* Each character shows the cell that covers its middle. */
static void draw_cells(const TextArea *area, const Mark *mark) {
    int rows_each = area->height / (int)area->panel->y.name_count;
    for (size_t i = 0; i < mark->count; i++) {
        double from = axis_normalize(&area->panel->x, mark->x[i]),
               to = axis_normalize(&area->panel->x, mark->x_end[i]);
        for (int cell = 0; cell < area->width * rows_each; cell++) {
            int column = cell % area->width, row = (int)mark->y[i] * rows_each + cell / area->width;
            double middle = (column + 0.5) / area->width;
            Glyph *glyph =
                middle < from || middle >= to ? nullptr : draw_symbol(area, column, row, mark);
            if (glyph && mark->shade) {
                *glyph = (Glyph){.is_shaded = true, .shade = mark->shade[i]};
            }
        }
    }
}

/* Whether another callout's point lies on the row between these columns. */
static bool covers_callout(const TextArea *area, int row, int first, int last) {
    for (const Mark *mark = area->panel->marks; mark < area->panel->marks + area->panel->mark_count;
         mark++) {
        if (mark->kind == MARK_CALLOUT && get_row(area, mark->y[0]) == row &&
            get_column(area, mark->x[0]) >= first && get_column(area, mark->x[0]) <= last) {
            return true;
        }
    }
    return false;
}

/* A row has at most one label, beside its point on the side with more space, unless it would cover
 * another point there. */
static void draw_callouts(const TextArea *area, Arena *arena) {
    LabelRows rows = {};
    for (const Mark *mark = area->panel->marks; mark < area->panel->marks + area->panel->mark_count;
         mark++) {
        if (mark->kind != MARK_CALLOUT) {
            continue;
        }
        int column = get_column(area, mark->x[0]), row = get_row(area, mark->y[0]);
        if (column < 0 || row < 0 || row >= MAX_LABEL_ROWS) {
            continue;
        }
        draw_symbol(area, column, row, mark);
        const char *label =
            truncate_text(mark->label, (size_t)fmax(area->width / 2.0 - 2, 1), arena);
        int width = measure_text(label);
        for (int attempt = 0; attempt < 2 && !rows.is_taken[row]; attempt++) {
            bool is_on_right = (column < area->width / 2) == (attempt == 0);
            int start = is_on_right ? column + 2 : column - 1 - width;
            if (start >= 0 && start + width <= area->width &&
                !covers_callout(area, row, start - 1, start + width)) {
                canvas_draw_text(area->canvas, area->left + start, area->top + row, label,
                                 mark->colour);
                rows.is_taken[row] = true;
            }
        }
    }
}

static void draw_mark(const TextArea *area, const Mark *mark, Arena *arena) {
    if (mark->kind == MARK_RULE) {
        for (int row = 0; row < area->height; row++) {
            draw_symbol(area, get_column(area, mark->x[0]), row, mark);
        }
    } else if (mark->kind == MARK_FLAG) {
        draw_symbol(area, get_column(area, mark->x[0]), get_row(area, mark->y[0]), mark);
    } else if (mark->kind == MARK_TEXT) {
        const char *text = truncate_text(mark->label, (size_t)area->width, arena);
        canvas_draw_text(area->canvas, area->left + (area->width - measure_text(text)) / 2,
                         area->top + (area->height - 1) / 2 + (int)(mark - area->panel->marks),
                         text, mark->colour);
    } else if (mark->kind == MARK_CELLS) {
        draw_cells(area, mark);
    } else if (mark->kind != MARK_CALLOUT) {
        draw_series(area, mark, mark->y);
    }
    if (mark->kind == MARK_BAND) {
        draw_series(area, mark, mark->y_end);
    }
}

/* Right-aligned at column `right`. */
static void draw_start_labels(const TextArea *area, int right, Arena *arena) {
    LabelRows rows = {.count = area->height};
    for (const Mark *mark = area->panel->marks + area->panel->mark_count;
         mark-- > area->panel->marks;) {
        int row =
            mark->is_named_at_start ? reserve_label_row(&rows, get_row(area, mark->y[0])) : -1;
        if (row >= 0) {
            const char *label = truncate_text(mark->label, MAX_LABEL_LENGTH, arena);
            canvas_draw_text(area->canvas, right - measure_text(label), area->top + row, label,
                             mark->colour);
        }
    }
}

static void draw_frame(const TextArea *area) {
    for (int row = 0; row <= area->height; row++) {
        canvas_draw_text(area->canvas, area->left - 1, area->top + row,
                         row < area->height ? "│" : "└", GREY);
    }
    for (int column = 0; column < area->width; column++) {
        canvas_draw_text(area->canvas, area->left + column, area->top + area->height, "─", GREY);
    }
}

static void draw_x_ticks(const TextArea *area, Arena *arena) {
    Tick ticks[MAX_TICKS];
    int bottom = area->top + area->height, free_from = 0;
    for (size_t i = 0,
                count = axis_compute_ticks(&area->panel->x, (size_t)area->width / 8, ticks, arena);
         i < count; i++) {
        int column = area->left + get_column(area, ticks[i].value),
            width = measure_text(ticks[i].label);
        int centred = column - (width - 1) / 2,
            start = (int)fmin(centred, area->left + area->width - width);
        if (start >= free_from && column >= area->left) {
            canvas_draw_text(area->canvas, column, bottom, "┬", GREY);
            canvas_draw_text(area->canvas, start, bottom + 1, ticks[i].label, PLAIN);
            free_from = start + width + 1;
        }
    }
    const char *label = truncate_text(area->panel->x.label, (size_t)area->width, arena);
    canvas_draw_text(area->canvas, area->left + (area->width - measure_text(label)) / 2, bottom + 2,
                     label, PLAIN);
}

/* Narrows the area to make space for the y axis and for labels at the starts of lines. */
static void draw_axes(TextArea *area, Arena *arena) {
    const Panel *panel = area->panel;
    Tick ticks[MAX_TICKS];
    size_t count = axis_compute_ticks(&panel->y, (size_t)area->height / 2, ticks, arena),
           margin = 0, label_margin = 0;
    for (size_t i = 0; i < count; i++) {
        margin = size_max(margin, get_text_width(ticks[i].label));
    }
    for (const Mark *mark = panel->marks; mark < panel->marks + panel->mark_count; mark++) {
        label_margin =
            size_max(label_margin, mark->is_named_at_start
                                       ? size_min(get_text_width(mark->label), MAX_LABEL_LENGTH) + 1
                                       : 0);
    }
    canvas_draw_text(area->canvas, area->left - 1, area->top - 1,
                     truncate_text(panel->y.label, (size_t)area->width, arena), PLAIN);
    int indent = (int)fmin((double)(margin + label_margin + 1), area->width - 4);
    area->left += indent;
    area->width -= indent;
    draw_frame(area);
    for (size_t i = 0; i < count; i++) {
        int row = area->top + get_row(area, ticks[i].value);
        canvas_draw_text(area->canvas, area->left - 2 - measure_text(ticks[i].label), row,
                         ticks[i].label, PLAIN);
        canvas_draw_text(area->canvas, area->left - 1, row, "┤", GREY);
    }
    draw_start_labels(area, area->left - 3 - (int)margin, arena);
    draw_x_ticks(area, arena);
}

static void write_key(const Output *output, const char *symbol, Colour colour, const char *label,
                      size_t capacity, size_t *used) {
    size_t width = get_text_width(symbol) + 1 + get_text_width(label);
    put(output->file, *used == 0 ? "" : *used + 3 + width > capacity ? "\n" : "   ");
    *used = *used == 0 || *used + 3 + width > capacity ? width : *used + 3 + width;
    put_colour(output, colour);
    put(output->file, symbol);
    put_colour(output, PLAIN);
    put_format(output->file, " %s", label);
}

static bool write_legend(const Chart *chart, const Output *output, size_t capacity, Arena *arena) {
    size_t used = 0;
    for (const Panel *panel = chart->panels; panel < chart->panels + chart->rows * chart->columns;
         panel++) {
        for (const Mark *mark = panel->marks; mark < panel->marks + panel->mark_count; mark++) {
            if (is_in_legend(mark)) {
                write_key(output, get_symbol(mark), mark->kind == MARK_BAND ? GREY : mark->colour,
                          truncate_text(mark->label, capacity - 4, arena), capacity, &used);
            }
        }
    }
    put(output->file, used ? "\n" : "");
    Canvas key;
    if (!chart->shade_label || !canvas_init(&key, (int)capacity, 1, arena)) {
        return !arena->failed;
    }
    constexpr int KEY_STEPS = 20;
    const char *start = arena_format(arena, "%s: %s ", chart->shade_label, chart->shade_low);
    if (!start) {
        return false;
    }
    canvas_draw_text(&key, 0, 0, start, PLAIN);
    for (int i = 0; i < KEY_STEPS && canvas_get_glyph(&key, measure_text(start) + i, 0); i++) {
        *canvas_get_glyph(&key, measure_text(start) + i, 0) =
            (Glyph){.is_shaded = true, .shade = i / (KEY_STEPS - 1.0)};
    }
    canvas_draw_text(&key, measure_text(start) + KEY_STEPS + 1, 0, chart->shade_high, PLAIN);
    canvas_write(&key, output);
    return true;
}

static int compute_plot_height(const Chart *chart, int panel_width) {
    int names = (int)chart->panels->y.name_count;
    if (chart->panels->is_bare) {
        return (int)fmin(fmax(panel_width / 2.6, 3), PLOT_ROWS / 2.0);
    }
    return names ? names * (chart->shade_label && names <= 4 ? 3 : 1) : PLOT_ROWS;
}

bool chart_write_text(const Chart *chart, const Output *output, Arena *arena) {
    size_t capacity =
        output->is_terminal ? size_min(output_get_width(output) - 1, MAX_WIDTH) : DEFAULT_WIDTH;
    bool is_bare = chart->panels->is_bare;
    int columns = (int)chart->columns, panel_width = (int)capacity / columns;
    int height = compute_plot_height(chart, panel_width), panel_height = height + (is_bare ? 1 : 4);
    Canvas canvas;
    if (!canvas_init(&canvas, (int)capacity, panel_height * (int)chart->rows, arena)) {
        return false;
    }
    for (int i = 0; i < (int)chart->rows * columns; i++) {
        const Panel *panel = &chart->panels[i];
        TextArea area = {&canvas,
                         panel,
                         i % columns * panel_width + 1,
                         i / columns * panel_height + !is_bare,
                         panel_width - (columns > 1 && !is_bare ? 3 : 1),
                         height};
        if (is_bare) {
            draw_frame(&area);
        } else {
            draw_axes(&area, arena);
        }
        for (const Mark *mark = panel->marks; mark < panel->marks + panel->mark_count; mark++) {
            if (mark->kind != MARK_LINE || panel->marks + panel->mark_count - mark <= MAX_LINES) {
                draw_mark(&area, mark, arena);
            }
        }
        draw_callouts(&area, arena);
    }
    put_colour(output, BOLD);
    put_wrapped(output->file, chart->title, 0, capacity);
    put_colour(output, PLAIN);
    if (chart->subtitle) {
        put_wrapped(output->file, chart->subtitle, 0, capacity);
    }
    put(output->file, "\n");
    canvas_write(&canvas, output);
    return write_legend(chart, output, capacity, arena);
}
