/* Sorts a dictionary's values, of any count. */
#pragma once

#include "util/dictionary.h"

/* Every code, in the order of value_compare. NULL on failure, or if the dictionary's job is
 * cancelled. */
uint32_t *sort_codes(const Dictionary *dictionary, Arena *arena);

/* Sort keys for that order: missing values first, then numbers by sort_key, then text. */
constexpr uint64_t MISSING_KEY = 0;
constexpr uint64_t FIRST_TEXT_KEY = 0xfff8000000000000;
