/* The result depends on the rows and the columns' roles, and not on the learner, so that every
 * function draws the same folds. */
#include "split/protect.h"

#include "data/classes.h"
#include "data/roles.h"
#include "data/sample.h"
#include "split/case_column.h"
#include "split/splitter.h"
#include "split/time_column.h"
#include "util/notes.h"
#include "util/numeric.h"

/* Ungrouped draws leave out a class with this many rows with negligible probability. */
constexpr int MIN_SAFE_CLASS_ROWS = 200;

#define INDEPENDENT_ADVICE "if the rows are independent, pass '{\"independent\":true}' as folds"

typedef struct {
    SplitSpec *spec;
    const Table *table;
    RowList rows;
    int32_t seed;
    bool has_classes;
    Error *error;

    /* Only for protect_split: */
    RowList sample;
    size_t target_count, min_frequency; /* of the sample's distinct targets */
    double mode_fraction, tie_probability;
    ColumnList features;
    /* Rows that are equal in the target and `unit_columns` form a unit, which no fold may divide.
     * There are no such columns if the rows are independent. */
    ColumnList unit_columns;
    Ranks units; /* by index in `rows` */
    CaseColumn cases;
    Notes notes;
    Arena *scratch;
} Protection;

/* Whether every training set has every class of two or more rows; under a time split, two rows of
 * each, so that it can be split again. For numbers, the classes are "equal to the first target" and
 * "not", so that no training set is constant. `classes` has capacity for MAX_CLASSES + 1. */
static bool assignment_trains_on_all(const Protection *protection, const FoldAssignment *assignment,
                                     KeyIndex *classes) {
    const Table *table = protection->table;
    size_t first[MAX_CLASSES + 1] = {}, last[MAX_CLASSES + 1] = {};
    uint64_t first_key = get_cell_key(table, table->target, assignment->order.rows[0]);
    size_t min_rows = assignment->is_in_time_order && protection->has_classes ? 2 : 1;
    key_index_clear(classes);
    for (size_t i = 0; i < assignment->order.count && classes->count <= MAX_CLASSES &&
                       job_continues_at(table->job, i);
         i++) {
        uint64_t key = get_cell_key(table, table->target, assignment->order.rows[i]);
        uint32_t id = key_index_add(classes, protection->has_classes ? key : key == first_key);
        first[id] = classes->sizes[id] <= min_rows ? i : first[id];
        last[id] = i;
    }
    bool is_valid = true;
    for (size_t id = 0; classes->count <= MAX_CLASSES && id < classes->count; id++) {
        for (size_t fold = 0; classes->sizes[id] > 1 && fold < assignment->fold_count; fold++) {
            is_valid &= assignment_trains_on_range(assignment, fold, first[id], last[id]);
        }
    }
    return is_valid;
}

/* Whether `spec` can be drawn, and assignment_trains_on_all holds for each repeat. An allocation
 * failure is recorded in the protection's error. */
static bool is_valid_split(const Protection *protection, const SplitSpec *spec) {
    Error split_error = {};
    Arena scratch = {.error = &split_error};
    Splitter *splitter = NEW(&scratch, Splitter, 1);
    KeyIndex classes;
    bool is_valid = splitter && key_index_init(&classes, MAX_CLASSES + 1, &scratch) &&
                    splitter_init(splitter, spec, protection->table, protection->rows,
                                  protection->seed, &scratch);
    for (size_t repeat = 0; is_valid && repeat < spec->repeats; repeat++) {
        Arena assignment_arena = {.error = &split_error};
        FoldAssignment assignment;
        is_valid = splitter_next(splitter, &assignment_arena, &assignment) &&
                   assignment_trains_on_all(protection, &assignment, &classes);
        arena_free(&assignment_arena);
    }
    arena_free(&scratch);
    return split_error.kind == ERROR_MEMORY ? FAIL_MEMORY(protection->error) : is_valid;
}

/* Lowers a time split's `k` until it is valid. Returns whether any is. */
static bool reduce_time_folds(const Protection *protection, SplitSpec *spec) {
    for (; !is_valid_split(protection, spec); spec->k--, spec->k_is_given = true) {
        if (spec->k <= 2) {
            return false;
        }
    }
    return true;
}

/* Stratifies the split by the target if its draw would leave a class out of a training set. Returns
 * whether it did. */
static bool stratify_rare_classes(const Protection *protection) {
    SplitSpec *spec = protection->spec;
    Column *target = protection->table->target;
    bool is_drawn = spec->kind == SPLIT_K_FOLDS || spec->kind == SPLIT_HOLDOUT;
    if (!protection->has_classes || spec->is_independent || !is_drawn ||
        spec->constraint > CONSTRAINT_GROUP || spec->strata || is_valid_split(protection, spec)) {
        return false;
    }
    if (spec->constraint == CONSTRAINT_GROUP) {
        spec->strata = target;
        spec->strata_name = target->name;
    } else {
        split_set_constraint(spec, CONSTRAINT_STRATIFY, target);
    }
    return true;
}

bool adapt_inner_split(SplitSpec *spec, const Table *table, RowList rows, int32_t seed,
                       Error *error) {
    Protection protection = {.spec = spec,
                             .table = table,
                             .rows = rows,
                             .seed = seed,
                             .has_classes = table->target_kind == TARGET_IS_CLASS,
                             .error = error};
    SplitSpec by_time = *spec;
    if (spec->is_protected && spec->constraint == CONSTRAINT_TIME) {
        split_set_constraint(spec, CONSTRAINT_NONE, nullptr);
        *spec = reduce_time_folds(&protection, &by_time) ? by_time : *spec;
    }
    (void)stratify_rare_classes(&protection);
    return error->kind == ERROR_NONE && job_continues(table->job);
}

static bool count_target_frequencies(Protection *protection) {
    const Table *table = protection->table;
    RowList sample = protection->sample;
    KeyIndex index;
    if (!sample.rows || !key_index_init(&index, sample.count, protection->scratch)) {
        return false;
    }
    for (size_t i = 0; i < sample.count; i++) {
        (void)key_index_add(&index, get_cell_key(table, table->target, sample.rows[i]));
    }
    protection->target_count = index.count;
    protection->min_frequency = sample.count;
    for (size_t id = 0; id < index.count; id++) {
        double fraction = index.sizes[id] / (double)sample.count;
        protection->min_frequency = size_min(protection->min_frequency, index.sizes[id]);
        protection->mode_fraction = fmax(protection->mode_fraction, fraction);
        protection->tie_probability += fraction * fraction;
    }
    protection->has_classes = table->target_kind == TARGET_IS_CLASS ||
                              table->target->is_categorical || !column_is_numeric(table->target) ||
                              index.count <= 2;
    return true;
}

/* The units come from the case column or the copies, whichever has more repeats. */
static bool find_units(Protection *protection) {
    const Table *table = protection->table;
    CaseColumn *cases = &protection->cases;
    size_t copy_count = 0;
    if (protection->target_count == protection->sample.count) {
        return true;
    }
    if (!find_case_column(table, protection->features.count, protection->rows, protection->sample,
                          protection->mode_fraction, protection->scratch, cases) ||
        !count_excess_copies(table, protection->features, protection->sample,
                             protection->tie_probability, protection->scratch, &copy_count)) {
        return false;
    }
    if (cases->column && cases->repeat_count >= copy_count + (cases->column->role == ROLE_NUMBER)) {
        protection->unit_columns = (ColumnList){NEW(table->arena, Column *, 1), 1};
        if (!protection->unit_columns.items) {
            return false;
        }
        protection->unit_columns.items[0] = cases->column;
    } else if (copy_count > 0) {
        cases->column = nullptr;
        protection->unit_columns = protection->features;
    }
    return protection->unit_columns.count == 0 ||
           rank_copies(table, protection->unit_columns, protection->rows, protection->scratch,
                       &protection->units);
}

/* Whether `{"group": column}` would draw the same units, and leave a useful set of features. */
static bool can_be_group(const Protection *protection, const Column *column) {
    return column && !protection->cases.is_measurement && column->missing.count == 0 &&
           !column->is_hashed && (!column->is_overflowed || column_is_numeric(column)) &&
           protection->features.count > is_feature(column);
}

static void group_units(Protection *protection) {
    SplitSpec *spec = protection->spec;
    Column *column = protection->cases.column;
    size_t unit_count = protection->units.count;
    if (spec->constraint == CONSTRAINT_STRATIFY) {
        spec->strata = spec->column;
        spec->strata_name = spec->column_name;
    }
    split_set_constraint(spec, CONSTRAINT_GROUP,
                         can_be_group(protection, column) ? column : nullptr);
    if (!spec->column) {
        spec->copy_columns = protection->unit_columns;
    } else if (!column->is_named && (is_feature(column) || column->role == ROLE_SKIPPED)) {
        column_set_role(column, ROLE_GROUP, nullptr, nullptr);
    }
    if (spec->kind == SPLIT_LOO || (spec->k_is_given && spec->k > unit_count)) {
        spec->k = unit_count;
        spec->k_is_given = true;
    }
    if (column) {
        NOTE(&protection->notes,
             "Rows with the same \"%s\" always have the same target, so they stay in one fold and "
             "the score is for new ones; " INDEPENDENT_ADVICE ".",
             FORMAT_EXCERPT(column->name));
    } else {
        NOTE(&protection->notes,
             "%zu rows are copies of others, so copies stay in one fold; " INDEPENDENT_ADVICE ".",
             protection->rows.count - unit_count);
    }
    if (spec->kind == SPLIT_LOO_HAT) {
        NOTE(&protection->notes,
             "'loo_hat' cannot hold out several rows together, so %zu folds were used.",
             size_min(spec->k, unit_count));
    }
    spec->kind = spec->kind == SPLIT_HOLDOUT ? SPLIT_HOLDOUT : SPLIT_K_FOLDS;
}

/* Searches one row of each unit, since copies are correlated along any column. Sets
 * *divides_units to whether some unit has several values of the column found. */
static bool find_time_of_units(Protection *protection, Column **time, bool *divides_units) {
    const Table *table = protection->table;
    RowList rows = protection->rows, sample = protection->sample;
    const uint32_t *unit_of = protection->units.of_row;
    const Row *first_rows = nullptr;
    if (unit_of) {
        RowList distinct =
            list_first_copies(rows, &protection->units, table->job, protection->scratch);
        first_rows = distinct.rows;
        sample = first_rows ? sample_rows(distinct, table->job, protection->scratch) : distinct;
    }
    if (!sample.rows ||
        !find_time_column(table, protection->features, rows, sample, protection->scratch, time)) {
        return false;
    }
    for (size_t i = 0; first_rows && *time && i < rows.count && job_continues_at(table->job, i);
         i++) {
        *divides_units |= get_cell_key(table, *time, rows.rows[i]) !=
                          get_cell_key(table, *time, first_rows[unit_of[i]]);
    }
    return job_continues(table->job);
}

/* Leaves the split unchanged if no number of folds is valid. */
static void split_by_time(Protection *protection, Column *time) {
    SplitSpec spec = *protection->spec;
    split_set_constraint(&spec, CONSTRAINT_TIME, time);
    spec.trains_on_missing = time->missing.count > 0;
    if (reduce_time_folds(protection, &spec)) {
        *protection->spec = spec;
        NOTE(&protection->notes,
             "Rows that are close in \"%s\" have similar targets, so each fold is predicted "
             "from earlier rows only; if you will not predict later rows, pass "
             "'{\"independent\":true}' as folds.",
             FORMAT_EXCERPT(time->name));
    }
}

static bool protect_dependent_rows(Protection *protection) {
    SplitSpec *spec = protection->spec;
    Column *time = nullptr;
    bool divides_units = false;
    const Table *table = protection->table;
    ColumnList *features = &protection->features;
    features->items = NEW(table->arena, Column *, table->column_count);
    for (size_t i = 0; features->items && i < table->column_count; i++) {
        features->items[features->count] = &table->columns[i];
        features->count += is_feature(&table->columns[i]);
    }
    if (!features->items || !find_units(protection) ||
        !find_time_of_units(protection, &time, &divides_units)) {
        return false;
    }
    if (time && spec->is_default && !divides_units) {
        split_by_time(protection, time);
    }
    if (spec->constraint != CONSTRAINT_TIME && protection->unit_columns.count > 0) {
        group_units(protection);
    }
    spec->is_protected = protection->notes.count > 0;
    if (spec->constraint != CONSTRAINT_TIME && time) {
        NOTE(&protection->notes,
             "Rows were held out at random although \"%s\" holds %s; if you will predict later "
             "rows, pass '{\"time\":\"%s\"%s}' as folds.",
             FORMAT_EXCERPT(time->name),
             time->type.value_format.kind == COLUMN_DATES ? "dates" : "times",
             FORMAT_EXCERPT(time->name), time->missing.count > 0 ? ",\"train_missing\":true" : "");
    }
    return true;
}

static bool protect_rare_classes(Protection *protection) {
    SplitSpec *spec = protection->spec;
    const Table *table = protection->table;
    bool is_classifier = table->target_kind == TARGET_IS_CLASS;
    /* Only a classifier can have a class that the sample lacks. */
    bool is_safe = protection->min_frequency >= MIN_SAFE_CLASS_ROWS &&
                   spec->constraint == CONSTRAINT_NONE && !is_classifier;
    if (is_safe || !stratify_rare_classes(protection)) {
        return true;
    }
    spec->is_protected = true;
    notes_add(&protection->notes, "The folds are stratified by the target, since a plain draw "
                                  "would leave a class out of a training set.");
    return protection->unit_columns.count == 0 || !is_classifier ||
           is_valid_split(protection, spec) ||
           FAIL(protection->error,
                "the rows of one class of \"%s\" are all copies of one case, so no split can both "
                "train and test on it; merge that class or leave it out, or " INDEPENDENT_ADVICE,
                FORMAT_EXCERPT(table->target->name));
}

bool protect_split(SplitSpec *spec, Table *table, RowList rows, int32_t seed) {
    if (spec->is_independent || spec->kind == SPLIT_BY_COLUMN || spec->kind == SPLIT_BY_FLAG ||
        spec->constraint == CONSTRAINT_TIME || table->target->role == ROLE_ERROR) {
        return true;
    }
    Arena scratch = {.error = table->arena->error};
    Protection protection = {.spec = spec,
                             .table = table,
                             .rows = rows,
                             .seed = seed,
                             .error = scratch.error,
                             .sample = sample_rows(rows, table->job, &scratch),
                             .notes = {.arena = table->arena},
                             .scratch = &scratch};
    bool ok = count_target_frequencies(&protection) &&
              (spec->constraint == CONSTRAINT_GROUP || protect_dependent_rows(&protection)) &&
              protect_rare_classes(&protection);
    spec->notes = notes_join(&protection.notes);
    arena_free(&scratch);
    return ok && scratch.error->kind == ERROR_NONE && job_continues(table->job);
}
