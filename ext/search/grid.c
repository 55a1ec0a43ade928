#include "search/grid.h"

#include <stdlib.h>

#include "parse/json_cell.h"
#include "util/exact_sum.h"
#include "util/numeric.h"
#include "util/platform.h"

double build_linear_range(double from, double to, size_t count, size_t index) {
    if (index == 0 || index + 1 == count || from == to) {
        return index == 0 ? from : to;
    }
    /* Extended precision makes steps of 0.1 give 0.3, not an adjacent double. The weights are
     * scaled by a power of 2 to below 1, to avoid overflow. */
    int exponent;
    double steps = frexp((double)(count - 1), &exponent), taken = ldexp((double)index, -exponent);
    ExactSum sum = {};
    exact_add_product(&sum, from, steps - taken);
    exact_add_product(&sum, to, taken);
    double quotient = exact_sum_get(sum) / steps;
    exact_add_product(&sum, -quotient, steps);
    return quotient + exact_sum_get(sum) / steps;
}

double build_log_range(double from, double to, size_t count, size_t index) {
    if (index == 0 || index + 1 == count || from == to) {
        return index == 0 ? from : to;
    }
    return pow(10, build_linear_range(log10(from), log10(to), count, index));
}

ParameterSet get_default_point(const Learner *learner) {
    ParameterSet point = {{0}};
    for (size_t i = 0; i < learner->parameter_count; i++) {
        point.value[i] = NAN;
    }
    return point;
}

bool grid_find_parameter(const Learner *learner, const char *name, size_t *parameter,
                         Error *error) {
    Suggester parameters = {.unknown = name};
    for (*parameter = 0; *parameter < learner->parameter_count; ++*parameter) {
        if (names_equal(name, learner->parameters[*parameter].name)) {
            return true;
        }
        suggester_add(&parameters, learner->parameters[*parameter].name);
    }
    return FAIL(error,
                "the grid has \"%s\", which is not a parameter of %s (options go in the next "
                "argument, and the grid may be NULL); %s",
                FORMAT_EXCERPT(name), learner->name,
                suggester_format_advice(&parameters, "parameters").text);
}

bool grid_set_value(const Learner *learner, size_t parameter, const Value *value,
                    ParameterSet *point, Error *error) {
    const Parameter *allowed = &learner->parameters[parameter];
    if (!value_is_number(value) || value->number < allowed->min || value->number > allowed->max) {
        return FAIL(error, "%s in the grid must be a number, %s, not %s", allowed->name,
                    allowed->range, format_value_excerpt(value).text);
    }
    /* Rounding lets grid_log() and grid_linear() give whole numbers too. */
    point->value[parameter] =
        allowed->scale == SCALE_INTEGER ? round(value->number) : value->number + 0.0;
    return true;
}

bool grid_add(Grid *grid, ParameterSet point, Arena *arena) {
    if (grid->count == MAX_GRID_POINTS) {
        return FAIL(arena->error, "the grid is over the limit of 10,000 points; use a coarser one");
    }
    ParameterSet *points =
        arena_grow(arena, grid->points, grid->count, &grid->capacity, sizeof(ParameterSet));
    if (!points) {
        return false;
    }
    grid->points = points;
    points[grid->count++] = point;
    return true;
}

static bool set_from_json(const Grid *grid, size_t parameter, const json_t *json,
                          ParameterSet *point, Error *error) {
    IntegerText storage;
    ParsedCell parsed_cell;
    if (json_is_boolean(json) || !read_json(json, &storage, &parsed_cell)) {
        return FAIL(error, "%s in the grid must be a number, not %s",
                    grid->learner->parameters[parameter].name, format_json_excerpt(json).text);
    }
    Value value = cell_get_label(&parsed_cell);
    return grid_set_value(grid->learner, parameter, &value, point, error);
}

/* Adds every combination of the values listed for the parameters from `parameter` on. */
static bool add_combinations(Grid *grid, json_t *const *values, size_t parameter,
                             ParameterSet point, Arena *arena) {
    if (parameter >= MAX_PARAMETERS || parameter == grid->learner->parameter_count) {
        return grid_add(grid, point, arena);
    }
    const json_t *listed = values[parameter];
    size_t count = json_is_array(listed) ? json_array_size(listed) : 1;
    if (count == 0) {
        return FAIL(arena->error, "the grid has no values of %s; give at least one",
                    grid->learner->parameters[parameter].name);
    }
    for (size_t i = 0; i < count; i++) {
        const json_t *value = json_is_array(listed) ? json_array_get(listed, i) : listed;
        if ((listed && !set_from_json(grid, parameter, value, &point, arena->error)) ||
            !add_combinations(grid, values, parameter + 1, point, arena)) {
            return false;
        }
    }
    return true;
}

bool grid_from_json(Grid *grid, json_t *json, Arena *arena) {
    json_t *values[MAX_PARAMETERS] = {json_is_object(json) ? nullptr : json};
    const char *name;
    json_t *member;
    json_object_foreach(json, name, member) {
        size_t parameter;
        bool is_known = grid_find_parameter(grid->learner, name, &parameter, arena->error);
        member = is_known ? json_unnest(arena, member, "the grid") : nullptr;
        if (!member) {
            return false;
        }
        values[parameter] = json_is_null(member) ? nullptr : member;
    }
    return add_combinations(grid, values, 0, get_default_point(grid->learner), arena);
}

/* Sets the defaults of parameters below index `unfilled`, in reverse: parameter 0's automatic
 * values may depend on the others. */
static bool add_defaults(Grid *grid, const Problem *problem, size_t unfilled, ParameterSet point,
                         Arena *arena) {
    if (unfilled == 0) {
        return grid_add(grid, point, arena);
    }
    size_t index = unfilled - 1;
    if (!isnan(point.value[index])) {
        return add_defaults(grid, problem, index, point, arena);
    }
    const Parameter *parameter = &grid->learner->parameters[index];
    ValueRange range = {.count = parameter->default_count};
    if (!parameter->defaults &&
        !grid->learner->automatic_values(problem, index, &point, &grid->memo, &range, arena)) {
        return false;
    }
    for (size_t i = 0; i < range.count; i++) {
        double value = parameter->defaults ? parameter->defaults[i]
                                           : (range.is_even ? build_linear_range : build_log_range)(
                                                 range.from, range.to, range.count, i);
        if (parameter->scale == SCALE_INTEGER && round(value) == point.value[index]) {
            continue;
        }
        point.value[index] = parameter->scale == SCALE_INTEGER ? round(value) : value;
        if (!add_defaults(grid, problem, index, point, arena)) {
            return false;
        }
    }
    return true;
}

static int compare_points(const Learner *learner, const ParameterSet *a, const ParameterSet *b) {
    for (size_t i = MAX_PARAMETERS - 1; i > 0; i--) {
        if (a->value[i] != b->value[i]) {
            return COMPARE(a->value[i], b->value[i]);
        }
    }
    return COMPARE(a->value[0], b->value[0]) * (learner->larger_is_simpler ? -1 : 1);
}

static int compare_indexes(const void *a, const void *b, void *context) {
    const Grid *grid = context;
    return compare_points(grid->learner, &grid->points[*(const size_t *)a],
                          &grid->points[*(const size_t *)b]);
}

static bool find_distinct(Grid *grid, Arena *arena) {
    size_t *indexes = NEW(arena, size_t, grid->count);
    grid->distinct = NEW(arena, ParameterSet, grid->count);
    grid->distinct_of = NEW(arena, size_t, grid->count);
    if (arena->failed) {
        return false;
    }
    for (size_t i = 0; i < grid->count; i++) {
        indexes[i] = i;
    }
    sort_with_context(indexes, grid->count, sizeof *indexes, compare_indexes, grid);
    for (size_t i = 0; i < grid->count; i++) {
        if (i == 0 || compare_indexes(&indexes[i - 1], &indexes[i], grid) != 0) {
            grid->distinct[grid->distinct_count++] = grid->points[indexes[i]];
        }
        grid->distinct_of[indexes[i]] = grid->distinct_count - 1;
    }
    return true;
}

bool grid_complete(Grid *grid, Problem *problem, Arena *arena) {
    const Grid given = *grid;
    *grid = (Grid){.learner = given.learner};
    for (size_t i = 0; i < given.count; i++) {
        if (!add_defaults(grid, problem, given.learner->parameter_count, given.points[i], arena)) {
            return false;
        }
    }
    bool ok = find_distinct(grid, arena);
    problem->points = grid->distinct;
    problem->point_count = grid->distinct_count;
    return ok;
}

bool *grid_find_edges(const Grid *grid, const Problem *problem, Arena *arena) {
    bool *at_edge = NEW(arena, bool, grid->distinct_count);
    for (size_t parameter = 0; at_edge && parameter < grid->learner->parameter_count; parameter++) {
        if (problem_ignores(problem, parameter)) {
            continue;
        }
        double min = INFINITY, max = -INFINITY;
        for (size_t i = 0; i < grid->distinct_count; i++) {
            min = fmin(min, grid->distinct[i].value[parameter]);
            max = fmax(max, grid->distinct[i].value[parameter]);
        }
        for (size_t i = 0; i < grid->distinct_count && min < max; i++) {
            double value = grid->distinct[i].value[parameter];
            at_edge[i] |= value == min || value == max;
        }
    }
    return at_edge;
}

json_t *point_to_json(const Learner *learner, const ParameterSet *point) {
    json_t *object = json_object();
    for (size_t i = 0; i < learner->parameter_count; i++) {
        const Parameter *parameter = &learner->parameters[i];
        object = json_add_member(object, parameter->name,
                                 parameter->scale == SCALE_INTEGER
                                     ? json_integer((json_int_t)point->value[i])
                                     : json_real(point->value[i]));
    }
    return object;
}
