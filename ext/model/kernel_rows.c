#include "model/kernel_rows.h"

#include "util/linalg.h"
#include "util/numeric.h"

/* With fewer levels, multiplying coordinates is about as fast as comparing codes. */
static bool is_large(const Feature *category) {
    return category->level_count > 4;
}

size_t kernel_space_get_width(const Dataset *data) {
    size_t width = data->terms.numbers;
    for (size_t i = 0; i < data->category_count; i++) {
        TermRange range = get_level_terms(data->categories[i]);
        width += is_large(data->categories[i]) ? 1 : range.end - range.first;
    }
    return width;
}

/* Assigns the next axes to the terms of the small categories, or of the large ones. */
static void add_categories(KernelSpace *space, const Dataset *data, bool are_large) {
    for (size_t i = 0; i < data->category_count; i++) {
        const Feature *category = data->categories[i];
        if (is_large(category) != are_large) {
            continue;
        }
        TermRange range = get_level_terms(category);
        for (size_t term = range.first; term < range.end; term++) {
            space->axis_of[term] = (uint32_t)space->terms;
            space->index_of[space->terms++] = (uint32_t)space->width;
            space->width += !are_large;
        }
        space->width += are_large;
    }
}

bool kernel_space_init(KernelSpace *space, const Dataset *data, Arena *arena) {
    *space = (KernelSpace){.axis_of = NEW(arena, uint32_t, data->terms.count),
                           .index_of = NEW(arena, uint32_t, data->terms.count),
                           .factors = NEW(arena, double, data->terms.count + 1),
                           .fractions = NEW(arena, double, data->terms.count + 1)};
    if (arena->failed) {
        return false;
    }
    space->terms = space->width = data->terms.numbers;
    for (uint32_t term = 0; term < data->terms.numbers; term++) {
        space->axis_of[term] = space->index_of[term] = term;
    }
    add_categories(space, data, false);
    space->dense = space->width;
    add_categories(space, data, true);
    return true;
}

bool kernel_rows_init(KernelRows *points, const KernelSpace *space, size_t max_points,
                      Arena *arena) {
    size_t stride = padded_to_lanes(max_points);
    *points = (KernelRows){.space = space,
                           .stride = stride,
                           .values = NEW(arena, double, (space->width * stride)),
                           .norms = NEW(arena, double, stride)};
    return !arena->failed;
}

/* Writes the coordinates of an unseen level, and returns their squared length. */
static double write_unseen_level(const KernelSpace *space, const Feature *category, double *values,
                                 size_t spacing) {
    TermRange range = get_level_terms(category);
    double norm = 0;
    for (size_t term = range.first; term < range.end; term++) {
        uint32_t axis = space->axis_of[term];
        double coordinate = space->factors[axis] * space->fractions[axis];
        if (axis < space->dense) {
            values[space->index_of[axis] * spacing] = coordinate;
        }
        norm += coordinate * coordinate;
    }
    return norm;
}

/* Writes a row's values, `spacing` apart, and returns its squared length. */
static double write_row(const KernelSpace *space, const Tile *tile, size_t row, double *values,
                        size_t spacing) {
    const Terms *terms = &tile->data->terms;
    double norm = 0;
    for (size_t position = 0; position < terms->numbers; position++) {
        double coordinate = space->factors[position] * tile->dense[row * terms->width + position];
        values[position * spacing] = coordinate;
        norm += coordinate * coordinate;
    }
    for (size_t position = terms->numbers; position < space->width; position++) {
        values[position * spacing] = position < space->dense ? 0 : (double)space->terms;
    }
    for (const uint32_t *entry = tile_get_indicators(tile, row),
                        *end = tile_get_indicators_end(tile, row);
         entry < end; entry++) {
        uint32_t axis = space->axis_of[terms->numbers + *entry];
        if (space->fractions[axis] == 0) {
            size_t index = find_category_index(tile->data, terms->numbers + *entry);
            norm += write_unseen_level(space, tile->data->categories[index], values, spacing);
            continue;
        }
        values[space->index_of[axis] * spacing] = axis < space->dense ? space->factors[axis] : axis;
        norm += space->factors[axis] * space->factors[axis];
    }
    return norm;
}

void kernel_rows_append(KernelRows *points, const Tile *tile) {
    for (size_t row = 0; row < tile->count; row++, points->count++) {
        points->norms[points->count] =
            write_row(points->space, tile, row, points->values + points->count, points->stride);
    }
}

void kernel_rows_gather(KernelRows *part, const KernelRows *whole, const uint32_t *rows,
                        size_t count) {
    part->count = count;
    for (size_t i = 0; i < count; i++) {
        part->norms[i] = whole->norms[rows[i]];
    }
    for (size_t index = 0; index < whole->space->width; index++) {
        for (size_t i = 0; i < count; i++) {
            part->values[index * part->stride + i] = kernel_rows_get_row(whole, index)[rows[i]];
        }
    }
}

double kernel_rows_get_coordinate(const KernelRows *points, size_t point, size_t term) {
    const KernelSpace *space = points->space;
    uint32_t axis = space->axis_of[term];
    double value = kernel_rows_get_row(points, space->index_of[axis])[point];
    return axis < space->dense ? value : value == axis ? space->factors[axis] : 0;
}

void kernel_rows_apply(const KernelRows *points, const double *w, double *by_point) {
    const KernelSpace *space = points->space;
    matrix_apply(UNTRANSPOSED, points->count, space->dense, 1, points->values, points->stride, w, 1,
                 1, by_point);
    for (size_t index = space->dense; index < space->width; index++) {
        for (size_t i = 0; i < points->count; i++) {
            uint32_t axis = (uint32_t)kernel_rows_get_row(points, index)[i];
            by_point[i] += space->factors[axis] * w[axis];
        }
    }
}

void kernel_rows_sum(const KernelRows *points, const double *v, double *by_axis) {
    const KernelSpace *space = points->space;
    matrix_apply(TRANSPOSED, points->count, space->dense, 1, points->values, points->stride, v, 1,
                 1, by_axis);
    for (size_t index = space->dense; index < space->width; index++) {
        for (size_t i = 0; i < points->count; i++) {
            uint32_t axis = (uint32_t)kernel_rows_get_row(points, index)[i];
            by_axis[axis] += space->factors[axis] * v[i];
        }
    }
}
