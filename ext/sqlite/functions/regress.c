/* regress: unpenalized estimates, with standard errors, tests and 95% Wald intervals. */
#include "inference/regression.h"
#include "sqlite/functions/functions.h"
#include "sqlite/sql_source.h"

static void add_rows(Call *call) {
    Regression *fit = NEW(&call->arena, Regression, 1);
    json_t *options;
    if (!fit || !read_json_argument(call, "options", &options) ||
        !regression_read_options(fit, options, &call->arena)) {
        return;
    }
    options_apply(&fit->request.options, &call->job);
    fit->request.source = read_text_argument(call, "source", A_SOURCE);
    fit->request.target = read_text_argument(call, "target", "a column's name or an expression");
    SqlSource *source = call_has_failed(call) ? nullptr : open_row_source(call, &fit->request);
    if (!source || !regression_load(fit, &source->base) || !regression_fit(fit)) {
        return;
    }
    double critical_value = compute_critical_value(fit->df);
    for (const RegressionTerm *term = fit->terms; term < fit->terms + fit->term_count; term++) {
        double statistic = term->estimate / term->se, margin = critical_value * term->se;
        ADD_CELLS(call, datum_text(term->name),
                  datum_text(term->column ? term->column->name : nullptr), datum_label(term->level),
                  datum_real(term->estimate), datum_real(term->se), datum_real(statistic),
                  datum_real(compute_p_value(statistic, fit->df)),
                  datum_real(term->estimate - margin), datum_real(term->estimate + margin),
                  datum_count(fit->rows.count));
    }
}

const SqlFunction REGRESS = {
    .name = "regress",
    .arguments = {"source", "target", "options"},
    .required = 2,
    .reads_source = true,
    .columns = "term TEXT, feature TEXT, level, estimate REAL, se REAL, statistic REAL, p_value "
               "REAL, low REAL, high REAL, n INTEGER",
    .add_rows = add_rows,
};
