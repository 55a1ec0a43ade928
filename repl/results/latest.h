/* Records the arguments of the most recent search, whether SQL or a dot command ran it. */
#pragma once

enum { SOURCE, TARGET, FOLDS, GRID, OPTIONS, SEARCH_ARGUMENTS };

typedef struct {
    const char *function;
    const char *arguments[SEARCH_ARGUMENTS]; /* as SQL literals */
    const char *call;                        /* SQL text of the whole call */
} LatestSearch;

void latest_init();
void latest_clear();

/* Returns NULL if no search has run. The result is valid until the next search. */
const LatestSearch *latest_get_search();
