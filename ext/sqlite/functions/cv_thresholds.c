/* cv_thresholds: one row per threshold, from none flagged to all. */
#include "search/thresholds.h"
#include "sqlite/functions/functions.h"
#include "sqlite/sql_source.h"

static bool check_is_classifier(const Learner *learner, Error *error) {
    return learner->family->reports_positive ||
           FAIL(error,
                "thresholds are for a model of classes, and %s predicts a %s; search a comparison "
                "such as 'price > 100' with cv_logistic",
                learner->name, learner->family->predicts);
}

static bool check_has_positive(const Classes *classes, Error *error) {
    return classes->positive != NO_CLASS ||
           FAIL(error,
                "with %zu classes, say which to flag: pass the option positive, as in "
                "'{\"positive\":%s}'",
                classes->count, format_value_excerpt(classes->labels).text);
}

static void add_rows(Call *call) {
    SearchSpec *spec = read_model_search(call);
    SqlSource *source = spec && check_is_classifier(spec->problem.learner, &call->error)
                            ? set_up_row_search(call, spec, false)
                            : nullptr;
    ThresholdCounts counts = {};
    if (!source || !check_has_positive(&spec->data.classes, &call->error) ||
        !count_thresholds(&spec->problem, &source->base.splitter, &counts, &call->arena)) {
        return;
    }
    for (size_t i = 0; i < counts.count && job_continues_at(&call->job, i); i++) {
        double positives = counts.true_positives[counts.count - 1];
        double negatives = counts.false_positives[counts.count - 1];
        double tp = counts.true_positives[i], fp = counts.false_positives[i];
        double flagged = tp + fp, precision = tp / flagged;
        ADD_CELLS(call, datum_real(counts.thresholds[i]), datum_real(flagged), datum_real(tp),
                  datum_real(fp), datum_real(positives - tp), datum_real(negatives - fp),
                  datum_real(precision), datum_real(tp / positives),
                  datum_real(2 * tp / (flagged + positives)),
                  datum_real(precision * (positives + negatives) / positives));
    }
}

const SqlFunction CV_THRESHOLDS = {
    .name = "cv_thresholds",
    .arguments = {"model", "source", "folds", "options"},
    .required = 2,
    .reads_source = true,
    .columns = "threshold REAL, flagged REAL, true_positives REAL, false_positives REAL, "
               "false_negatives REAL, true_negatives REAL, precision REAL, recall REAL, f1 REAL, "
               "lift REAL",
    .add_rows = add_rows,
};
