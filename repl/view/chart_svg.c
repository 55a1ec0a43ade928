/* Draws a chart as self-contained SVG with no scripts. */
#include <math.h>

#include "util/numeric.h"
#include "view/chart.h"

constexpr double MARGIN = 20;
constexpr double PLOT_HEIGHT = 340;
constexpr double AXIS_HEIGHT = 50;
/* Mean character width; line height. */
constexpr double CHARACTER = 6.8;
constexpr double LINE = 15;
constexpr int MAX_LABEL_LENGTH = 28;
constexpr int MAX_HEADING_LINES = 4;

typedef struct {
    FILE *file;
    const Panel *panel;
    double left, top, width, height;
    size_t label_width; /* in characters, for the name of a row or a line */
    Arena *arena;
} SvgArea;

static double scale_x(const SvgArea *area, double x) {
    return area->left + axis_normalize(&area->panel->x, x) * area->width;
}

static double scale_y(const SvgArea *area, double y) {
    return area->top + (1 - axis_normalize(&area->panel->y, y)) * area->height;
}

static double measure_text(const char *text) {
    return CHARACTER * (double)get_text_width(text);
}

static void write_text(FILE *file, double x, double y, const char *anchor, Colour colour,
                       const char *attributes, const char *text) {
    if (!*text) {
        return;
    }
    put_format(file, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" fill=\"%s\"%s>", x, y + 4,
               anchor, get_css_colour(colour), attributes);
    put_markup(file, text);
    put(file, "</text>\n");
}

static void write_stroke(FILE *file, const Mark *mark) {
    put_format(
        file,
        "\" fill=\"none\" stroke=\"%s\" stroke-width=\"%s\" stroke-linejoin=\"round\"%s%s/>\n",
        get_css_colour(mark->colour),
        mark->is_dimmed                              ? "1"
        : mark->kind == MARK_RULE || mark->is_dashed ? "1.25"
                                                     : "2",
        mark->is_dashed ? " stroke-dasharray=\"5 4\"" : "",
        mark->is_dimmed ? " stroke-opacity=\"0.6\"" : "");
}

static void write_rectangle(FILE *file, double x, double y, double width, double height,
                            const char *fill) {
    put_format(file,
               "<rect x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\" fill=\"%s\" "
               "shape-rendering=\"crispEdges\"/>\n",
               x, y, width, height, fill);
}

static void write_shade(FILE *file, double x, double y, double width, double height, double shade) {
    int rgb[3];
    char fill[32];
    shade_to_rgb(shade, rgb);
    (void)snprintf(fill, sizeof fill, "#%02x%02x%02x", rgb[0], rgb[1], rgb[2]);
    write_rectangle(file, x, y, width, height, fill);
}

static void write_flag(FILE *file, double x, double y, const Mark *mark) {
    const char *colour = get_css_colour(mark->colour);
    put_format(file,
               "<path d=\"M%.1f %.1fl5.5 5.5l-5.5 5.5l-5.5 -5.5z\" fill=\"%s\" stroke=\"%s\" "
               "stroke-width=\"1.5\"/>\n",
               x, y - 5.5, mark->is_dashed ? "#ffffff" : colour,
               mark->is_dashed ? colour : "#ffffff");
}

/* Path data through the points, backwards if `step` is -1. A NaN starts a new subpath unless the
 * path is to be filled. */
static void write_path(const SvgArea *area, const Mark *mark, const double *y, int step) {
    bool continues = step < 0;
    for (size_t n = 0; n < mark->count; n++) {
        size_t i = step < 0 ? mark->count - 1 - n : n;
        double across = scale_x(area, mark->x[i]), down = scale_y(area, y[i]);
        if (isfinite(across + down)) {
            put_format(area->file, "%c%.1f %.1f", continues ? 'L' : 'M', across,
                       fmin(fmax(down, area->top), area->top + area->height));
        }
        continues = isfinite(across + down) || (continues && mark->kind == MARK_BAND);
    }
}

static void write_points(const SvgArea *area, const Mark *mark) {
    double count = (double)mark->count,
           radius = fmin(3.5, fmax(1.1, area->width / 12 / sqrt(count)));
    put_format(area->file, "<g fill=\"%s\" fill-opacity=\"%.2f\">", get_css_colour(mark->colour),
               fmin(0.85, fmax(0.3, 12 / sqrt(count))));
    for (size_t i = 0; i < mark->count; i++) {
        if (isfinite(mark->x[i] + mark->y[i])) {
            put_format(area->file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"/>",
                       scale_x(area, mark->x[i]), scale_y(area, mark->y[i]), radius);
        }
    }
    put(area->file, "</g>\n");
}

static const char *get_cell_fill(const Mark *mark) {
    return mark->is_dimmed ? "#e8e8e8" : get_css_colour(mark->colour);
}

static void write_cells(const SvgArea *area, const Mark *mark) {
    double half = mark->shade ? 0.5 : 0.4;
    for (size_t i = 0; i < mark->count; i++) {
        const double overlap = 0.05; /* so that rounding leaves no line between two cells */
        double x = scale_x(area, mark->x[i]), width = scale_x(area, mark->x_end[i]) - x + overlap;
        double y = scale_y(area, mark->y[i] - half), height = scale_y(area, mark->y[i] + half) - y;
        if (!mark->shade) {
            write_rectangle(area->file, x, y, width, height, get_cell_fill(mark));
        } else {
            write_shade(area->file, x, y, width, height, mark->shade[i]);
        }
    }
}

static void write_mark(const SvgArea *area, const Mark *mark) {
    FILE *file = area->file;
    switch (mark->kind) {
    case MARK_LINE:
        put(file, "<path d=\"");
        write_path(area, mark, mark->y, 1);
        write_stroke(file, mark);
        break;
    case MARK_BAND:
        put(file, "<path d=\"");
        write_path(area, mark, mark->y, 1);
        write_path(area, mark, mark->y_end, -1);
        put_format(file, "z\" fill=\"%s\" stroke=\"%s\" stroke-width=\"%d\" opacity=\"0.18\"/>\n",
                   get_css_colour(mark->colour), get_css_colour(mark->colour),
                   mark->count == 1 ? 12 : 0);
        break;
    case MARK_RULE:
        put_format(file, "<path d=\"M%.1f %.1fv%.1f", scale_x(area, mark->x[0]), area->top,
                   area->height);
        write_stroke(file, mark);
        break;
    case MARK_POINTS:
        write_points(area, mark);
        break;
    case MARK_CELLS:
        write_cells(area, mark);
        break;
    case MARK_FLAG:
        if (isfinite(mark->y[0])) {
            write_flag(file, scale_x(area, mark->x[0]), scale_y(area, mark->y[0]), mark);
        }
        break;
    case MARK_CALLOUT: /* drawn last, by write_callouts */
        break;
    case MARK_TEXT:
        write_text(file, area->left + area->width / 2,
                   area->top + area->height / 2 +
                       LINE * ((double)(mark - area->panel->marks) -
                               (double)(area->panel->mark_count - 1) / 2),
                   "middle", mark->colour, mark->colour == BOLD ? " font-weight=\"bold\"" : "",
                   truncate_text(mark->label, (size_t)(area->width / CHARACTER), area->arena));
    }
}

/* In the margin that write_axes reserved inside the frame. */
static void write_start_labels(const SvgArea *area) {
    LabelRows rows = {.count = (int)(area->height / LINE)};
    for (const Mark *mark = area->panel->marks + area->panel->mark_count;
         mark-- > area->panel->marks;) {
        double start = mark->is_named_at_start ? scale_y(area, mark->y[0]) : NAN;
        int row =
            isfinite(start) ? reserve_label_row(&rows, (int)((start - area->top) / LINE)) : -1;
        if (row >= 0) {
            double y = area->top + LINE * (row + 0.5), x = scale_x(area, mark->x[0]);
            write_text(area->file, x - 18, y, "end", mark->colour, "",
                       truncate_text(mark->label, area->label_width, area->arena));
            put_format(area->file, "<path d=\"M%.1f %.1fL%.1f %.1f", x - 15, y, x - 2, start);
            write_stroke(area->file, &(Mark){.colour = mark->colour, .is_dimmed = true});
        }
    }
}

/* Each label gets a separate row, on the side of its point with more space. */
static void write_callouts(const SvgArea *area) {
    LabelRows rows = {.count = (int)(area->height / LINE)};
    for (const Mark *mark = area->panel->marks; mark < area->panel->marks + area->panel->mark_count;
         mark++) {
        if (mark->kind != MARK_CALLOUT || !isfinite(mark->x[0] + mark->y[0])) {
            continue;
        }
        double x = scale_x(area, mark->x[0]), y = scale_y(area, mark->y[0]);
        double side = x < area->left + area->width / 2 ? 1 : -1;
        double label_y =
            area->top + LINE * (reserve_label_row(&rows, (int)((y - area->top) / LINE)) + 0.5);
        put_format(
            area->file,
            "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\" fill=\"%s\"/><path d=\"M%.1f %.1fL%.1f %.1f",
            x, y, get_css_colour(mark->colour), x, y, x + 12 * side, label_y);
        write_stroke(area->file, &(Mark){.colour = mark->colour, .is_dimmed = true});
        const char *label =
            truncate_text(mark->label, (size_t)(area->width / 2 / CHARACTER) - 2, area->arena);
        double middle = x + side * (14 + measure_text(label) / 2);
        put(area->file, "<g opacity=\"0.85\">");
        write_rectangle(area->file, middle - measure_text(label) / 2, label_y - LINE / 2,
                        measure_text(label), LINE, "#ffffff");
        put(area->file, "</g>");
        write_text(area->file, middle, label_y, "middle", mark->colour, "", label);
    }
}

static void write_frame(const SvgArea *area) {
    put_format(area->file,
               "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"none\" "
               "stroke=\"#888888\"/>\n",
               area->left, area->top, area->width, area->height);
}

/* Narrows the area to make space for the y axis and for labels at the starts of lines. */
static void write_axes(SvgArea *area) {
    const Panel *panel = area->panel;
    FILE *file = area->file;
    Tick ticks[MAX_TICKS];
    size_t count = axis_compute_ticks(&panel->y, 8, ticks, area->arena);
    double margin = 0, label_margin = 0, middle = area->top + area->height / 2,
           bottom = area->top + area->height;
    for (size_t i = 0; i < count; i++) {
        ticks[i].label = truncate_text(ticks[i].label, area->label_width, area->arena);
        margin = fmax(margin, measure_text(ticks[i].label));
    }
    for (const Mark *mark = panel->marks; mark < panel->marks + panel->mark_count; mark++) {
        if (mark->is_named_at_start) {
            const char *label = truncate_text(mark->label, area->label_width, area->arena);
            label_margin = fmax(label_margin, measure_text(label) + 16);
        }
    }
    char rotation[64];
    (void)snprintf(rotation, sizeof rotation, " transform=\"rotate(-90 %.1f %.1f)\"",
                   area->left + 4, middle);
    write_text(file, area->left + 4, middle, "middle", PLAIN, rotation,
               truncate_text(panel->y.label, (size_t)(area->height / CHARACTER) + 8, area->arena));
    area->left += margin + 28;
    area->width -= margin + 28;
    for (size_t i = 0; i < count; i++) {
        double y = scale_y(area, ticks[i].value);
        write_text(file, area->left - 7, y, "end", PLAIN, "", ticks[i].label);
        put_format(file, "<path d=\"M%.1f %.1fh-4\" stroke=\"#888888\"/>\n", area->left, y);
        if (!panel->y.names) {
            put_format(file, "<path d=\"M%.1f %.1fh%.1f\" stroke=\"#eeeeee\"/>\n",
                       area->left + label_margin, y, area->width - label_margin);
        }
    }
    write_frame(area);
    area->left += label_margin;
    area->width -= label_margin;
    count = axis_compute_ticks(&panel->x, (size_t)(area->width / 55), ticks, area->arena);
    for (size_t i = 0; i < count; i++) {
        put_format(file, "<path d=\"M%.1f %.1fv4\" stroke=\"#888888\"/>\n",
                   scale_x(area, ticks[i].value), bottom);
        write_text(file, scale_x(area, ticks[i].value), bottom + 14, "middle", PLAIN, "",
                   ticks[i].label);
    }
    write_text(file, area->left + area->width / 2, bottom + 34, "middle", PLAIN, "",
               truncate_text(panel->x.label, (size_t)(area->width / CHARACTER), area->arena));
}

static void write_key(FILE *file, double x, double y, const Mark *mark) {
    if (mark->kind == MARK_FLAG) {
        write_flag(file, x + 10, y, mark);
    } else if (mark->kind == MARK_POINTS) {
        put_format(file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>\n", x + 10, y,
                   get_css_colour(mark->colour));
    } else if (mark->kind == MARK_BAND || mark->kind == MARK_CELLS) {
        put_format(file, "<g opacity=\"%s\">", mark->kind == MARK_BAND ? "0.18" : "1");
        write_rectangle(file, x, y - 6, 20, 12, get_cell_fill(mark));
        put(file, "</g>");
    } else {
        put_format(file, "<path d=\"M%.1f %.1fh20", x, y);
        write_stroke(file, mark);
    }
    write_text(file, x + 26, y, "start", PLAIN, "", mark->label);
}

/* Returns the bottom y. Only measures if `file` is NULL. */
static double write_legend(const Chart *chart, double page_width, FILE *file, double y) {
    double x = MARGIN;
    for (const Panel *panel = chart->panels; panel < chart->panels + chart->rows * chart->columns;
         panel++) {
        for (const Mark *mark = panel->marks; mark < panel->marks + panel->mark_count; mark++) {
            if (!is_in_legend(mark)) {
                continue;
            }
            double width = 26 + 0.9 * measure_text(mark->label) + 18;
            if (x > MARGIN && x + width > page_width) {
                x = MARGIN;
                y += LINE + 4;
            }
            if (file) {
                write_key(file, x, y, mark);
            }
            x += width;
        }
    }
    y += x > MARGIN ? LINE + 4 : 0;
    if (chart->shade_label && file) {
        x = MARGIN + measure_text(chart->shade_label) + measure_text(chart->shade_low) + 20;
        write_text(file, MARGIN, y, "start", PLAIN, "", chart->shade_label);
        write_text(file, x - 6, y, "end", PLAIN, "", chart->shade_low);
        double step = page_width < CHART_WIDE ? 2 : 4;
        for (int i = 0; i < 40; i++) {
            write_shade(file, x + step * i, y - 6, step, 12, i / 39.0);
        }
        write_text(file, x + 40 * step + 6, y, "start", PLAIN, "", chart->shade_high);
    }
    return y + (chart->shade_label ? LINE + 4 : 0);
}

/* Wraps the text. Returns the next line's y. With a NULL file it only measures. */
static double write_heading(FILE *file, const char *text, bool is_title, double page_width,
                            double y, Arena *arena) {
    size_t capacity = (size_t)((page_width - 2 * MARGIN) / (is_title ? 8.5 : 6)), used;
    for (int line = 1; text && *text && line <= MAX_HEADING_LINES; line++) {
        size_t length = measure_first_line(text, capacity, &used);
        const char *part = line < MAX_HEADING_LINES ? arena_text(arena, text, length)
                                                    : truncate_text(text, capacity, arena);
        if (file && part) {
            write_text(file, MARGIN, y, "start", PLAIN,
                       is_title ? " font-size=\"16\" font-weight=\"bold\"" : " opacity=\"0.7\"",
                       part);
        }
        text += length;
        y += is_title ? 20 : LINE;
    }
    return y;
}

static double write_headings(const Chart *chart, double page_width, FILE *file, Arena *arena) {
    double y = write_heading(file, chart->title, true, page_width, 22, arena);
    return write_heading(file, chart->subtitle, false, page_width, y, arena) + 7;
}

static double compute_panel_height(const Chart *chart, double across, bool is_narrow) {
    double names = (double)chart->panels->y.name_count;
    double height = chart->columns > 1 ? across - (is_narrow ? 140 : 80)
                    : names > 0        ? fmin(fmax(26 * names, 80), 480)
                    : is_narrow        ? PLOT_HEIGHT * 0.75
                                       : PLOT_HEIGHT;
    return chart->shade_label ? fmax(height, 240) : height;
}

bool chart_write_svg(const Chart *chart, int width, FILE *file, Arena *arena) {
    bool is_bare = chart->panels->is_bare, is_narrow = width < CHART_WIDE;
    size_t panels = chart->rows * chart->columns, columns = is_narrow ? 1 : chart->columns,
           rows = panels / columns;
    double page_width = width, gap = is_bare ? 6 : 24,
           across = (page_width - 2 * MARGIN + gap) / (double)columns;
    double height = is_bare ? across - gap : compute_panel_height(chart, across, is_narrow);
    double top = write_headings(chart, page_width, nullptr, arena),
           down = height + (is_bare ? gap : AXIS_HEIGHT), legend = top + down * (double)rows + 8;
    double page_height = write_legend(chart, page_width, nullptr, legend);
    put_format(file,
               "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
               "viewBox=\"0 0 %.0f %.0f\" role=\"img\" "
               "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\">\n<title>",
               page_width, page_height, page_width, page_height);
    put_markup(file, chart->title);
    put(file, "</title>\n");
    write_rectangle(file, 0, 0, page_width, page_height, "#ffffff");
    (void)write_headings(chart, page_width, file, arena);
    for (size_t i = 0; i < panels; i++) {
        const Panel *panel = &chart->panels[i];
        size_t row = i / columns, column = i % columns;
        SvgArea area = {file,
                        panel,
                        MARGIN + across * (double)column,
                        top + down * (double)row,
                        across - gap,
                        height,
                        is_narrow ? MAX_LABEL_LENGTH * 2 / 3 : MAX_LABEL_LENGTH,
                        arena};
        if (is_bare) {
            write_frame(&area);
        } else {
            write_axes(&area);
        }
        for (const Mark *mark = panel->marks; mark < panel->marks + panel->mark_count; mark++) {
            write_mark(&area, mark);
        }
        write_start_labels(&area);
        write_callouts(&area);
    }
    (void)write_legend(chart, page_width, file, legend);
    put(file, "</svg>\n");
    return !arena->failed;
}
