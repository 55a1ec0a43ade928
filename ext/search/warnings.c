#include "search/warnings.h"

#include <math.h>
#include <string.h>

#define GRID_EDGE_PREFIX "The best point is at the edge of the grid"

bool may_leak(const BestPoint *best) {
    return best->loss < best->baseline_loss * best->family->leak_loss_fraction;
}

/* The size of the largest standardised coefficient of a feature or a level in a model. */
static double measure_influence(const json_t *term) {
    const json_t *levels = json_object_get(term, "levels");
    double largest = fabs(json_number_value(json_object_get(term, "estimate")) *
                          json_number_value(json_object_get(term, "sd")));
    for (size_t i = 0; i < json_array_size(levels); i++) {
        largest = fmax(largest, measure_influence(json_array_get(levels, i)));
    }
    return largest;
}

/* Names the features whose influence is at least a tenth of the largest, from that down. */
static const char *name_suspects(const json_t *features, Arena *arena) {
    constexpr int MAX_NAMED = 3;
    const char *names = nullptr;
    double min = 0, below = INFINITY;
    for (size_t named = 0; named < MAX_NAMED; named++) {
        const json_t *next = nullptr;
        double max = min;
        for (size_t i = 0; i < json_array_size(features); i++) {
            double size = measure_influence(json_array_get(features, i));
            if (size > max && size < below) {
                max = size;
                next = json_array_get(features, i);
            }
        }
        const char *name = next ? json_to_bytes(arena, json_object_get(next, "name")) : nullptr;
        if (!name) {
            break;
        }
        names = arena_format(arena, "%s%s\"%s\"", names ? names : "", names ? " and " : "",
                             FORMAT_EXCERPT(name));
        min = fmax(min, max / 10);
        below = max;
    }
    return names;
}

const char *describe_weak_fit(const BestPoint *best, Arena *arena) {
    constexpr double MIN_RELATIVE_LOSS = 0.95;
    if (best->wins_by_fold || !(best->loss + best->standard_error >= best->baseline_loss)) {
        return nullptr;
    }
    if (best->loss < MIN_RELATIVE_LOSS * best->baseline_loss) {
        return arena_format(arena, "The best point's lead over %s could be chance.",
                            best->family->baseline_words);
    }
    return arena_format(
        arena,
        "The best point is no better than %s%s, so these features do not predict the target.",
        best->family->baseline_words,
        best->loss < best->baseline_loss ? ", to within one standard error" : "");
}

bool is_grid_edge_warning(const char *note) {
    return strncmp(note, GRID_EDGE_PREFIX, strlen(GRID_EDGE_PREFIX)) == 0;
}

void add_warnings(const BestPoint *best, Notes *notes) {
    if (best->suspects || (may_leak(best) && !best->is_leak_ruled_out)) {
        const char *suspects =
            best->suspects ? best->suspects
                           : name_suspects(json_object_get(best->model, "features"), notes->arena);
        NOTE(notes,
             "%s that %s leaks the target; check %s%s, and exclude what would not "
             "be known when you predict.",
             may_leak(best) ? "The fit is so nearly perfect"
                            : "One or two columns predict so exactly",
             best->has_classes ? "either the classes are easy to separate or a column"
                               : "a column probably",
             suspects ? "first " : "", suspects ? suspects : "the features");
    } else if (best->edge && !may_leak(best)) {
        NOTE(notes,
             GRID_EDGE_PREFIX ", at its %s %s, and a better one may lie "
                              "beyond; pass this learner a grid with values %s %.3g.",
             best->edge_is_min ? "smallest" : "largest", FORMAT_EXCERPT(best->edge),
             best->edge_is_min ? "below" : "above", best->edge_value);
    }
    if (best->counter) {
        NOTE(notes,
             "The feature \"%s\" only counts the rows; exclude it unless their order matters.",
             FORMAT_EXCERPT(best->counter));
    }
    if (best->is_tuned_on_test_set) {
        notes_add(notes, "The best point was tuned on the only test set, so its error is "
                         "optimistic; cv_nested() tunes on the training rows alone.");
    }
}
