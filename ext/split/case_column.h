/* A case column is a category or an identifier within whose values the target never varies, such as
 * the patient in a table of visits with one outcome per patient. */
#pragma once

#include "data/table.h"

typedef struct {
    Column *column;      /* NULL if there is none */
    size_t repeat_count; /* the sampled rows that repeat an earlier row's value */
    bool is_measurement; /* numbers or dates that are not consecutive codes */
} CaseColumn;

/* Finds the case column with the most repeats in `sample`, and verifies it on all `rows`.
 * `mode_fraction` is the fraction of the rows that have the most frequent target. */
bool find_case_column(const Table *table, size_t feature_count, RowList rows, RowList sample,
                      double mode_fraction, Arena *arena, CaseColumn *result);
