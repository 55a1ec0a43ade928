/* cv_metrics: a row for each metric column of each learner. */
#include <string.h>

#include "sqlite/functions/functions.h"

/* A metric's direction is the `preference` of any of its columns that has one. */
static Datum is_larger_better(const Family *family, size_t metric) {
    for (size_t i = 0; i < family->metric_column_count; i++) {
        if (family->metric_columns[i].metric == metric &&
            family->metric_columns[i].preference != 0) {
            return datum_integer(family->metric_columns[i].preference > 0);
        }
    }
    return (Datum){};
}

/* Whether the folds' SD gives the column an interval. Pooled MAE is the mean of the folds' MAEs,
 * weighted by their sizes, which pooled RMSE and R squared are not. */
static bool is_like_mean(const MetricColumn *metric_column) {
    return metric_column->statistic == STATISTIC_MEAN || strcmp(metric_column->name, "mae") == 0;
}

static void add_rows(Call *call) {
    static const char *const statistics[] = {
        [STATISTIC_POOLED] = "pooled",    [STATISTIC_MEAN] = "mean", [STATISTIC_SD] = "sd",
        [STATISTIC_LOW] = "low",          [STATISTIC_HIGH] = "high", [STATISTIC_SE] = "se",
        [STATISTIC_BASELINE] = "baseline"};
    for (size_t i = 0; i < LEARNER_COUNT; i++) {
        const Family *family;
        for (size_t j = 0; learner_get_metric_column(LEARNERS[i], j, &family); j++) {
            const MetricColumn *column = learner_get_metric_column(LEARNERS[i], j, &family);
            ADD_CELLS(call, datum_text(LEARNERS[i]->name), datum_text(column->name),
                      datum_text(family->metric_names[column->metric]),
                      datum_text(statistics[column->statistic]),
                      is_larger_better(family, column->metric),
                      datum_integer(column->preference != 0), datum_integer(is_like_mean(column)));
        }
    }
}

const SqlFunction CV_METRICS = {
    .name = "cv_metrics",
    .columns = "learner TEXT, name TEXT, metric TEXT, statistic TEXT, larger_is_better INTEGER, "
               "picks_best INTEGER, like_mean INTEGER HIDDEN",
    .add_rows = add_rows,
};
