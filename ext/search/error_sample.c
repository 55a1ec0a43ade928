#include "search/error_sample.h"

#include "model/prediction_intervals.h"

static size_t get_capacity(const Problem *problem) {
    return size_min(MAX_SAMPLED_ROWS, problem->data->rows.count);
}

double error_sample_bytes(const Problem *problem) {
    return (double)(get_capacity(problem) * (problem->point_count + 2) * sizeof(double));
}

ErrorSample *error_sample_new(const Problem *problem, Arena *arena) {
    size_t capacity = get_capacity(problem), value_count = capacity * problem->point_count;
    ErrorSample *sample = NEW(arena, ErrorSample, 1);
    if (sample) {
        sample->problem = problem;
        sample->index_of_row = NEW(arena, uint16_t, problem->data->table->store.count);
        sample->observed = NEW(arena, double, capacity);
        sample->weights = NEW(arena, double, capacity);
        sample->outputs = arena_allocate_bulk(arena, value_count * sizeof(double));
    }
    return arena->failed ? nullptr : sample;
}

static bool has_nonnegative_target(const Table *table, RowList rows) {
    for (size_t i = 0; i < rows.count && job_continues_at(table->job, i); i++) {
        if (table_get_number(table, table->target, rows.rows[i]) < 0) {
            return false;
        }
    }
    return true;
}

void error_sample_add_assignment(ErrorSample *sample, const FoldAssignment *assignment) {
    const Table *table = sample->problem->data->table;
    size_t tested = 0, credit = 0, requested = get_capacity(sample->problem) - sample->count;
    sample->is_time_split = assignment->is_in_time_order;
    if (sample->count == 0) {
        sample->is_nonnegative = has_nonnegative_target(table, assignment->order);
    }
    for (size_t fold = 0; fold < assignment->fold_count; fold++) {
        tested += test_rows(assignment, fold).count;
    }
    for (size_t fold = 0; fold < assignment->fold_count && requested > 0; fold++) {
        RowList rows = test_rows(assignment, fold);
        for (size_t i = 0; i < rows.count && job_continues_at(table->job, i); i++) {
            credit += size_min(requested, tested);
            if (credit < tested) {
                continue;
            }
            credit -= tested;
            if (!sample->index_of_row[rows.rows[i]]) {
                sample->weights[sample->count] = table_get_weight(table, rows.rows[i]);
                sample->observed[sample->count++] =
                    table_get_number(table, table->target, rows.rows[i]);
                sample->index_of_row[rows.rows[i]] = (uint16_t)sample->count;
            }
        }
    }
}

void error_sample_record(ErrorSample *sample, const Fit *fit, RowList rows,
                         const double *predictions) {
    double centre = fit->centre[target_index(&fit->data->terms)];
    for (size_t i = 0; i < rows.count; i++) {
        size_t index = sample->index_of_row[rows.rows[i]];
        for (size_t point = 0; index > 0 && point < fit->points.count; point++) {
            sample
                ->outputs[(index - 1) * sample->problem->point_count + fit->points.first + point] =
                centre + predictions[i * fit->stride + point];
        }
    }
}

json_t *error_sample_to_json(const ErrorSample *sample, size_t point) {
    const Problem *problem = sample->problem;
    Arena scratch = {.error = problem->job->error};
    HeldOutError *errors = NEW(&scratch, HeldOutError, sample->count);
    size_t count = 0;
    for (size_t i = 0; errors && i < sample->count; i++) {
        HeldOutError *next = &errors[count];
        problem->learner->family->link->invert(&sample->outputs[i * problem->point_count + point],
                                               1, &next->predicted);
        next->error = sample->observed[i] - next->predicted;
        next->weight = sample->weights[i];
        next->time_block = i * MAX_TIME_BLOCKS / sample->count;
        count += fabs(next->error) < MAX_MAGNITUDE * MAX_MAGNITUDE; /* not if a fold had no fit */
    }
    json_t *json = errors ? intervals_write(errors, count, sample->is_time_split,
                                            sample->is_nonnegative, &scratch)
                          : nullptr;
    arena_free(&scratch);
    return json;
}
