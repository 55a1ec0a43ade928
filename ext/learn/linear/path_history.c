#include "learn/linear/path_history.h"

#include <string.h>

#include "util/linalg.h"
#include "util/numeric.h"

bool history_init(PathHistory *history, size_t capacity, size_t length, Arena *arena) {
    *history = (PathHistory){.capacity = capacity};
    for (size_t i = 0; i < capacity; i++) {
        history->solutions[i] = NEW(arena, double, length);
    }
    return !arena->failed;
}

double *history_add(PathHistory *history, double lambda) {
    double *oldest = history->solutions[history->capacity - 1];
    for (size_t i = history->capacity - 1; i > 0; i--) {
        history->solutions[i] = history->solutions[i - 1];
        history->log_lambdas[i] = history->log_lambdas[i - 1];
    }
    history->count = size_min(history->count + 1, history->capacity);
    history->log_lambdas[0] = log(lambda);
    return history->solutions[0] = oldest;
}

bool history_extrapolate(const PathHistory *history, double lambda, bool has_l1, size_t length,
                         double *guess) {
    const double *at = history->log_lambdas, log_lambda = log(lambda);
    size_t count = has_l1 ? size_min(history->count, 2) : history->count;
    for (size_t i = 1; i < count; i++) {
        count = at[0] - log_lambda <= fmin(1, 1.5 * (at[i] - at[i - 1])) ? count : i;
    }
    if (count < 2) {
        return false;
    }
    memset(guess, 0, length * sizeof *guess);
    for (size_t i = 0; i < count; i++) {
        double factor = 1;
        for (size_t j = 0; j < count; j++) {
            factor *= i == j ? 1 : (log_lambda - at[j]) / (at[i] - at[j]);
        }
        vector_add(length, factor, history->solutions[i], guess);
    }
    for (size_t i = 0; has_l1 && i < length; i++) {
        guess[i] = guess[i] * history->solutions[0][i] > 0 ? guess[i] : 0;
    }
    return true;
}
