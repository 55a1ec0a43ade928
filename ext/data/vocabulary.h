/* Recognises columns of words or of list items, and chooses their most frequent ones. The target is
 * not used. Such a column has ROLE_CATEGORY, so each distinct text keeps its code. */
#pragma once

#include "data/table.h"

constexpr int MAX_WORDS = 500;            /* of one column */
constexpr int MAX_WORDS_PER_TABLE = 1000; /* engines limit the columns of a query */
constexpr int DEFAULT_MIN_LEVEL_ROWS = 5;

struct Vocabulary {
    char separator; /* of items; 0 for words */
    Value *words;   /* the most frequent first */
    size_t count;
};

static inline size_t get_min_level_rows(const Column *column) {
    return column->min_level_rows ? column->min_level_rows : DEFAULT_MIN_LEVEL_ROWS;
}

/* Returns the value to split for a code of `column`. */
Value get_splittable_value(const Column *column, size_t code);

/* Sets column->vocabulary if the option `text` names the column, if it holds lists, or if it holds
 * words and `has_many_levels`. Its numbers must be encoded. Fails only if memory ran out. */
bool infer_vocabulary(const Table *table, Column *column, bool has_many_levels);

/* For a dictionary that has reached its limit after `rows` rows: raises the limit if the column
 * could still be a feature. Modifies only the column. Fails only if out of memory. */
bool extend_dictionary(Column *column, size_t rows);
