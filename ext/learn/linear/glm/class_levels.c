/* The multinomial Hessian where high-cardinality categories have most of the terms. Only each
 * class's diagonal block is stored, as a Schur system, so the time is not cubic in the terms. */
#include <float.h>
#include <string.h>

#include "learn/linear/glm/hessian.h"
#include "learn/linear/levels/schur.h"
#include "learn/linear/solvers.h"

typedef struct {
    Schur schur;
    double factored_l2; /* NaN if it has no factor */
} ClassSystem;

typedef struct {
    Hessian hessian;
    Glm *glm;
    const Standardizer *standardizer;
    const float *probabilities;
    size_t classes;
    LevelLayout layout;
    ClassSystem *systems;    /* by class */
    double *b;               /* of one class, in the layout's order */
    double *weights, *zeros; /* by row of a tile */
} ClassLevels;

double class_levels_bytes(const Glm *glm) {
    LevelShape shape = level_shape(glm->problem->data, glm->level_blocks);
    return (double)glm->problem->data->classes.count *
           schur_bytes(shape, glm->max_rows, GLM_TILE_ROWS);
}

static void estimate_costs(ClassLevels *levels) {
    const double expected_iterations = 10; /* of conjugate gradients */
    LevelShape shape = levels->layout.shape;
    double rows = (double)levels->glm->rows.count, classes = (double)levels->classes;
    double update = glm_estimate_moments_cost(levels->glm) +
                    (double)(shape.size * shape.core * (20 + shape.core));
    double iteration = (double)shape.size * (100 + 8 * (double)shape.core);
    double solve = shape.block_count == 1
                       ? iteration
                       : expected_iterations * (iteration + 6 * rows * (double)shape.block_count);
    levels->hessian.update_cost = classes * update;
    levels->hessian.solve_cost = classes * solve;
}

static void update(Hessian *hessian) {
    ClassLevels *levels = (ClassLevels *)hessian;
    Tile *tile = &levels->glm->tile;
    const float *probabilities = levels->probabilities;
    const double min_variance = 1e-100;
    size_t classes = levels->classes;
    report_solver("class_levels");
    estimate_costs(levels);
    for (size_t k = 0; k < classes; k++) {
        level_gram_begin(&levels->systems[k].schur.gram);
    }
    for (TrainingRows rows = levels->glm->rows; training_next(levels->standardizer, &rows, tile);
         probabilities += tile->count * classes) {
        memcpy(levels->weights, tile->weight, tile->count * sizeof(double));
        for (size_t k = 0; k < classes; k++) {
            for (size_t i = 0; i < tile->count; i++) {
                double p = probabilities[i * classes + k];
                tile->weight[i] =
                    levels->weights[i] * (p * double_max(1 - p, FLT_EPSILON) + min_variance);
            }
            level_gram_add(&levels->systems[k].schur.gram, tile, levels->zeros,
                           1 / levels->standardizer->weight);
        }
    }
    for (size_t k = 0; k < classes; k++) {
        level_gram_end(&levels->systems[k].schur.gram);
        levels->systems[k].factored_l2 = NAN;
    }
}

/* A system's terms are neither centred nor scaled, so the next three functions convert one class's
 * part of a vector. */

static size_t get_column_index(const ClassLevels *levels, size_t column) {
    return get_term_index(&levels->layout, levels->standardizer->term_of[column]);
}

/* Sets levels->b. Its intercept is unpenalised, and so may start at 0. */
static void load_coefficients(ClassLevels *levels, size_t class, const double *b) {
    const Standardizer *standardizer = levels->standardizer;
    memset(levels->b, 0, levels->layout.shape.size * sizeof(double));
    for (size_t column = 0; column < standardizer->count; column++) {
        levels->b[get_column_index(levels, column)] =
            b[class * standardizer->count + column] * standardizer->inverse_scale[column];
    }
}

/* Sets the slope of `class` from `v`. */
static void load_slope(ClassLevels *levels, size_t class, const double *v) {
    const Standardizer *standardizer = levels->standardizer;
    double *slope = levels->systems[class].schur.solver.slope,
           of_intercept = v[levels->classes * standardizer->count + class];
    memset(slope, 0, levels->layout.shape.size * sizeof(double));
    slope[intercept_index(&levels->layout)] = of_intercept;
    for (size_t column = 0; column < standardizer->count; column++) {
        slope[get_column_index(levels, column)] =
            v[class * standardizer->count + column] / standardizer->inverse_scale[column] +
            standardizer->mean[standardizer->term_of[column]] * of_intercept;
    }
}

/* Sets `step` to the system's coefficients `end` minus `start`; NULL means 0. */
static void store_step(const ClassLevels *levels, size_t class, const double *start,
                       const double *end, double *step) {
    const Standardizer *standardizer = levels->standardizer;
    double of_intercept = end[intercept_index(&levels->layout)];
    for (size_t column = 0, i = class * standardizer->count; column < standardizer->count;
         column++, i++) {
        double unit = standardizer->inverse_scale[column];
        step[i] = end[get_column_index(levels, column)] / unit - (start ? start[i] : 0);
        of_intercept += standardizer->mean[standardizer->term_of[column]] * unit * step[i];
    }
    step[levels->classes * standardizer->count + class] = of_intercept;
}

/* Whether the class's factor is that of the free coefficients at `b`. */
static bool has_factor(const ClassLevels *levels, size_t class, Penalty penalty, const double *b) {
    const ClassSystem *system = &levels->systems[class];
    size_t count = levels->standardizer->count;
    bool is_current = penalty.l2 == system->factored_l2;
    for (size_t column = 0; is_current && column < count; column++) {
        is_current = (system->schur.solver.is_free[get_column_index(levels, column)] != 0) ==
                     (penalty.l1 == 0 || b[class * count + column] != 0);
    }
    return is_current;
}

static bool solve(Hessian *hessian, Penalty penalty, const double *b, bool is_proximal, double *v) {
    ClassLevels *levels = (ClassLevels *)hessian;
    for (size_t k = 0; k < levels->classes; k++) {
        Schur *schur = &levels->systems[k].schur;
        load_slope(levels, k, v);
        if (is_proximal || !has_factor(levels, k, penalty, b)) {
            levels->systems[k].factored_l2 = NAN;
            schur_set_penalty(schur, levels->standardizer, penalty.l1, penalty.l2);
            load_coefficients(levels, k, b);
            if (!(is_proximal ? active_set_solve_inexact(&schur->solver, levels->b)
                              : schur_factor(schur, levels->b))) {
                return false;
            }
        }
        if (is_proximal) {
            store_step(levels, k, b, levels->b, v);
        } else {
            levels->systems[k].factored_l2 = penalty.l2;
            store_step(levels, k, nullptr, active_set_solve_linear(&schur->solver), v);
        }
    }
    return true;
}

Hessian *class_levels_create(Glm *glm, const float *probabilities, Arena *arena) {
    const Dataset *data = glm->problem->data;
    ClassLevels *levels = NEW(arena, ClassLevels, 1);
    if (!levels) {
        return nullptr;
    }
    *levels = (ClassLevels){.hessian = {.update = update, .solve = solve},
                            .glm = glm,
                            .standardizer = &glm->standardizer,
                            .probabilities = probabilities,
                            .classes = data->classes.count,
                            .systems = NEW(arena, ClassSystem, data->classes.count),
                            .b = NEW(arena, double, level_shape(data, glm->level_blocks).size),
                            .weights = NEW(arena, double, GLM_TILE_ROWS),
                            .zeros = NEW(arena, double, GLM_TILE_ROWS)};
    bool ok = level_layout_init(&levels->layout, data, glm->level_blocks, arena);
    for (size_t k = 0; ok && k < levels->classes; k++) {
        ok = schur_init(&levels->systems[k].schur, &levels->layout, glm->max_rows,
                        glm->tile.capacity, glm->problem->job, arena);
    }
    return &levels->hessian;
}
