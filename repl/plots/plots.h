/* The charts of a search. To add one, define a PlotKind and list it in commands/plot.c. */
#pragma once

#include "results/search_results.h"
#include "view/chart.h"

/* A chart under construction. Failures are recorded in `arena`, and checked once by plot_search. */
typedef struct {
    const SearchResults *results;
    const char *metric; /* the value of --metric, or NULL */
    Arena *arena;
    Chart *chart;
    Panel *panel; /* receives the marks */
} Plot;

typedef struct {
    const char *title;
    Parts parts;
    bool takes_metric;
    bool needs_grid; /* so it does not apply to a comparison */
    void (*draw)(Plot *plot);
} PlotKind;

extern const PlotKind PLOT_CV, PLOT_FOLDS, PLOT_PATH, PLOT_FIT, PLOT_SPLITS, PLOT_COMPARE,
    PLOT_IMPORTANCE, PLOT_THRESHOLDS;

/* The next two return a finalized chart, or NULL on failure. */

Chart *plot_search(const PlotKind *kind, const SearchResults *results, const char *metric);

/* A scatter matrix of the table `name`: its columns `names`, or if `count` is 0 its first numeric
 * ones. */
Chart *plot_pairs(sqlite3 *db, const char *name, const char *const *names, size_t count,
                  Arena *arena);

/* Queries the results, adds the rows to the panel as marks like `style`, and returns them. All
 * columns are optional:
 *   x, y, x_end, y_end, shade   the coordinates
 *   series                      consecutive rows with an equal number form one mark
 *   label, colour, is_faint, is_dashed   override `style`, from the first row of each mark
 *   category                    names the row `y`, from 0, of a categorical y axis
 * A rule, flag or callout has one row. A series with one row is drawn as a point. */
const Rows *plot_add_marks(Plot *plot, Mark style, const char *format, ...);

/* Records an input error. */
#define FAIL_PLOT(plot, ...) error_record((plot)->arena->error, ERROR_INPUT, __VA_ARGS__)
