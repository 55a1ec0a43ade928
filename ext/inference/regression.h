/* Unpenalized regression on complete rows, as docs/regression.md defines it. It reads the table's
 * cells and has no Transformer, so it has no imputed values and no derived terms. */
#pragma once

#include "objective/family.h"
#include "search/data_source.h"

/* A column of the design matrix. That of a reference level is 0 in every row. */
typedef struct {
    const char *name;
    const Column *column; /* NULL for the intercept */
    const Value *level;   /* NULL unless `column` is a category */
    uint32_t code;        /* of the level */
    bool is_reference;
    double estimate, se; /* NaN where undefined */
} RegressionTerm;

typedef struct {
    Request request;
    const Family *family;     /* NULL until regression_load, unless it is an option */
    const char *cluster_name; /* or NULL */
    bool is_robust;           /* also if there are clusters */
    /* Set by regression_load: */
    Table *table;
    Column *cluster;
    RowList rows; /* each cluster's are consecutive */
    RegressionTerm *terms;
    size_t term_count, cluster_count;
    double df; /* set by regression_fit; infinite for the normal distribution */
} Regression;

/* Call in this order. `json` may be NULL, and `source` is opened on regression->request. */
bool regression_read_options(Regression *regression, json_t *json, Arena *arena);
bool regression_load(Regression *regression, DataSource *source);
bool regression_fit(Regression *regression);

/* Fails unless the row count exceeds `coefficient_count`. */
bool regression_check_rows(const Regression *regression, size_t coefficient_count);

/* For Student's t with `df` >= 1, or the normal if `df` is infinite: P(|T| > |statistic|), with a
 * small relative error in the far tail too; and the 0.975 quantile. */
double compute_p_value(double statistic, double df);
double compute_critical_value(double df);
