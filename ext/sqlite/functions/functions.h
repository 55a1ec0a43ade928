/* Everything that kfold adds to SQL. */
#pragma once

#include "sqlite/arguments.h"
#include "sqlite/function.h"

/* Registered once per learner. */
extern const SqlFunction CV_SEARCH;

extern const SqlFunction CV_COLUMNS, CV_FOLDS, CV_PREDICT, CV_SCORES, CV_NESTED, CV_LEARNERS,
    CV_METRICS, CV_COMPARE, CV_IMPORTANCE, CV_THRESHOLDS, MODEL_COEF, MODEL_PREDICT,
    MODEL_PREDICT_ROW, MODEL_SQL, MOMENTS_SQL, REGRESS, GRID_LOG, GRID_LINEAR;

/* Registered only for the kfold shell. */
extern const SqlFunction KFOLD_WHERE, KFOLD_SPLIT_WORDS, KFOLD_HAS_COEFFICIENTS, KFOLD_WARNINGS;

/* A descriptor's `declare` that appends a column per metric, in the order of get_metric_name_at. */
void declare_metric_columns(sqlite3_str *columns, const Learner *learner);

/* mse, auc and the other metrics of (observed, predicted). */
int aggregates_register(sqlite3 *db);

/* With this affinity the class 1 equals the text '1', which is how the sqlite3 shell imports it. */
#define CLASS_TYPE "NUMERIC"

/* Returns the hidden column `probabilities`. A stream that is being recorded is asked for every
 * column, so this is NULL unless `is_used`. */
Datum format_probabilities(const Response *response, bool is_used);
