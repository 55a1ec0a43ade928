#include "commands/functions.h"

#include <string.h>

#include "sql/rows.h"

#define SEARCH "source, target [, folds [, grid [, options]]]"
#define BEST "cv_ridge('seals', 'age') cv"
#define PAIRS "observed, predicted"
#define HELD_OUT(metric)                                                                           \
    "SELECT " metric "(observed, predicted) FROM " BEST                                            \
    ", cv_predict(cv.model, 'seals') WHERE cv.best;"

static const FunctionHelp OTHER_FUNCTIONS[] = {
    {"cv_learners", "", "The learners and their parameters", "SELECT * FROM cv_learners;"},
    {"cv_metrics", "", "The columns of scores that each search has", "SELECT * FROM cv_metrics;"},
    {"cv_columns", "source, target [, folds [, options]]",
     "What a search would do with each column, and why",
     "SELECT * FROM cv_columns('seals', 'age');"},
    {"cv_folds", "source, target [, folds [, options]]", "The fold of each row",
     "SELECT * FROM cv_folds('seals', 'age', 5);"},
    {"cv_scores", "scores", "A grid point's scores in each fold",
     "SELECT s.* FROM " BEST ", cv_scores(cv.scores) s WHERE cv.best;"},
    {"cv_predict", "model, source [, folds [, options]]",
     "Each row's prediction from the fit that left it out",
     "SELECT p.* FROM " BEST ", cv_predict(cv.model, 'seals') p WHERE cv.best;"},
    {"cv_nested", "learner, " SEARCH, "Tune inside each fold's training rows, for an honest score",
     "SELECT * FROM cv_nested('ridge', 'seals', 'age', 5);"},
    {"cv_compare", "source, target [, folds [, learners [, options]]]",
     "Tune several learners on the same folds, and rank them",
     "SELECT name, rmse, gap_lo FROM cv_compare('seals', 'age');"},
    {"cv_importance", "model, source [, folds [, options]]",
     "How much a model relies on each column",
     "SELECT i.* FROM " BEST ", cv_importance(cv.model, 'seals') i WHERE cv.best;"},
    {"cv_thresholds", "model, source [, folds [, options]]",
     "What a classifier would flag at each probability",
     "SELECT t.* FROM cv_logistic('seals', 'age > 50', 5) cv, cv_thresholds(cv.model, 'seals') t "
     "WHERE cv.best;"},
    {"model_coef", "model", "A model's coefficients",
     "SELECT c.* FROM " BEST ", model_coef(cv.model) c WHERE cv.best;"},
    {"model_predict", "model, source [, options]", "A model's prediction for each row of a table",
     "SELECT p.* FROM " BEST ", model_predict(cv.model, 'seals') p WHERE cv.best;"},
    {"model_predict_row", "model, json", "A model's prediction for one row",
     "SELECT model_predict_row(model, json_object('weight', 60)) FROM cv_ridge('SELECT age, weight "
     "FROM seals', 'age') WHERE best;"},
    {"model_sql", "model [, engine]", "A model as a plain SQL expression",
     "SELECT model_sql(model) FROM cv_ridge('seals', 'age') WHERE best;"},
    {"moments_sql", "engine, table, sample, target [, folds [, options]]",
     "A query that sums a table on another engine, for a search here",
     "SELECT moments_sql('postgres', 'seals', 'seals', 'age', 5, '{\"key\":\"heart\"}');"},
    {"grid_log", "from, to, count", "Values evenly spaced in the logarithm",
     "SELECT grid_log(1000, 0.001, 7);"},
    {"grid_linear", "from, to, count", "Evenly spaced values", "SELECT grid_linear(0, 1, 5);"},
    {"mse", PAIRS, "Aggregate: the mean squared error", HELD_OUT("mse")},
    {"rmse", PAIRS, "Aggregate: the root of the mean squared error", HELD_OUT("rmse")},
    {"mae", PAIRS, "Aggregate: the mean absolute error", HELD_OUT("mae")},
    {"r2", PAIRS, "Aggregate: the share of the variance explained", HELD_OUT("r2")},
    {"log_loss", PAIRS, "Aggregate: the mean log loss of probabilities",
     "SELECT log_loss(age > 50, weight / 200.0) FROM seals;"},
    {"auc", PAIRS, "Aggregate: the area under the ROC curve",
     "SELECT auc(age > 50, weight) FROM seals;"},
    {"kfold_version", "", "The version", "SELECT kfold_version();"},
    {nullptr, nullptr, nullptr, nullptr},
};

static FunctionHelp describe_search(const Rows *learners, size_t row, Arena *arena) {
    const char *name = sql_format(arena, "cv_%s", rows_get_text(learners, row, "learner")),
               *parameters = rows_get_text(learners, row, "parameters");
    bool has_classes = strcmp(rows_get_text(learners, row, "predicts"), "class") == 0;
    return (FunctionHelp){name, SEARCH,
                          sql_format(arena, "Cross-validate %s, over %s",
                                     rows_get_text(learners, row, "summary"), parameters),
                          sql_format(arena, "SELECT %s, %s FROM %s('seals', %Q) WHERE best;",
                                     parameters, rows_get_text(learners, row, "loss"), name,
                                     has_classes ? "age > 50" : "age")};
}

const FunctionHelp *list_functions(sqlite3 *db, Arena *arena) {
    const Rows *learners = rows_query(
        db, arena,
        "SELECT learner, summary, loss, predicts, group_concat(parameter, ', ') AS parameters "
        "FROM cv_learners GROUP BY learner ORDER BY min(rowid)");
    size_t others = sizeof OTHER_FUNCTIONS / sizeof *OTHER_FUNCTIONS;
    FunctionHelp *functions =
        learners ? NEW(arena, FunctionHelp, learners->count + others) : nullptr;
    if (!functions) {
        return nullptr;
    }
    for (size_t i = 0; i < learners->count; i++) {
        functions[i] = describe_search(learners, i, arena);
    }
    memcpy(functions + learners->count, OTHER_FUNCTIONS, sizeof OTHER_FUNCTIONS);
    return arena->failed ? nullptr : functions;
}
