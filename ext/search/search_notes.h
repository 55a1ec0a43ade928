/* The column search_notes: what a user should know of a finished search. */
#pragma once

#include "search/search.h"
#include "util/notes.h"

typedef struct {
    Notes notes;
    /* Says that the best point is not clearly better than the baseline, or is NULL. It is separate
     * since in a comparison another learner may disprove it. */
    const char *weak_fit;
} SearchNotes;

/* The search needs the extra `refits`, and its rows must still be stored. */
bool write_search_notes(Search *search, Arena *arena, SearchNotes *result);
