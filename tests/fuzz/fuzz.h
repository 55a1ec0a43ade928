/* Fuzz target helpers. A target aborts if an invariant is violated. */
#pragma once

#include <sqlite3.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

void require(bool holds, const char *invariant);

/* One database for the whole run, with kfold and a small table `t` of every kind of column. */
sqlite3 *fuzz_database();

typedef struct {
    const uint8_t *bytes;
    size_t count; /* 0 is bound as NULL */
} Argument;

/* Runs a query with a timeout. It may fail, but must not write or leave anything open. */
void fuzz_query(const char *sql, const Argument *arguments, int argument_count);
