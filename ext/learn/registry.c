/* The list of learners. */
#include "learn/learner.h"
#include "util/numeric.h"

#define EACH_LEARNER(X)                                                                            \
    X(RIDGE)                                                                                       \
    X(LASSO)                                                                                       \
    X(ELASTIC_NET)                                                                                 \
    X(SVR)                                                                                         \
    X(LOGISTIC)                                                                                    \
    X(POISSON)                                                                                     \
    X(BOOST)                                                                                       \
    X(BOOST_CLASSIFIER)                                                                            \
    X(MLP)                                                                                         \
    X(MLP_CLASSIFIER)

#define DECLARE(learner) extern const Learner learner;
#define ADDRESS(learner) &(learner),

EACH_LEARNER(DECLARE)

const Learner *const LEARNERS[] = {EACH_LEARNER(ADDRESS)};
const size_t LEARNER_COUNT = COUNT_OF(LEARNERS);

const Learner *learner_find(const char *name, Error *error) {
    return learner_find_or_suggest(name, nullptr, error);
}

const Learner *learner_find_or_suggest(const char *name, const char *extra_name, Error *error) {
    Suggester learners = {.unknown = name};
    for (size_t i = 0; i < LEARNER_COUNT; i++) {
        if (names_equal(name, LEARNERS[i]->name)) {
            return LEARNERS[i];
        }
        suggester_add(&learners, LEARNERS[i]->name);
    }
    if (extra_name) {
        suggester_add(&learners, extra_name);
    }
    (void)FAIL(error, "there is no learner \"%s\"; %s", FORMAT_EXCERPT(name),
               suggester_format_advice(&learners, "learners").text);
    return nullptr;
}

const LearnerOption *learner_find_option(const Learner *learner, const char *key) {
    for (size_t i = 0; i < learner->option_count; i++) {
        if (names_equal(key, learner->options[i].key)) {
            return &learner->options[i];
        }
    }
    return nullptr;
}

const LearnerOption *learner_get_variant_option(const Learner *learner) {
    for (size_t i = 0; i < learner->option_count; i++) {
        if (learner->options[i].variants) {
            return &learner->options[i];
        }
    }
    return nullptr;
}

const Learner *learner_select_variant(const Learner *learner, json_t *options) {
    const LearnerOption *option = learner_get_variant_option(learner);
    const char *key;
    json_t *value;
    json_object_foreach(options, key, value) {
        if (option && names_equal(key, option->key)) {
            size_t choice = json_is_string(value) ? option->choice_count - 1 : 0;
            while (choice > 0 && !names_equal(json_string_value(value), option->choices[choice])) {
                choice--;
            }
            learner = option->variants[choice];
        }
    }
    return learner;
}

const MetricColumn *learner_get_metric_column(const Learner *learner, size_t index,
                                              const Family **family) {
    const LearnerOption *option = learner_get_variant_option(learner);
    for (size_t variant = 0; variant < (option ? option->choice_count : 1); variant++) {
        *family = (option ? option->variants[variant] : learner)->family;
        for (size_t i = 0; i < (*family)->metric_column_count; i++) {
            const MetricColumn *metric_column = &(*family)->metric_columns[i];
            bool is_new =
                variant == 0 || family_find_metric_column(learner->family, metric_column->name) ==
                                    learner->family->metric_column_count;
            if (is_new && index-- == 0) {
                return metric_column;
            }
        }
    }
    return nullptr;
}
