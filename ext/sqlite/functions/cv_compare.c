/* cv_compare: one row per candidate, the best first. */
#include "search/comparison.h"
#include "sqlite/functions/functions.h"
#include "sqlite/kfold.h"
#include "sqlite/sql_source.h"
#include "util/numeric.h"

static void add_candidate(Call *call, const Comparison *comparison, size_t rank) {
    static const char *const metrics[] = {"rmse", "mae", "r2", "accuracy", "auc_mean"};
    const CandidateResult *best = comparison->results, *result = best + rank;
    ADD_CELLS(call, datum_text(result->candidate->name),
              datum_text(result->candidate->spec.problem.learner->name),
              datum_json_text(result->params), datum_real(result->loss));
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        ADD_CELLS(call, datum_real(get_candidate_metric(result, metrics[i])));
    }
    double gap = best->ranking_score - result->ranking_score, margin = result->gap.margin;
    ADD_CELLS(call, datum_real(gap), datum_real(gap - margin), datum_real(gap + margin),
              isnan(gap) ? (Datum){} : datum_count(result->gap.folds_lost));
    CorrectedScores corrected = rank == 0 ? comparison->corrected : (CorrectedScores){NAN, NAN};
    ADD_CELLS(call, datum_integer(rank == 0), datum_text(result->notes),
              datum_json_text(result->model), datum_json_text(result->scores),
              datum_real(corrected.loss), datum_real(corrected.rmse));
}

static void add_rows(Call *call) {
    Comparison *comparison = NEW(&call->arena, Comparison, 1);
    Request *request = NEW(&call->arena, Request, 1);
    json_t *learners;
    if (!comparison || !request || !read_request(call, OPTIONS_OF_SEARCH, nullptr, request) ||
        !read_json_argument(call, "learners", &learners) ||
        !check_comparison_split(request, &call->error)) {
        return;
    }
    comparison->outputs =
        (ComparisonOutputs){.notes = call_uses(call, "search_notes"),
                            .model = call_uses(call, "model"),
                            .scores = call_uses(call, "scores"),
                            .corrected_scores = call_uses(call, "corrected_loss corrected_rmse")};
    comparison->source = open_data_source(call, request);
    if (!comparison->source || !run_comparison(comparison, learners)) {
        return;
    }
    for (size_t rank = 0; rank < comparison->candidates.count; rank++) {
        add_candidate(call, comparison, rank);
    }
    if (kfold_observer.searched) {
        kfold_observer.searched(call->name, call->arguments);
    }
}

const SqlFunction CV_COMPARE = {
    .name = "cv_compare",
    .arguments = {"source", "target", "folds", "learners", "options"},
    .required = 2,
    .reads_source = true,
    .columns =
        "name TEXT, learner TEXT, params TEXT, loss REAL, rmse REAL, mae REAL, r2 REAL, "
        "accuracy REAL, auc_mean REAL, gap REAL, gap_lo REAL, gap_hi REAL, folds_lost INTEGER, "
        "best INTEGER, search_notes TEXT, model TEXT HIDDEN, scores TEXT HIDDEN, "
        "corrected_loss REAL, corrected_rmse REAL",
    .add_rows = add_rows,
};
