/* Validates each fold's training targets: a classifier needs every class, and a log link needs a
 * mean above 0. */
#include "objective/family.h"

/* A numeric target is in class 1 if it is above 0, and otherwise in class 0. */
static size_t get_class(const Dataset *data, Row row) {
    double target = table_get_number(data->table, data->table->target, row);
    return data->classes.count > 0 ? (size_t)target : target > 0;
}

/* Sets *fold to the first that trains on no row of some class in [first_class, end_class). Returns
 * the last such class, or NO_CLASS if there is no such fold. */
static size_t find_absent_class(const Dataset *data, const FoldAssignment *assignment,
                                size_t first_class, size_t end_class, size_t *fold) {
    size_t first[MAX_CLASSES], last[MAX_CLASSES] = {};
    memset(first, 0xff, sizeof first);
    for (size_t i = 0; i < assignment->order.count && job_continues_at(data->table->job, i); i++) {
        size_t class = get_class(data, assignment->order.rows[i]);
        first[class] = size_min(first[class], i);
        last[class] = i;
    }
    for (*fold = 0; *fold < assignment->fold_count && job_continues(data->table->job); ++*fold) {
        for (size_t class = end_class; class-- > first_class;) {
            if (!assignment_trains_on_range(assignment, *fold, first[class], last[class])) {
                return class;
            }
        }
    }
    return NO_CLASS;
}

bool check_folds_have_classes(const Dataset *data, const FoldAssignment *assignment, Arena *arena) {
    const Classes *classes = &data->classes;
    size_t fold, training[MAX_CLASSES] = {}, all[MAX_CLASSES] = {};
    size_t absent = find_absent_class(data, assignment, 0, classes->count, &fold);
    if (absent == NO_CLASS) {
        return job_continues(data->table->job);
    }
    for (size_t i = 0; i < assignment->order.count && job_continues_at(data->table->job, i); i++) {
        size_t class = get_class(data, assignment->order.rows[i]);
        all[class]++;
        training[class] += assignment_trains_on_range(assignment, fold, i, i);
    }
    const char *advice =
        assignment->is_in_time_order
            ? "use fewer folds, so that the first trains on more of the rows"
            : arena_format(arena, "pass folds such as '{\"k\":5,\"stratify\":\"%s\"}'",
                           FORMAT_EXCERPT(data->table->target->name));
    return advice && job_continues(data->table->job) &&
           FAIL(arena->error, "fold %zu would train %s, with %s (of %s in all); %s", fold + 1,
                classes->count == 2 ? "on one class only" : "without a class",
                format_class_counts(classes, training, absent, arena),
                format_class_counts(classes, all, absent, arena), advice);
}

bool check_folds_have_nonzero(const Dataset *data, const FoldAssignment *assignment, Arena *arena) {
    size_t fold;
    if (find_absent_class(data, assignment, 1, 2, &fold) == NO_CLASS) {
        return job_continues(data->table->job);
    }
    return FAIL(arena->error,
                "fold %zu would train only on rows where \"%s\" is 0; use more rows, or "
                "folds that share out the others",
                fold + 1, FORMAT_EXCERPT(data->table->target->name));
}
