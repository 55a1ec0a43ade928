/* A chart description, rendered to the terminal or as SVG. All its text must be escaped
 * (view/visible.h). NaN coordinates are skipped. */
#pragma once

#include "view/output.h"

typedef enum {
    MARK_LINE, /* through the points */
    MARK_POINTS,
    MARK_BAND,    /* from y up to y_end */
    MARK_RULE,    /* vertical, at x[0] */
    MARK_CELLS,   /* from x to x_end, on the row at y; shaded from 0 to 1 if `shade` is given */
    MARK_FLAG,    /* highlights the point at x[0], y[0] */
    MARK_CALLOUT, /* the point at x[0], y[0], with the label beside it */
    MARK_TEXT,    /* the label, in the middle of the panel */
} MarkKind;

typedef struct {
    MarkKind kind;
    size_t count;
    const double *x, *y, *x_end, *y_end, *shade;
    Colour colour;
    bool is_dashed; /* or for a flag, hollow */
    bool is_dimmed;
    bool is_named_at_start; /* the label is drawn beside the first point */
    const char *label;      /* in the legend; or NULL */
} Mark;

constexpr int MAX_TICKS = 40;

typedef struct {
    double value;
    const char *label;
} Tick;

typedef struct {
    const char *label;
    bool is_log;
    bool is_date;      /* in days since 1970 */
    const Tick *ticks; /* sorted candidates that replace round values, or NULL */
    size_t tick_count;
    const char *const *names; /* of rows 0, 1, ..., from the top, if it is an axis of categories */
    size_t name_count;
    double low, high; /* set by chart_finalize, unless they differ already */
    double zero;      /* where 0 is drawn on a log axis that has it; else 0 */
} Axis;

typedef struct {
    Arena *arena;
    Axis x, y;
    bool is_bare; /* without ticks or labels */
    Mark *marks;
    size_t mark_count, capacity;
} Panel;

typedef struct {
    const char *title, *subtitle;
    size_t rows, columns;
    Panel *panels;
    const char *shade_label, *shade_low, *shade_high; /* the legend for shaded cells */
} Chart;

/* NULL on failure. */
Chart *chart_new(const char *title, size_t rows, size_t columns, Arena *arena);

/* Appends `mark`. An allocation failure is recorded in the panel's arena. */
void panel_add(Panel *panel, Mark mark);

static inline bool is_in_legend(const Mark *mark) {
    return mark->label && mark->kind != MARK_TEXT && mark->kind != MARK_CALLOUT &&
           !mark->is_named_at_start;
}

/* Fits each axis to its marks. Returns `chart`, or NULL if its arena has recorded an error. */
Chart *chart_finalize(Chart *chart);

/* Maps `value` to a fraction: 0 at `low`, 1 at `high`. */
double axis_normalize(const Axis *axis, double value);

/* Fills `ticks` with about `max` round values or fewer, and returns their count. */
size_t axis_compute_ticks(const Axis *axis, size_t max, Tick ticks[MAX_TICKS], Arena *arena);

/* Tracks which rows have a label. Each row can have one. */
constexpr int MAX_LABEL_ROWS = 40;
typedef struct {
    int count;
    bool is_taken[MAX_LABEL_ROWS];
} LabelRows;

/* Reserves and returns the free row nearest to `requested`, or -1 if there is none. */
int reserve_label_row(LabelRows *rows, int requested);

/* The colour of a shade, from yellow at 0 to dark blue at 1. */
void shade_to_rgb(double shade, int rgb[3]);

bool chart_write_text(const Chart *chart, const Output *output, Arena *arena);

/* Widths in pixels. A narrow chart has its panels one above the other. */
constexpr int CHART_WIDE = 760;
constexpr int CHART_NARROW = 380;
bool chart_write_svg(const Chart *chart, int width, FILE *file, Arena *arena);
