/* Finds one or two features that nearly determine the target. It reads a sample of the rows and
 * fits nothing, so the result is the same for every learner. */
#pragma once

#include "features/dataset.h"

typedef struct {
    const Column *columns[2];
    size_t count;       /* 0 if there are none */
    bool is_conclusive; /* with none: the target varies enough for them to have been found */
} Leak;

/* `time` is the column of a time split, or NULL. It is never named. */
bool find_leak(const Dataset *data, RowList sample, const Column *time, Arena *arena, Leak *leak);
