#include "search/choose.h"

#include "util/number.h"

constexpr int LOSS_COLUMN = 0;
constexpr size_t NO_POINT = SIZE_MAX;

static bool is_simpler(const Search *search, size_t a, size_t b) {
    const ParameterSet *points = search->problem->points;
    return search->problem->learner->larger_is_simpler ? points[a].value[0] > points[b].value[0]
                                                       : points[a].value[0] < points[b].value[0];
}

bool has_overflow(const Search *search, size_t point) {
    const Family *family = search->problem->learner->family;
    for (size_t i = 0; i < family->metric_column_count; i++) {
        if (family->metric_columns[i].statistic == STATISTIC_POOLED &&
            isinf(search_get_score(search, point, i))) {
            return true;
        }
    }
    return false;
}

static size_t find_best_point(const Search *search, size_t metric_column) {
    double sign = search->problem->learner->family->metric_columns[metric_column].preference,
           max = 0;
    size_t best = NO_POINT;
    for (size_t point = 0; point < search->problem->point_count; point++) {
        double ranking_score = sign * search_get_score(search, point, metric_column);
        if (isfinite(ranking_score) && !has_overflow(search, point) &&
            (best == NO_POINT || ranking_score > max ||
             (ranking_score == max && is_simpler(search, point, best)))) {
            best = point;
            max = ranking_score;
        }
    }
    return best;
}

static size_t find_simplest_within_one_se(const Search *search, size_t min) {
    double bound = search_get_score(search, min, LOSS_COLUMN) +
                   search_get_statistic(search, min, STATISTIC_SE);
    /* Simpler points sort first. */
    for (size_t point = problem_get_path(search->problem, min).first; point < min; point++) {
        if (search_get_score(search, point, LOSS_COLUMN) <= bound && !has_overflow(search, point)) {
            return point;
        }
    }
    return min;
}

typedef struct {
    const Column *column;
    Row row;
    double z_score;
} Outlier;

/* The value of a numeric feature that is the most SDs from its mean. */
static Outlier find_outlier(const Dataset *data, RowList rows) {
    const Table *table = data->table;
    Outlier outlier = {};
    for (size_t term = 0; term < data->terms.numbers; term++) {
        RunningVariance values = {};
        for (size_t i = 0; i < rows.count && job_continues_at(table->job, i); i++) {
            double value = table_get_number(table, data->dense[term], rows.rows[i]);
            if (!isnan(value)) {
                variance_add(&values, value, 1);
            }
        }
        for (size_t i = 0; i < rows.count && job_continues_at(table->job, i); i++) {
            double value = table_get_number(table, data->dense[term], rows.rows[i]);
            double z_score = fabs(value - values.mean) / sample_sd(values);
            if (z_score > outlier.z_score) {
                outlier = (Outlier){data->dense[term], rows.rows[i], z_score};
            }
        }
    }
    return outlier;
}

static bool reject_unscored_grid(const Search *search, Error *error) {
    const Learner *learner = search->problem->learner;
    const Dataset *data = search->problem->data;
    bool overflows = false;
    for (size_t point = 0; point < search->problem->point_count; point++) {
        overflows |= has_overflow(search, point);
    }
    Outlier outlier =
        overflows && dataset_has_rows(data) ? find_outlier(data, search->rows) : (Outlier){};
    if (outlier.column) {
        return FAIL(
            error,
            "held-out predictions overflow, and the largest outlier is %s in \"%s\", in %s; "
            "correct it, leave that row out with the option where, or use cv_boost",
            DIGITS(table_get_number(data->table, outlier.column, outlier.row)),
            FORMAT_EXCERPT(outlier.column->name), FORMAT_ROW(data->table, outlier.row));
    }
    return FAIL(error, "no point of the grid could be fitted%s; try a %s %s",
                learner->family->cause_of_no_fit, learner->larger_is_simpler ? "larger" : "smaller",
                learner->parameters[0].name);
}

bool choose_points(Search *search, size_t selection_column, Error *error) {
    const MetricColumn *metric_columns = search->problem->learner->family->metric_columns;
    size_t min = find_best_point(search, LOSS_COLUMN);
    if (min == NO_POINT) {
        return reject_unscored_grid(search, error);
    }
    search->best_1se = find_simplest_within_one_se(search, min);
    search->best = find_best_point(search, selection_column);
    return search->best != NO_POINT ||
           FAIL(error,
                "the metric \"%s\" is undefined on these folds, which are too small; use fewer "
                "folds or the metric \"%s\"",
                metric_columns[selection_column].name, metric_columns[LOSS_COLUMN].name);
}

bool require_best_model(Search *search, Error *error) {
    const Problem *problem = search->problem;
    const Learner *learner = problem->learner;
    return search_has_model(search, search->best) ||
           FAIL(error,
                "the best point, with %s %s, did not converge on all the rows; pass a grid with a "
                "%s %s%s",
                learner->parameters[0].name, DIGITS(problem->points[search->best].value[0]),
                learner->larger_is_simpler ? "larger" : "smaller", learner->parameters[0].name,
                problem->data->table->weight ? ", or less uneven weights" : "");
}
