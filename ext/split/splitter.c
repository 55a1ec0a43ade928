#include "split/splitter.h"

#include <float.h>

#include "data/column_types.h"
#include "split/draw.h"
#include "util/number.h"
#include "util/numeric.h"

size_t count_test_rows(const Splitter *splitter) {
    double rows = splitter->spec.test_fraction * (double)splitter->rows.count;
    return (size_t)ceil(rows * (1 - 4 * DBL_EPSILON));
}

static bool rank_rows(Splitter *splitter, const Column *column, SplitConstraint constraint,
                      Ranks *ranks, Arena *arena) {
    OccurrenceCount blobs = column_count_cells(column, CELL_BLOB);
    if (blobs.count > 0) {
        return FAIL(arena->error, "cannot split by \"%s\": %s has a blob; split by its hex()",
                    FORMAT_EXCERPT(column->name), FORMAT_ROW(splitter->table, blobs.index));
    }
    RankBy by = constraint == CONSTRAINT_TIME ? RANK_NUMBERS : RANK_LABELS;
    return splitter->spec.kind == SPLIT_BY_FLAG ||
           (rank_column(splitter->table, column, splitter->rows, by, arena, ranks) &&
            (constraint != CONSTRAINT_STRATIFY || bin_strata(splitter, column, ranks, arena)));
}

static bool count_folds(Splitter *splitter, Error *error) {
    const SplitSpec *spec = &splitter->spec;
    bool is_time = spec->constraint == CONSTRAINT_TIME;
    bool has_groups = spec->kind == SPLIT_BY_COLUMN || spec->constraint == CONSTRAINT_GROUP;
    const char *unit_name = is_time ? "distinct times" : has_groups ? "groups" : "rows";
    size_t rows = splitter->rows.count,
           units = has_groups || is_time ? splitter->ranks.count : rows;
    size_t max = units - is_time;
    if (units < 2) {
        return spec->column && rows > 1
                   ? FAIL(error, "cannot split by \"%s\", which has the same value on every row",
                          FORMAT_EXCERPT(spec->column->name))
                   : FAIL(error, "cannot split a single row; use more rows or fewer outer folds");
    }
    splitter->fold_count = 1;
    if (spec->kind == SPLIT_K_FOLDS) {
        if (spec->k_is_given && spec->k > max) {
            return FAIL(error, "%zu folds is too many for %zu %s; use at most %zu", spec->k, units,
                        unit_name, max);
        }
        splitter->fold_count = size_min(spec->k, max);
    } else if (spec->kind == SPLIT_LOO || spec->kind == SPLIT_BY_COLUMN) {
        splitter->fold_count = max;
    } else if (spec->kind == SPLIT_HOLDOUT && count_test_rows(splitter) >= rows) {
        return FAIL(error, "holding out %s of %zu rows leaves none to train on; hold out less",
                    DIGITS(spec->test_fraction), rows);
    }
    if (splitter->fold_count * spec->repeats > MAX_FOLDS) {
        return FAIL(error, "%zu folds over all repeats is over the limit of 100,000; use fewer%s",
                    splitter->fold_count * spec->repeats,
                    spec->kind == SPLIT_LOO ? " folds, or 'loo_hat'" : "");
    }
    return true;
}

bool splitter_init(Splitter *splitter, const SplitSpec *spec, const Table *table, RowList rows,
                   int32_t seed, Arena *arena) {
    *splitter = (Splitter){.spec = *spec, .table = table, .rows = rows};
    random_seed(&splitter->random, seed);
    if ((spec->copy_columns.count > 0 &&
         !rank_copies(table, spec->copy_columns, rows, arena, &splitter->ranks)) ||
        (spec->column &&
         !rank_rows(splitter, spec->column, spec->constraint, &splitter->ranks, arena)) ||
        (spec->strata &&
         !rank_rows(splitter, spec->strata, CONSTRAINT_STRATIFY, &splitter->strata, arena))) {
        return false;
    }
    /* A default inner split by groups drops the constraint if there is only one group. */
    if (spec->is_default_inner && spec->constraint == CONSTRAINT_GROUP &&
        splitter->ranks.count == 1) {
        splitter->spec.constraint = CONSTRAINT_NONE;
    }
    return count_folds(splitter, arena->error);
}

static bool label_by_flag(const Splitter *splitter, uint32_t *labels, Error *error) {
    const SplitSpec *spec = &splitter->spec;
    size_t tested = 0;
    Value requested, as_given = cell_get_label(spec->test_value); /* true matches "true" or 1 */
    if (!table_find_label(splitter->table, spec->column, spec->test_value, &requested)) {
        return false;
    }
    for (size_t i = 0; i < splitter->rows.count && job_continues_at(splitter->table->job, i); i++) {
        Value value = table_get_value(splitter->table, spec->column, splitter->rows.rows[i]);
        labels[i] = value_compare(&value, &requested) == 0 || value_compare(&value, &as_given) == 0;
        tested += labels[i];
    }
    if (tested == 0 || tested == splitter->rows.count) {
        Value first = table_get_value(splitter->table, spec->column, splitter->rows.rows[0]);
        return FAIL(error,
                    "%s row has the test_value %s in \"%s\" (the first has %s); choose a value "
                    "that marks only the test rows",
                    tested ? "every" : "no", format_value_excerpt(&requested).text,
                    FORMAT_EXCERPT(spec->column->name), format_value_excerpt(&first).text);
    }
    return true;
}

/* Sets each row's label: fills the buffer *labels, or points *labels at an existing array. */
static bool label_rows(Splitter *splitter, Arena *scratch, uint32_t **labels, Fold *folds) {
    if (splitter->spec.kind == SPLIT_BY_COLUMN) {
        *labels = splitter->ranks.of_row;
        return true;
    }
    if (splitter->spec.kind == SPLIT_BY_FLAG) {
        return label_by_flag(splitter, *labels, scratch->error);
    }
    switch (splitter->spec.constraint) {
    case CONSTRAINT_GROUP:
        return (splitter->spec.strata ? draw_balanced_groups : draw_groups)(splitter, scratch,
                                                                            *labels);
    case CONSTRAINT_STRATIFY:
        return draw_strata(splitter, scratch, *labels);
    case CONSTRAINT_TIME:
        return chain_forward(splitter, scratch, *labels, folds);
    default:
        return draw_plain(splitter, scratch, *labels);
    }
}

static bool order_rows(Splitter *splitter, Arena *scratch, Row *order, Fold *folds) {
    size_t rows = splitter->rows.count, count = splitter->fold_count;
    Ranks labels = {.of_row = arena_allocate_bulk(scratch, rows * sizeof(uint32_t)),
                    .row_count = rows,
                    .count = 2 * count + 1};
    size_t *next_index = labels.of_row && label_rows(splitter, scratch, &labels.of_row, folds)
                             ? count_rows_before(&labels, splitter->table->job, scratch)
                             : nullptr;
    if (!next_index) {
        return false;
    }
    for (size_t fold = 0; fold < count && splitter->spec.constraint != CONSTRAINT_TIME; fold++) {
        size_t label = count == 1 ? 1 : fold;
        size_t begin = next_index[label], end = next_index[label + 1];
        folds[fold] = (Fold){begin, begin, end, end};
    }
    for (size_t i = 0; i < rows && job_continues_at(splitter->table->job, i); i++) {
        order[next_index[labels.of_row[i]]++] = splitter->rows.rows[i];
    }
    return job_continues(splitter->table->job);
}

bool splitter_next(Splitter *splitter, Arena *arena, FoldAssignment *assignment) {
    if (splitter->given) {
        *assignment = *splitter->given;
        return true;
    }
    size_t rows = splitter->rows.count, count = splitter->fold_count;
    Fold *folds = NEW(arena, Fold, count + 1);
    if (!folds) {
        return false;
    }
    folds[count] = (Fold){rows, rows, rows, rows};
    *assignment =
        (FoldAssignment){.order = splitter->rows,
                         .folds = folds,
                         .fold_count = count,
                         .is_in_time_order = splitter->spec.constraint == CONSTRAINT_TIME};
    if (splitter->spec.kind == SPLIT_LOO_HAT) {
        folds[0] = (Fold){rows, 0, rows, rows};
        assignment->is_hat = true;
        return true;
    }
    Row *order = arena_allocate_bulk(arena, rows * sizeof(Row));
    assignment->order.rows = order;
    Arena scratch = {.error = arena->error};
    bool ok = order && order_rows(splitter, &scratch, order, folds);
    arena_free(&scratch);
    return ok;
}
