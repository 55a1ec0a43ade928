#include "support/learners.h"

#include "learn/learner.h"
#include "support/test.h"

static double clamp_to_range(const Parameter *parameter, double value) {
    return fmin(fmax(value, parameter->min), parameter->max);
}

/* Integer parameters count iterations or rows, so their defaults are too large for test tables. */
static double get_second_value(const Parameter *parameter) {
    if (strcmp(parameter->name, "column_share") == 0) {
        return 1; /* so that a useless column does not change the fit */
    }
    if (parameter->scale == SCALE_INTEGER && strcmp(parameter->name, "batch_size") != 0) {
        return clamp_to_range(parameter, 2);
    }
    return parameter->default_count == 1 ? parameter->defaults[0] : clamp_to_range(parameter, 0.2);
}

static RegisteredLearner describe_learner(const Learner *learner) {
    const Parameter *first = learner->parameters;
    bool is_whole = first->scale == SCALE_INTEGER;
    const char *members = "", *columns = "";
    for (const Parameter *later = first + 1; later < first + learner->parameter_count; later++) {
        members = format("%s,\"%s\":%g", members, later->name, get_second_value(later));
        columns = format("%s, %g AS %s", columns, get_second_value(later), later->name);
    }
    double value = clamp_to_range(first, is_whole ? 4 : 0.1),
           other = clamp_to_range(first, is_whole ? 2 : 0.5);
    return (RegisteredLearner){.name = learner->name,
                               .loss = learner->family->metric_names[LOSS_METRIC],
                               .has_classes = learner->family->link->has_classes,
                               .is_whole = is_whole,
                               .point = format("{\"%s\":%g%s}", first->name, value, members),
                               .pair =
                                   format("{\"%s\":[%g,%g]%s}", first->name, value, other, members),
                               .rest = columns,
                               .first = first->name};
}

const RegisteredLearner *list_learners() {
    static RegisteredLearner learners[MAX_LEARNERS + 1];
    assert_true(LEARNER_COUNT <= MAX_LEARNERS);
    for (size_t i = 0; i < LEARNER_COUNT; i++) {
        learners[i] = describe_learner(LEARNERS[i]);
    }
    return learners;
}
