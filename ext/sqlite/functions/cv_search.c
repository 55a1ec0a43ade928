/* cv_ridge and the other searches: one row per grid point. */
#include "search/choose.h"
#include "search/run_search.h"
#include "search/selection.h"
#include "sqlite/functions/functions.h"
#include "sqlite/kfold.h"
#include "sqlite/sql_source.h"

/* The columns are the parameters, the family's metric columns, a classifier's `positive`, and
 * then these. The metric columns that only a variant of the learner has come last. */
typedef enum {
    ROWS,
    BEST,
    BEST_1SE,
    SEARCH_NOTES,
    MODEL,
    SCORES,
    PARAMS,
    TRAINING_LOSS,
    DF,
    NONZERO,
    AIC,
    BIC,
    AT_EDGE,
    CORRECTED_LOSS,
    CORRECTED_RMSE,
    EXTRA_COUNT
} Extra;

typedef struct {
    const Learner *declared; /* defines the columns; the search may use a variant */
    SearchSpec *spec;
    Search search;
    const bool *at_edge;
    json_t *arguments;
    const char *notes;
    CorrectedScores corrected;
} GridResult;

static void declare_metric_column(sqlite3_str *columns, const MetricColumn *column) {
    sqlite3_str_appendf(columns, ", %s REAL%s", column->name,
                        column->statistic >= STATISTIC_SE ? " HIDDEN" : "");
}

static void declare_columns(sqlite3_str *columns, const Learner *learner) {
    const Family *family = learner->family;
    for (size_t i = 0; i < learner->parameter_count; i++) {
        const Parameter *parameter = &learner->parameters[i];
        sqlite3_str_appendf(columns, "%s%s %s", i ? ", " : "", parameter->name,
                            parameter->scale == SCALE_INTEGER ? "INTEGER" : "REAL");
    }
    for (size_t i = 0; i < family->metric_column_count; i++) {
        declare_metric_column(columns, &family->metric_columns[i]);
    }
    sqlite3_str_appendall(columns, family->reports_positive ? ", positive " CLASS_TYPE : "");
    sqlite3_str_appendf(columns,
                        ", n INTEGER, best INTEGER, best_1se INTEGER, search_notes TEXT, "
                        "model TEXT HIDDEN, "
                        "scores TEXT HIDDEN, params TEXT HIDDEN, train_%s REAL HIDDEN, "
                        "df REAL HIDDEN, nonzero INTEGER HIDDEN, aic REAL HIDDEN, bic REAL HIDDEN, "
                        "at_edge INTEGER HIDDEN, corrected_loss REAL HIDDEN, "
                        "corrected_rmse REAL HIDDEN",
                        family->metric_names[LOSS_METRIC]);
    for (size_t i = family->metric_column_count; learner_get_metric_column(learner, i, &family);
         i++) {
        declare_metric_column(columns, learner_get_metric_column(learner, i, &family));
    }
}

/* A learner that fits all points at once is refitted now, so that the rows can be released. A
 * staged learner is refitted lazily, for the points whose columns are read: often only the best. */
static bool release_rows(GridResult *result, bool refits, bool scores_refit) {
    Search *search = &result->search;
    if (refits && problem_get_group(search->problem, 0).count < search->problem->point_count) {
        return true;
    }
    bool ok =
        (!refits || search_refit(search, 0)) && (!scores_refit || search_score_refit(search, 0));
    store_release(&result->spec->data.table->store);
    return ok;
}

static bool correct_scores(GridResult *result, Arena *arena) {
    size_t column = result->spec->selection_column;
    Selections selections = {};
    if (!result->search.is_hat &&
        !select_on_halves(&result->search, column, column, LOSS_METRIC, arena, &selections)) {
        return false;
    }
    result->corrected = pool_selections(&selections);
    return true;
}

static void *open_search(Call *call) {
    Arena *arena = &call->arena;
    GridResult *result = NEW(arena, GridResult, 1);
    SearchSpec *spec = result ? read_grid_search(call, OPTIONS_OF_SEARCH, call->learner) : nullptr;
    DataSource *source = spec ? open_data_source(call, &spec->request) : nullptr;
    const char *training_columns =
        call_format(call, "train_%s aic bic", call->learner->family->metric_names[LOSS_METRIC]);
    if (!source || !training_columns || !load_for_search(source, spec)) {
        return nullptr;
    }
    *result = (GridResult){.declared = call->learner, .spec = spec};
    bool corrects = call_uses(call, "corrected_loss corrected_rmse");
    bool scores_refit = call_uses(call, training_columns);
    Extras extras = {.error_sample = call_uses(call, "model"),
                     .fold_scores = call_uses(call, "scores") || corrects,
                     .refits = call_uses(call, "model df nonzero") || scores_refit};
    SearchNotes notes = {.notes.arena = arena};
    spec->problem.needs_df = call_uses(call, "df aic bic");
    source->search_count = 1;
    if (!run_search(source, spec, extras, arena, &result->search,
                    call_uses(call, "search_notes") ? &notes : nullptr) ||
        (corrects && !correct_scores(result, arena)) ||
        !release_rows(result, extras.refits, scores_refit)) {
        return nullptr;
    }
    notes_add(&notes.notes, notes.weak_fit);
    result->notes = notes_join(&notes.notes);
    result->at_edge = grid_find_edges(&spec->grid, &spec->problem, arena);
    result->arguments = source->methods->write_arguments(source, &spec->request);
    call->rows.count = spec->grid.count;
    if (kfold_observer.searched) {
        kfold_observer.searched(call->name, call->arguments);
    }
    return result;
}

/* Whether `row` is the first of the grid's rows that equal `point`. */
static bool is_first_of_point(const Grid *grid, size_t row, size_t point) {
    bool is_first = grid->distinct_of[row] == point;
    for (size_t earlier = 0; is_first && earlier < row; earlier++) {
        is_first = grid->distinct_of[earlier] != point;
    }
    return is_first;
}

static Datum read_refit_column(GridResult *result, size_t point, Extra extra) {
    Search *search = &result->search;
    const Problem *problem = search->problem;
    if (!(point == search->best ? require_best_model(search, problem->job->error)
                                : search_has_model(search, point))) {
        return (Datum){};
    }
    const Fit *refit = search->refit_of[point];
    size_t index = point - refit->points.first;
    switch (extra) {
    case MODEL:
        return datum_json(search_write_model(search, point, result->arguments), problem->job);
    case DF:
        return datum_real(refit->df[index]);
    case NONZERO:
        return datum_count((size_t)refit->nonzero[index]);
    default:
        break;
    }
    if (!search_score_refit(search, point)) {
        return (Datum){};
    }
    double penalty = extra == AIC ? 2 : log((double)search->rows.count);
    size_t metric = family_find_metric(problem->learner->family,
                                       result->declared->family->metric_names[LOSS_METRIC]);
    return datum_real(extra == TRAINING_LOSS
                          ? search->training_metrics[point * MAX_METRICS + metric]
                          : search_compute_criterion(search, point, penalty));
}

/* NULL if the variant that was searched lacks the metric column. */
static Datum read_metric_column(const GridResult *result, size_t point, size_t index) {
    const Family *owner, *family = result->search.problem->learner->family;
    size_t metric_column = family_find_metric_column(
        family, learner_get_metric_column(result->declared, index, &owner)->name);
    return metric_column < family->metric_column_count
               ? datum_real(search_get_score(&result->search, point, metric_column))
               : (Datum){};
}

static Datum read_column(void *state, size_t row, size_t column) {
    GridResult *result = state;
    const Search *search = &result->search;
    const Grid *grid = &result->spec->grid;
    const Learner *learner = result->declared;
    size_t point = grid->distinct_of[row], parameters = learner->parameter_count;
    if (column < parameters) {
        double value = grid->points[row].value[column];
        return learner->parameters[column].scale == SCALE_INTEGER ? datum_count((size_t)value)
                                                                  : datum_real(value);
    }
    size_t metric_count = learner->family->metric_column_count, index = column - parameters;
    size_t first_extra = metric_count + learner->family->reports_positive;
    if (index < metric_count) {
        return read_metric_column(result, point, index);
    }
    if (index < first_extra) {
        const Classes *classes = &result->spec->data.classes;
        return datum_label(classes->positive == NO_CLASS ? nullptr
                                                         : &classes->labels[classes->positive]);
    }
    if (index >= first_extra + EXTRA_COUNT) {
        return read_metric_column(result, point, metric_count + index - first_extra - EXTRA_COUNT);
    }
    Extra extra = (Extra)(index - first_extra);
    bool is_best = is_first_of_point(grid, row, search->best);
    switch (extra) {
    case ROWS:
        return datum_count(search->rows.count);
    case BEST:
        return datum_integer(is_best);
    case BEST_1SE:
        return datum_integer(is_first_of_point(grid, row, search->best_1se));
    case SEARCH_NOTES:
        return datum_text(is_best ? result->notes : nullptr);
    case SCORES:
        return search->fold_metrics
                   ? datum_json(search_scores_to_json(search, point), search->problem->job)
                   : (Datum){};
    case PARAMS:
        return datum_json(point_to_json(grid->learner, &grid->points[row]), nullptr);
    case AT_EDGE:
        return datum_integer(result->at_edge[point]);
    case CORRECTED_LOSS:
        return datum_real(is_best ? result->corrected.loss : NAN);
    case CORRECTED_RMSE:
        return datum_real(is_best ? result->corrected.rmse : NAN);
    default:
        return read_refit_column(result, point, extra);
    }
}

const SqlFunction CV_SEARCH = {
    .name = "cv_",
    .arguments = {"source", "target", "folds", "grid", "options"},
    .required = 2,
    .reads_source = true,
    .columns = "",
    .declare = declare_columns,
    .open = open_search,
    .column = read_column,
};
