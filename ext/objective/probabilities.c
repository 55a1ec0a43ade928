#include "objective/probabilities.h"

double compute_roc_auc(const double *predictions, const double *signed_weights, size_t count,
                       SortItem *items, Job *job) {
    for (uint32_t i = 0; i < count && job_continues_at(job, i); i++) {
        items[i] = (SortItem){sort_key(predictions[i]), i};
    }
    sort_items(items, items + count, count, job);
    double positives = 0, negatives = 0, wins = 0, tied_positives = 0, tied_negatives = 0;
    for (size_t i = 0; i < count && job_continues_at(job, i); i++) {
        double weight = signed_weights[items[i].index];
        tied_positives += (fabs(weight) + weight) / 2;
        tied_negatives += (fabs(weight) - weight) / 2;
        if (i + 1 == count || items[i + 1].key != items[i].key) {
            wins += tied_positives * (negatives + tied_negatives / 2);
            positives += tied_positives;
            negatives += tied_negatives;
            tied_positives = tied_negatives = 0;
        }
    }
    return wins / (positives * negatives);
}
