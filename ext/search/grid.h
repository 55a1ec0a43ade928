/* The hyperparameter grid of a search. */
#pragma once

#include "learn/learner.h"

constexpr int MAX_GRID_POINTS = 10000;

typedef struct {
    const Learner *learner;
    ParameterSet *points; /* in input order; NaN means the parameter's default */
    size_t count, capacity;

    /* Set by grid_complete. Learners see only `distinct`, so the order cannot change a value. */
    ParameterSet *distinct;
    size_t distinct_count;
    size_t *distinct_of; /* by point */
    void *memo;          /* for the learner's automatic_values */
} Grid;

/* A point with every parameter left to its default. */
ParameterSet get_default_point(const Learner *learner);

/* Sets *parameter to the index of `name`. Fails if it is unknown. */
bool grid_find_parameter(const Learner *learner, const char *name, size_t *parameter, Error *error);

/* Validates `value` and stores it in `point`. */
bool grid_set_value(const Learner *learner, size_t parameter, const Value *value,
                    ParameterSet *point, Error *error);

bool grid_add(Grid *grid, ParameterSet point, Arena *arena);

/* From a number, an array, an object, or NULL for the defaults. */
bool grid_from_json(Grid *grid, json_t *json, Arena *arena);

/* Expands the defaults, and sets problem->points to `distinct`. */
bool grid_complete(Grid *grid, Problem *problem, Arena *arena);

/* By distinct point: whether a varying, non-ignored parameter is at its minimum or maximum. */
bool *grid_find_edges(const Grid *grid, const Problem *problem, Arena *arena);

/* A new object of parameter names and values, or NULL. */
json_t *point_to_json(const Learner *learner, const ParameterSet *point);

/* Return value `index` of `count` from `from` to `to`. Endpoints are exact. */
double build_log_range(double from, double to, size_t count, size_t index);
double build_linear_range(double from, double to, size_t count, size_t index);
