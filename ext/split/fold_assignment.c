#include "split/fold_assignment.h"

#include "util/numeric.h"

TrainingRows training_rows(const FoldAssignment *assignment, size_t fold) {
    RowList before = row_range(assignment->order, 0, assignment->folds[fold].train_end);
    RowList after =
        row_range(assignment->order, assignment->folds[fold].train_resume, assignment->order.count);
    return (TrainingRows){{before, after}, before.count + after.count};
}

bool assignment_training_list(const FoldAssignment *assignment, size_t fold, Job *job, Arena *arena,
                              RowList *list) {
    TrainingRows training = training_rows(assignment, fold);
    size_t end = 0, count = 0;
    for (size_t i = 0; i < assignment->order.count && job_continues_at(job, i); i++) {
        end = size_max(end, (size_t)assignment->order.rows[i] + 1);
    }
    Row *rows = arena_allocate_bulk(arena, (training.count + 1) * sizeof(Row));
    bool *trains = NEW(arena, bool, end);
    if (!rows || !trains) {
        return false;
    }
    for (const RowList *part = training.parts; part < training.parts + TRAINING_PARTS; part++) {
        for (size_t i = 0; i < part->count && job_continues_at(job, i); i++) {
            trains[part->rows[i]] = true;
        }
    }
    for (size_t row = 0; row < end && job_continues_at(job, row); row++) {
        rows[count] = (Row)row;
        count += trains[row];
    }
    arena_release(arena, trains);
    *list = (RowList){rows, count};
    return job_continues(job);
}

bool assignment_label_rows(const FoldAssignment *assignment, Job *job, uint32_t *fold_of_row) {
    for (size_t i = 0; i < assignment->order.count && job_continues_at(job, i); i++) {
        fold_of_row[assignment->order.rows[i]] = assignment->is_hat ? (uint32_t)i + 1 : 0;
    }
    for (size_t fold = 0; fold < assignment->fold_count && !assignment->is_hat; fold++) {
        RowList tested = test_rows(assignment, fold);
        for (size_t i = 0; i < tested.count && job_continues_at(job, i); i++) {
            fold_of_row[tested.rows[i]] = (uint32_t)fold + 1;
        }
    }
    return job_continues(job);
}
