/* The interface between search and learner. A new learner is a directory and a line in registry.c.
 *
 * A learner first prepares the state common to an assignment's folds, then fits the grid's points
 * on one fold's training rows at a time. It never sees a score. A refit is one more fold. */
#pragma once

#include "objective/family.h"
#include "util/job.h"

constexpr int MAX_PARAMETERS = 7;
constexpr int MAX_LEARNER_OPTIONS = 4;

typedef struct {
    double value[MAX_PARAMETERS]; /* in the order of the learner's parameters; the rest are 0 */
} ParameterSet;

/* How a parameter's values are spaced, in a grid and along the axis of a plot. */
typedef enum { SCALE_LOG, SCALE_LINEAR, SCALE_INTEGER } Scale;

typedef struct {
    const char *name;
    const char *description;
    Scale scale;
    double min, max;
    const char *range;      /* min and max as text */
    const double *defaults; /* NULL if the learner's automatic_values chooses them */
    size_t default_count;
} Parameter;

typedef struct Learner Learner;

/* A key of the `options` argument that only some learners take. Its value is one of the choices,
 * and by default the first. */
typedef struct {
    const char *key;
    const char *const *choices;
    size_t choice_count;
    /* Optional, for a choice of loss: by choice, the learner that replaces this one. They
     * differ only in their family. */
    const Learner *const *variants;
} LearnerOption;

typedef struct {
    const Learner *learner;
    const Dataset *data;
    bool standardize;
    int32_t seed;
    size_t choices[MAX_LEARNER_OPTIONS]; /* for each of the learner's options */
    bool needs_df;                       /* for a refit; if false, a fit's df is unspecified */
    /* Distinct, and sorted by the later parameters and then from the simplest model on. */
    const ParameterSet *points;
    size_t point_count;
    Job *job;
} Problem;

/* An estimate, made before anything is allocated. */
typedef struct {
    double shared_bytes, solver_bytes;
    double requested_cache_bytes; /* optional cache memory per solver */
    double operations;            /* arithmetic, over all the folds */
    size_t scratch_per_row;       /* doubles that the fit's predict needs; exact */
    bool rereads_rows;            /* in many passes, so reordering rows is faster */
} Cost;

/* `count` values, in arithmetic progression if `is_even`, else geometric. */
typedef struct {
    double from, to;
    size_t count;
    bool is_even;
} ValueRange;

/* The arguments of one call of a learner's `fit`. */
typedef struct {
    size_t fold;
    PointRange points; /* all of them, unless the learner is staged */
} FitTask;

/* One of a learner's solvers. The methods are as in Learner. */
typedef struct {
    Cost (*cost)(const Problem *problem, const FoldAssignment *assignment);
    void *(*prepare)(const Problem *problem, const FoldAssignment *assignment, size_t workers,
                     Arena *arena);
    void *(*new_solver)(const void *prepared, size_t cache_bytes, Arena *arena);
    const Fit *(*fit)(void *solver, FitTask task);
} Algorithm;

typedef struct {
    size_t rows;
    const char *advice; /* goes before "search a sample" in the error message; may be empty */
} RowLimit;

struct Learner {
    const char *name;    /* the suffix of cv_ in SQL */
    const char *title;   /* of a summary or a plot: "Elastic net" */
    const char *summary; /* follows "Cross-validate" in the shell's help: "the elastic net" */
    const Family *family;
    const LearnerOption *options;
    size_t option_count;
    const Parameter *parameters;
    size_t parameter_count;
    bool larger_is_simpler; /* of the first parameter */
    bool takes_missing;     /* it handles missing numbers without imputation */
    bool fits_sums;         /* it can fit from each fold's moments, without rows */
    /* One fit yields every value of the first parameter, such as boosting's tree counts. Points
     * that differ in another parameter are then separate tasks, on any thread. */
    bool is_staged;
    size_t compared_up_to; /* the maximum rows for cv_compare to include it by default; 0: never */

    /* Optional. The maximum row count, given the options. */
    RowLimit (*row_limit)(const Problem *problem);

    /* Optional. Whether a parameter has no effect, given the options. */
    bool (*ignores)(const Problem *problem, size_t parameter);

    /* The default values of a parameter that lists none, given the point's other parameters. The
     * problem has no points yet. *memo is NULL at first, and caches state between calls. */
    bool (*automatic_values)(const Problem *problem, size_t parameter, const ParameterSet *point,
                             void **memo, ValueRange *range, Arena *arena);

    Cost (*cost)(const Problem *problem, const FoldAssignment *assignment);

    /* NULL on failure. The problem and the assignment outlive the result. */
    void *(*prepare)(const Problem *problem, const FoldAssignment *assignment, size_t workers,
                     Arena *arena);

    /* One worker's workspace. `cache_bytes` must not affect any result. NULL
     * on failure. */
    void *(*new_solver)(const void *prepared, size_t cache_bytes, Arena *arena);

    /* Runs on any thread, and cannot fail: a point that has no fit predicts NaN. The result is
     * valid until the solver's next fit, and must not depend on its earlier ones. If the job is
     * cancelled the result is not used. */
    const Fit *(*fit)(void *solver, FitTask task);

    /* Optional. Replaces the four methods above for a learner with several solvers. The choice must
     * not depend on threads or memory. */
    const Algorithm *(*select_solver)(const Problem *problem, const FoldAssignment *assignment);

    /* For a staged learner: copies a refit out of the solver's workspace; NULL on failure. */
    const Fit *(*copy_fit)(const Fit *refit, Arena *arena);

    /* Optional. A fit on all the rows, which predicts each as if it had been left out. */
    const Fit *(*fit_hat)(void *solver);
};

extern const Learner *const LEARNERS[];
extern const size_t LEARNER_COUNT;

/* Returns NULL and sets `error` if `name` is unknown. */
const Learner *learner_find(const char *name, Error *error);

/* Likewise. The error also suggests `extra_name`, which the caller accepts, unless it is NULL. */
const Learner *learner_find_or_suggest(const char *name, const char *extra_name, Error *error);

/* Returns the option named `key`, or NULL. */
const LearnerOption *learner_find_option(const Learner *learner, const char *key);

/* The learner's option that has variants, or NULL. */
const LearnerOption *learner_get_variant_option(const Learner *learner);

/* The variant that the JSON object `options` selects. It is `learner` if that option is absent, and
 * the default variant if it is null or invalid. */
const Learner *learner_select_variant(const Learner *learner, json_t *options);

/* The metric columns of a registered learner's family, then those that only its variants have; NULL
 * after the last. Sets *family to the one that has the metric column. */
const MetricColumn *learner_get_metric_column(const Learner *learner, size_t index,
                                              const Family **family);

static inline const Objective *problem_get_objective(const Problem *problem) {
    const Family *family = problem->learner->family;
    return problem->data->classes.count > 2 ? family->multiclass_objective : family->objective;
}

static inline bool problem_ignores(const Problem *problem, size_t parameter) {
    return problem->learner->ignores && problem->learner->ignores(problem, parameter);
}

/* Returns the result of the learner's select_solver, or else its four methods. */
Algorithm problem_select_algorithm(const Problem *problem, const FoldAssignment *assignment);

/* Returns the points equal to `point` in all but the first parameter. */
PointRange problem_get_path(const Problem *problem, size_t point);

/* Returns the points fitted together with `point`. */
static inline PointRange problem_get_group(const Problem *problem, size_t point) {
    return problem->learner->is_staged ? problem_get_path(problem, point)
                                       : (PointRange){0, problem->point_count};
}
