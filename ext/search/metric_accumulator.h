/* Turns the scores of one repeat's folds into a search's metric columns and diagnostics. */
#pragma once

#include "search/search.h"

/* Runs the executor's folds as repeat number `repeat`, from 0, and adds them to the search. */
bool accumulate_repeat(Search *search, size_t repeat, FoldExecutor *executor, Arena *arena);
