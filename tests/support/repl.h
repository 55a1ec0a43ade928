/* Runs the kfold program, and returns stdout and stderr combined. */
#pragma once

#include "support/test.h"

const char *run_repl(const char *const *arguments, const char *input, bool succeeds);

/* Pass the program's arguments. They assert success and failure respectively. */
#define kfold(...) run_repl((const char *[]){REPL, __VA_ARGS__, nullptr}, nullptr, true)
#define kfold_fails(...) run_repl((const char *[]){REPL, __VA_ARGS__, nullptr}, nullptr, false)

/* Returns `output` after its first line, the import report. */
static inline const char *skip_import_report(const char *output) {
    return strchr(output, '\n') + 1;
}

/* Lets examples that read data/ and write files run in the scratch directory. Not on Windows. */
void link_data_into_scratch();
