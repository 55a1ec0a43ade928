/* Groups a problem's points into paths. */
#include "learn/learner.h"

static bool points_share_path(const ParameterSet *a, const ParameterSet *b) {
    for (size_t i = 1; i < MAX_PARAMETERS; i++) {
        if (a->value[i] != b->value[i]) {
            return false;
        }
    }
    return true;
}

PointRange problem_get_path(const Problem *problem, size_t point) {
    const ParameterSet *points = problem->points;
    size_t first = point, end = point;
    while (first > 0 && points_share_path(&points[first - 1], &points[point])) {
        first--;
    }
    while (end < problem->point_count && points_share_path(&points[end], &points[point])) {
        end++;
    }
    return (PointRange){first, end - first};
}

Algorithm problem_select_algorithm(const Problem *problem, const FoldAssignment *assignment) {
    const Learner *learner = problem->learner;
    return learner->select_solver
               ? *learner->select_solver(problem, assignment)
               : (Algorithm){learner->cost, learner->prepare, learner->new_solver, learner->fit};
}
