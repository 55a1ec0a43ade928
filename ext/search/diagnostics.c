#include "search/diagnostics.h"

#include "data/sample.h"
#include "parse/column_name.h"
#include "search/held_out.h"
#include "search/importance.h"

constexpr int MAX_OUTLIERS = 5;
constexpr int MIN_ROWS_PER_OUTLIER = 50;
constexpr int MIN_LEVELS = 20;
constexpr int GROUP_FOLDS = 3;
constexpr int MAX_NAMED_FEATURES = 3;

/* A run of the best point alone. A failure that the data causes, such as a training set without a
 * class, only means that there is no note. */
typedef struct {
    Problem problem;
    Splitter splitter;
    Error error;
    Arena arena;
} Rerun;

static void begin_rerun(Rerun *rerun, const Search *search) {
    *rerun = (Rerun){.problem = *search->problem, .splitter = search->splitter};
    rerun->problem.points += search->best;
    rerun->problem.point_count = 1;
    rerun->problem.needs_df = false;
    rerun->arena.error = &rerun->error;
}

static bool end_rerun(Rerun *rerun, Error *error) {
    arena_free(&rerun->arena);
    if (rerun->error.kind != ERROR_NONE && rerun->error.kind != ERROR_INPUT) {
        error_record(error, rerun->error.kind, "%s", rerun->error.message);
    }
    return error->kind == ERROR_NONE && job_continues(rerun->problem.job);
}

/* Appends item `index` of `count` to a list such as `a, b and c`. NULL on failure. */
static const char *append_item(const char *list, const char *item, size_t index, size_t count,
                               Arena *arena) {
    const char *separator = index == 0 ? "" : index + 1 < count ? ", " : " and ";
    return list && item ? arena_format(arena, "%s%s%s", list, separator, item) : nullptr;
}

typedef struct {
    double loss;
    Row row;
} RowLoss;

/* Keeps the MAX_OUTLIERS largest weighted squared errors in order, and returns the sum of all. */
static double find_largest_errors(const Search *search, const HeldOut *held_out, RowLoss *largest) {
    const Table *table = search->problem->data->table;
    double total = 0;
    for (size_t i = 0; i < search->rows.count && job_continues_at(table->job, i); i++) {
        Row row = search->rows.rows[i];
        if (held_out->fold[row] == 0) {
            continue;
        }
        double predicted;
        search->problem->learner->family->link->invert(&held_out->outputs[row], 1, &predicted);
        double error = table_get_number(table, table->target, row) - predicted;
        RowLoss next = {table_get_weight(table, row) * error * error, row};
        total += next.loss;
        for (size_t rank = 0; rank < MAX_OUTLIERS; rank++) {
            if (next.loss > largest[rank].loss) {
                RowLoss displaced = largest[rank];
                largest[rank] = next;
                next = displaced;
            }
        }
    }
    return total;
}

bool note_outliers(const Search *search, Notes *notes) {
    const Table *table = search->problem->data->table;
    size_t tested = (size_t)search->tested_rows / search->repeats;
    size_t limit = size_max(1, size_min(MAX_OUTLIERS, tested / MIN_ROWS_PER_OUTLIER));
    /* If k rows make half of the loss, its concentration is at least 1 / 4k. */
    if (search->problem->data->classes.count > 0 || 2 * tested < MIN_ROWS_PER_OUTLIER ||
        !(4 * (double)limit * search->diagnostics[search->best].loss_concentration >= 1)) {
        return true;
    }
    Rerun rerun;
    begin_rerun(&rerun, search);
    HeldOut held_out;
    RowLoss largest[MAX_OUTLIERS] = {};
    double total = NAN, sum = 0;
    if (held_out_init(&held_out, table, 1, &rerun.arena) &&
        held_out_next(&held_out, &rerun.splitter, &rerun.problem, &rerun.error)) {
        total = find_largest_errors(search, &held_out, largest);
    }
    /* After half of the loss is reached, only rows of comparable loss are added. */
    size_t count = 0;
    while (count < limit && (sum <= total / 2 || largest[count].loss > total / 10)) {
        sum += largest[count++].loss;
    }
    if (sum > total / 2) {
        const char *names = "";
        for (size_t i = 0; i < count; i++) {
            names = append_item(names, FORMAT_ROW(table, largest[i].row), i, count, notes->arena);
        }
        NOTE(notes, "%.0f%% of the squared error comes from %s; check %s for mistakes.",
             floor(100 * sum / total), names ? names : "", count == 1 ? "it" : "them");
    }
    return end_rerun(&rerun, notes->arena->error);
}

typedef struct {
    RowList sample;
    const double *target_ranks;
    KeyIndex index;
    double *sums; /* by id in the index */
} LevelAnalysis;

/* Returns the fraction of the variance of the target's ranks that lies between the column's values,
 * adjusted for their number; or 0 unless there are MIN_LEVELS of them, and most rows share one. */
static double measure_level_effect(LevelAnalysis *analysis, const Table *table,
                                   const Column *column) {
    KeyIndex *index = &analysis->index;
    double count = (double)analysis->sample.count, total = 0, between = 0;
    key_index_clear(index);
    for (size_t i = 0; i < analysis->sample.count; i++) {
        uint32_t id = key_index_add(index, get_cell_key(table, column, analysis->sample.rows[i]));
        double deviation = analysis->target_ranks[i] - count / 2;
        analysis->sums[id] = deviation + (index->sizes[id] > 1 ? analysis->sums[id] : 0);
        total += deviation * deviation;
    }
    for (size_t id = 0; id < index->count; id++) {
        between += analysis->sums[id] * analysis->sums[id] / index->sizes[id];
    }
    RunningVariance values = {};
    double covariance = 0; /* a trend in a number is no effect of its levels */
    for (size_t id = 0; column->role == ROLE_NUMBER && id < index->count; id++) {
        double value = (Cell){.bits = index->keys[id]}.number;
        variance_add(&values, value, isnan(value) ? 0 : index->sizes[id]);
        covariance += isnan(value) ? 0 : value * analysis->sums[id];
    }
    between -= values.squares > 0 ? covariance * covariance / values.squares : 0;
    double repeats = count - (double)index->count;
    double sampled_fraction = count / (double)table->store.count;
    return index->count >= MIN_LEVELS && repeats >= fmax(MIN_LEVELS, sampled_fraction * count / 4)
               ? 1 - (total - between) / repeats / (total / (count - 1))
               : 0;
}

/* Whether a numeric feature has whole numbers in a range that its rows could fill several times,
 * as the numbers of stores do. */
static bool could_be_codes(const Table *table, const Column *column, RowList sample) {
    constexpr int EXAMINED_ROWS = 200;
    double min = INFINITY, max = -INFINITY;
    for (size_t i = 0; i < sample.count; i += 1 + sample.count / EXAMINED_ROWS) {
        double value = table_get_number(table, column, sample.rows[i]);
        if (value != floor(value)) {
            return false;
        }
        min = fmin(min, value);
        max = fmax(max, value);
    }
    return max - min + 1 >= MIN_LEVELS && 2 * (max - min) <= (double)table->store.count &&
           !has_time_name(column->name);
}

/* Finds the category, identifier or column of codes with the largest effect above `min_effect`, or
 * NULL. */
static bool find_level_column(const Search *search, RowList sample, double min_effect, Arena *arena,
                              Column **result) {
    const Table *table = search->problem->data->table;
    LevelAnalysis analysis = {.sample = sample};
    *result = nullptr;
    for (size_t i = 0; i < table->column_count && job_continues(table->job); i++) {
        Column *column = &table->columns[i];
        if (!could_identify_cases(column) || is_same_column(column, search->splitter.spec.column) ||
            column->role == ROLE_DATE ||
            (column->role == ROLE_NUMBER && !could_be_codes(table, column, sample)) ||
            (column->role == ROLE_CATEGORY && column_count_levels(column) < MIN_LEVELS)) {
            continue;
        }
        if (!analysis.target_ranks) {
            analysis.target_ranks = compute_target_ranks(table, sample, arena);
            analysis.sums = NEW(arena, double, sample.count);
            if (!analysis.target_ranks || !key_index_init(&analysis.index, sample.count, arena)) {
                return false;
            }
        }
        double effect = measure_level_effect(&analysis, table, column);
        if (effect > min_effect) {
            min_effect = effect;
            *result = column;
        }
    }
    return true;
}

static double get_relative_loss(const Search *search) {
    return search_get_statistic(search, search->best, STATISTIC_POOLED) /
           search_get_statistic(search, search->best, STATISTIC_BASELINE);
}

bool note_known_levels(const Search *search, RowList sample, Notes *notes) {
    constexpr double MIN_GAIN = 0.1;
    double known_loss = get_relative_loss(search), gain = 1 - known_loss, new_loss = NAN;
    if (!(gain >= MIN_GAIN)) {
        return true;
    }
    Rerun rerun;
    begin_rerun(&rerun, search);
    Column *column = nullptr;
    SplitSpec spec = {.kind = SPLIT_K_FOLDS, .k = GROUP_FOLDS, .repeats = 1};
    Search by_group;
    if (find_level_column(search, sample, gain / 2, &rerun.arena, &column) && column) {
        split_set_constraint(&spec, CONSTRAINT_GROUP, column);
        if (splitter_init(&rerun.splitter, &spec, search->splitter.table, search->rows,
                          search->problem->seed, &rerun.arena) &&
            evaluate_grid(&by_group, &rerun.problem, &rerun.splitter, 0, (Extras){},
                          &rerun.arena)) {
            new_loss = get_relative_loss(&by_group);
        }
    }
    if (column &&
        (1 - new_loss < gain / 2 || new_loss > fmax(2 * known_loss, known_loss + MIN_GAIN))) {
        NOTE(notes,
             "The score is for known levels of \"%s\": the loss is %.0f%% of the baseline's for "
             "those, and about %.0f%% for new ones; if you will predict for new ones, pass "
             "'{\"group\":\"%s\"}' as folds.",
             FORMAT_EXCERPT(column->name), 100 * known_loss, 100 * new_loss,
             FORMAT_EXCERPT(column->name));
    }
    return end_rerun(&rerun, notes->arena->error);
}

bool name_important_features(const Search *search, Arena *arena, const char **names) {
    const Dataset *data = search->problem->data;
    Rerun rerun;
    begin_rerun(&rerun, search);
    rerun.splitter.spec.repeats = 1;
    const Importance *ranked = find_importance(&rerun.problem, &rerun.splitter, &rerun.arena);
    size_t count = 0;
    while (ranked && count < size_min(MAX_NAMED_FEATURES, data->transformer.feature_count) &&
           ranked[count].loss_increase > ranked[0].loss_increase / 100) {
        count++;
    }
    *names = count > 0 ? "" : nullptr;
    for (size_t i = 0; i < count; i++) {
        const char *name = data->transformer.features[ranked[i].feature].column->name;
        *names = append_item(*names, arena_format(arena, "\"%s\"", FORMAT_EXCERPT(name)), i, count,
                             arena);
    }
    return end_rerun(&rerun, arena->error);
}
