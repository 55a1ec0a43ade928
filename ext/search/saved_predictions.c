#include "search/saved_predictions.h"

#include <string.h>

constexpr double MAX_PATH_BYTES = 512 << 20;

bool saved_predictions_add_repeat(SavedPredictions *saved, const Problem *problem,
                                  const FoldAssignment *assignment, double unused_bytes) {
    RowList tested = get_tested_rows(assignment);
    size_t width = tested.count * output_count(&problem->data->classes);
    size_t points = saved->points.count ? saved->points.count : problem->point_count;
    saved->bytes_per_point += (double)width * sizeof(double);
    double bytes = saved->bytes_per_point * (double)points;
    saved->is_too_large = !problem->learner->is_staged && bytes > MAX_PATH_BYTES;
    saved->is_incomplete |=
        saved->points.count == 0 && (saved->is_too_large || bytes > unused_bytes);
    if (saved->is_incomplete) {
        arena_free(saved->arena);
        return true;
    }
    saved->first_row = tested.rows;
    saved->repeats = arena_grow(saved->arena, saved->repeats, saved->repeat_count,
                                &saved->repeat_capacity, sizeof *saved->repeats);
    if (saved->repeats) {
        saved->repeats[saved->repeat_count++] = (RepeatPredictions){
            arena_allocate_bulk(saved->arena, points * width * sizeof(double)), width};
    }
    return !saved->arena->failed;
}

void saved_predictions_record(const SavedPredictions *saved, const Fit *fit, RowList rows,
                              const double *predictions) {
    size_t outputs = output_count(&fit->data->classes);
    double centre = fit->centre[target_index(&fit->data->terms)];
    for (size_t point = 0; point < fit->points.count && !saved->is_incomplete; point++) {
        size_t index = fit->points.first + point - saved->points.first; /* may wrap around */
        if (saved->points.count > 0 && index >= saved->points.count) {
            continue;
        }
        const RepeatPredictions *repeat = &saved->repeats[saved->repeat_count - 1];
        double *values = repeat->values + index * repeat->point_width +
                         (size_t)(rows.rows - saved->first_row) * outputs;
        for (size_t i = 0; i < rows.count * outputs; i++) {
            values[i] = centre + predictions[i * fit->stride + point];
        }
    }
}

const double **saved_predictions_copy_point(const SavedPredictions *saved, size_t point,
                                            Arena *arena) {
    const double **copies = NEW(arena, const double *, saved->repeat_count);
    for (size_t i = 0; copies && i < saved->repeat_count; i++) {
        size_t width = saved->repeats[i].point_width;
        double *copy = arena_allocate_bulk(arena, width * sizeof *copy);
        if (!copy) {
            return nullptr;
        }
        copies[i] = memcpy(copy, saved->repeats[i].values + (point - saved->points.first) * width,
                           width * sizeof *copy);
    }
    return copies;
}
