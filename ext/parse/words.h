/* The parser's vocabulary of words and symbols. New entries go in the table in words.c. */
#pragma once

#include "util/text.h"

typedef enum {
    WORD_MARKER, /* denotes a missing number or date */
    WORD_INFINITY,
    WORD_UNIT,      /* the only kind in which case matters */
    WORD_MAGNITUDE, /* a multiplier, in a column that mixes them */
    WORD_BOUND,     /* denotes < or > before or after a number */
    WORD_MONTH,
    WORD_WEEKDAY,
    WORD_FILLER, /* ignored between date fields or after the day */
    WORD_ZONE,
} WordKind;

/* The `meaning` of a marker, and of a unit. That of a month is its number; of a magnitude, its
 * power of ten, or 0 if that is ambiguous; and of a zone, its minutes ahead of UTC. */
enum { MARKER_ONLY, MARKER_OR_CLASS };
enum { UNIT_MEASURE, UNIT_CURRENCY, UNIT_FRACTION };

typedef struct {
    const char *spellings; /* separated by |; each at most 15 bytes */
    WordKind kind;
    int meaning;
    bool is_foreign; /* a month that is not English */
} Word;

/* `unit` is a WORD_UNIT or NULL. */
static inline bool is_currency(const Word *unit) {
    return unit && unit->meaning == UNIT_CURRENCY;
}

/* Returns the word of `kind` that matches `text`, or NULL. Except for units, matching ignores case
 * and combining accents. */
const Word *word_find(WordKind kind, const char *text, size_t length);

/* Returns the first spelling of `word`. */
Excerpt word_get_name(const Word *word);

/* Iterates over the words of `kind`. Pass NULL first; returns NULL at the end. */
const Word *word_next(WordKind kind, const Word *previous);

/* Iterates over the spellings of `word`, which are not NUL-terminated. *text must start as NULL. */
bool word_next_spelling(const Word *word, const char **text, size_t *length);
