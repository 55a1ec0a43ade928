/* cv_importance: one row per feature column, the most important first. */
#include "search/importance.h"
#include "sqlite/functions/functions.h"
#include "sqlite/sql_source.h"

static void add_rows(Call *call) {
    SearchSpec *spec = read_model_search(call);
    SqlSource *source = set_up_row_search(call, spec, false);
    const Importance *features =
        source ? find_importance(&spec->problem, &source->base.splitter, &call->arena) : nullptr;
    size_t count = features ? transformer_count_columns(&spec->data.transformer) : 0;
    double positive_total = 0;
    for (size_t i = 0; i < count; i++) {
        positive_total += fmax(0, features[i].loss_increase);
    }
    for (size_t i = 0; i < count; i++) {
        double importance = features[i].loss_increase;
        ADD_CELLS(call,
                  datum_text(spec->data.transformer.features[features[i].feature].column->name),
                  datum_real(importance), datum_real(features[i].standard_error),
                  datum_real(importance > 0 ? importance / positive_total : 0));
    }
}

const SqlFunction CV_IMPORTANCE = {
    .name = "cv_importance",
    .arguments = {"model", "source", "folds", "options"},
    .required = 2,
    .reads_source = true,
    .columns = "feature TEXT, importance REAL, importance_se REAL, share REAL",
    .add_rows = add_rows,
};
