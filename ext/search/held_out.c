#include "search/held_out.h"

bool held_out_init(HeldOut *held_out, const Table *table, size_t outputs, Arena *arena) {
    size_t rows = table->store.count;
    held_out->fold = arena_allocate_bulk(arena, rows * sizeof(uint32_t));
    held_out->outputs =
        outputs ? arena_allocate_bulk(arena, rows * outputs * sizeof(double)) : nullptr;
    return !arena->failed;
}

bool held_out_next(HeldOut *held_out, Splitter *splitter, const Problem *problem, Error *error) {
    Arena scratch = {.error = error};
    FoldAssignment assignment;
    bool ok = splitter_next(splitter, &scratch, &assignment) &&
              assignment_label_rows(&assignment, splitter->table->job, held_out->fold);
    if (ok && problem) {
        FoldExecutor *executor = executor_open(problem, &assignment, (Reserve){}, &scratch);
        ok = executor &&
             executor_run_folds(executor, (FoldVisitor){.outputs.outputs = held_out->outputs});
    }
    arena_free(&scratch);
    return ok;
}
