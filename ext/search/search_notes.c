#include "search/search_notes.h"

#include "data/identifier.h"
#include "data/sample.h"
#include "search/block_scores.h"
#include "search/diagnostics.h"
#include "search/leaks.h"
#include "search/warnings.h"

constexpr int MAX_COLUMNS_NAMED = 10;

static void note_rows_left_out(size_t count, const char *cause, Notes *notes) {
    if (count > 0) {
        NOTE(notes, "%zu %s left out %s.", count, count == 1 ? "row was" : "rows were", cause);
    }
}

static void note_rows(const Dataset *data, Notes *notes) {
    const Table *table = data->table;
    size_t stored_without_target = table->target->missing.count;
    note_rows_left_out(table->rows_without_target - table->undefined_targets +
                           stored_without_target,
                       "for lack of a target", notes);
    note_rows_left_out(table->undefined_targets,
                       "because the target's expression is undefined there, as ln(0) and 1/0 are",
                       notes);
    note_rows_left_out(table->rows_without_weight, "for having weight 0", notes);
    note_rows_left_out(table->store.count - stored_without_target - data->rows.count +
                           table->rows_without_feature,
                       "for lack of a feature", notes);
}

static void note_skipped(const Table *table, Notes *notes) {
    size_t skipped = 0;
    for (const Column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (column->role == ROLE_SKIPPED && skipped++ < MAX_COLUMNS_NAMED) {
            NOTE(notes, "The column \"%s\" was skipped, as %s.", FORMAT_EXCERPT(column->name),
                 column->note);
        }
    }
    if (skipped > MAX_COLUMNS_NAMED) {
        NOTE(notes, "In all %zu columns were skipped; cv_columns() lists them.", skipped);
    }
}

static void note_strays(const Table *table, Notes *notes) {
    size_t count = 0;
    for (const Column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        const OccurrenceCount *strays = &column->type.strays;
        if (strays->count > 0 && (is_feature(column) || column == table->target) &&
            count++ < MAX_COLUMNS_NAMED) {
            NOTE(notes, "In \"%s\", %zu stray cell%s read as missing, such as %s in %s.",
                 FORMAT_EXCERPT(column->name), strays->count,
                 strays->count == 1 ? " was" : "s were", format_example(column, strays).text,
                 FORMAT_ROW(table, strays->index));
        }
    }
    if (count > MAX_COLUMNS_NAMED) {
        NOTE(notes, "In all %zu columns have stray cells; cv_columns() lists them.", count);
    }
}

/* Only what changes most of a column's values, and could be wrong. */
static void note_readings(const Problem *problem, Notes *notes) {
    const Dataset *data = problem->data;
    const Table *table = data->table;
    size_t count = 0;
    for (const Column *column = table->columns;
         column < table->columns + table->column_count && count < MAX_COLUMNS_NAMED; column++) {
        const ColumnType *type = &column->type;
        if (column->role != ROLE_NUMBER && column != table->target) {
            continue;
        }
        if (type->follows_others && type->value_format.conventions.decimal == DECIMAL_COMMA &&
            has_point_thousands_separator(&type->value_format)) {
            count++;
            NOTE(notes,
                 "The points in \"%s\" were read as marking thousands, since other columns have "
                 "decimal commas; if that is wrong, pass {\"decimal\":\"point\"}.",
                 FORMAT_EXCERPT(column->name));
        }
        if (column != table->target && !problem->learner->takes_missing &&
            2 * column->missing.count > table->store.count &&
            data->rows.count > table->store.count - column->missing.count) {
            count++;
            NOTE(notes,
                 "Most values of \"%s\" are missing, and were filled with the mean; if they stand "
                 "for 0, set them to 0.",
                 FORMAT_EXCERPT(column->name));
        }
    }
}

/* Whether the loss is still clearly falling at the end `value` of a parameter's range: every point
 * that is a factor of 2 away, or at the `opposite` end, is over 1% worse than the best. A staged
 * learner has few depths and a loss that levels off, so its points must also be worse by a standard
 * error. */
static bool is_falling_at_edge(const Search *search, size_t parameter, double value,
                               double opposite, const BestPoint *best) {
    const Problem *problem = search->problem;
    double limit =
        best->loss + fmax(best->loss / 100, problem->learner->is_staged ? best->standard_error : 0);
    for (size_t point = 0; point < problem->point_count; point++) {
        double other = problem->points[point].value[parameter];
        if ((other == opposite || fmax(other, value) >= 2 * fmin(other, value)) &&
            search_get_statistic(search, point, STATISTIC_POOLED) <= limit) {
            return false;
        }
    }
    return true;
}

/* Only where the grid could be widened. After the first parameter, two values are alternatives and
 * show no trend: either would be at an edge. */
static void find_edge(Search *search, BestPoint *best) {
    const Problem *problem = search->problem;
    const Learner *learner = problem->learner;
    for (size_t i = 0; i < learner->parameter_count && !best->edge; i++) {
        const Parameter *parameter = &learner->parameters[i];
        double value = problem->points[search->best].value[i], min = value, max = value;
        for (size_t other = 0; other < problem->point_count; other++) {
            min = fmin(min, problem->points[other].value[i]);
            max = fmax(max, problem->points[other].value[i]);
        }
        bool is_range = i == 0 && min < max;
        for (size_t other = 0; other < problem->point_count; other++) {
            is_range |=
                min < problem->points[other].value[i] && problem->points[other].value[i] < max;
        }
        if (!problem_ignores(problem, i) && is_range && (value == min || value == max) &&
            value > parameter->min && value < parameter->max &&
            is_falling_at_edge(search, i, value, value == min ? max : min, best)) {
            best->edge = parameter->name;
            best->edge_is_min = value == min;
            best->edge_value = value;
        }
    }
}

static const char *find_counter(const Dataset *data) {
    for (size_t i = 0; i < data->transformer.feature_count; i++) {
        const Column *column = data->transformer.features[i].column;
        if (column->role == ROLE_NUMBER && !column->is_time &&
            increments_by_one(data->table, column)) {
            return column->name;
        }
    }
    return nullptr;
}

/* Whether the point beats the baseline in 4 folds of 5, or its mean gain over the folds is above
 * two standard errors. Of a few large folds one is enough: its gain cannot be chance, and an
 * outlier could hide the gain in each of the others. */
static bool wins_by_fold(const Search *search, size_t point) {
    const PointDiagnostics *diagnostics = &search->diagnostics[point];
    double standard_error = sample_sd(diagnostics->gains) / sqrt((double)search->folds);
    return search->folds > 1 &&
           (5 * diagnostics->folds_won >= 4 * search->repeats * search->folds ||
            (diagnostics->folds_won > 0 && count_score_blocks(&search->splitter) > 0) ||
            diagnostics->gains.mean > fmax(MIN_FOLD_GAIN, 2 * standard_error));
}

/* Under a split by groups, keeps one row for each group and target. Any columns that identify a
 * group would otherwise seem to determine its target. The result's `rows` is NULL on failure. */
static RowList remove_copies(const Splitter *splitter, RowList sample, Arena *arena) {
    constexpr int MIN_GROUPS = 20;
    Column *group = splitter->spec.column;
    if (splitter->spec.constraint != CONSTRAINT_GROUP || splitter->ranks.count < MIN_GROUPS) {
        return sample;
    }
    Ranks copies;
    return rank_copies(splitter->table,
                       group ? (ColumnList){&group, 1} : splitter->spec.copy_columns, sample, arena,
                       &copies)
               ? list_first_copies(sample, &copies, splitter->table->job, arena)
               : (RowList){};
}

/* Names a leak from the rows; or failing that, for a nearly perfect fit, from the model. Several
 * features often separate the classes of a small table, so there such a fit is no evidence. */
static bool find_suspects(Search *search, RowList sample, Arena *scratch, BestPoint *best) {
    constexpr int MAX_SEPARABLE_ROWS = 1000;
    Leak leak = {};
    if (sample.rows) {
        const SplitSpec *split = &search->splitter.spec;
        RowList distinct = remove_copies(&search->splitter, sample, scratch);
        if (!distinct.rows ||
            !find_leak(search->problem->data, distinct,
                       split->constraint == CONSTRAINT_TIME ? split->column : nullptr, scratch,
                       &leak)) {
            return false;
        }
    }
    if (leak.count > 0) {
        best->suspects = arena_format(scratch, leak.count == 1 ? "\"%s\"" : "\"%s\" and \"%s\"",
                                      FORMAT_EXCERPT(leak.columns[0]->name),
                                      FORMAT_EXCERPT(leak.columns[leak.count - 1]->name));
    } else if (leak.is_conclusive && best->has_classes &&
               search->rows.count <= MAX_SEPARABLE_ROWS) {
        best->is_leak_ruled_out = true;
    } else if (may_leak(best) && sample.rows && !search->is_hat) {
        return name_important_features(search, scratch, &best->suspects);
    } else if (may_leak(best) && search_has_model(search, search->best)) {
        const Fit *refit = search->refit_of[search->best];
        best->model =
            json_adopt(scratch, refit->describe(refit, search->best - refit->points.first));
    }
    return scratch->error->kind == ERROR_NONE;
}

static bool note_best_point(Search *search, Arena *scratch, SearchNotes *result) {
    const Problem *problem = search->problem;
    bool has_rows = dataset_has_rows(problem->data);
    size_t point = search->best;
    Notes *notes = &result->notes;
    BestPoint best = {.loss = search_get_statistic(search, point, STATISTIC_POOLED),
                      .standard_error = fmax(0, search_get_statistic(search, point, STATISTIC_SE)),
                      .baseline_loss = search_get_statistic(search, point, STATISTIC_BASELINE),
                      .family = problem->learner->family,
                      .has_classes = problem->data->classes.count > 0,
                      .wins_by_fold = wins_by_fold(search, point),
                      .is_tuned_on_test_set = search->repeats * search->folds == 1 &&
                                              !search->is_hat && problem->point_count > 1,
                      .counter = find_counter(problem->data)};
    result->weak_fit = describe_weak_fit(&best, notes->arena);
    if (!result->weak_fit) {
        find_edge(search, &best);
    }
    RowList sample = has_rows ? sample_rows(search->rows, problem->job, scratch) : (RowList){};
    if ((has_rows && !sample.rows) || !find_suspects(search, sample, scratch, &best)) {
        return false;
    }
    add_warnings(&best, notes);
    return !has_rows || best.suspects || may_leak(&best) ||
           (note_outliers(search, notes) && note_known_levels(search, sample, notes));
}

bool write_search_notes(Search *search, Arena *arena, SearchNotes *result) {
    const Problem *problem = search->problem;
    *result = (SearchNotes){.notes = {.arena = arena}};
    note_rows(problem->data, &result->notes);
    note_skipped(problem->data->table, &result->notes);
    note_strays(problem->data->table, &result->notes);
    note_readings(problem, &result->notes);
    notes_add(&result->notes, search->splitter.spec.notes);
    Arena scratch = {.error = arena->error};
    bool ok = note_best_point(search, &scratch, result);
    arena_free(&scratch);
    return ok && !arena->failed && job_continues(problem->job);
}
