/* Splits a cell into words, or into the items of a list. The rules treat only ASCII specially, so
 * that every engine's SQL can follow them exactly; see features/words.c.
 *
 * A word is a run of ASCII letters, digits and non-ASCII characters. An item is the text between
 * separators, less one space at each end. ASCII letters are folded to lower case. A cell that is a
 * number is one item, and is one word if it is a whole number of 0 or more. */
#pragma once

#include <string.h>

#include "util/number.h"
#include "util/text.h"
#include "util/value.h"

#define LIST_SEPARATORS ";|,"
constexpr int MAX_WORD_BYTES = 120; /* longer words and items are ignored */

typedef struct {
    char separator; /* 0 for words */
    const char *next, *end;
    NumberText digits;
    char folded[MAX_WORD_BYTES];
} WordSplitter;

static inline void word_splitter_init(WordSplitter *splitter, char separator, Value cell) {
    if (cell.kind == VALUE_NUMBER) {
        splitter->digits = number_text(cell.number + 0.0);
        const char *text = splitter->digits.text;
        cell = text_value(text, separator || !text[strspn(text, "0123456789")] ? strlen(text) : 0);
    } else if (cell.kind == VALUE_MISSING || !cell.text) {
        cell = text_value("", 0);
    }
    splitter->separator = separator;
    splitter->next = cell.text;
    splitter->end = cell.text + cell.length;
}

static inline bool is_word_boundary(char c, char separator) {
    return separator ? c == separator
                     : (c >= '\t' && c <= '\r') ||
                           (c >= ' ' && c <= '~' && !is_letter(c) && !is_digit(c));
}

/* Sets *word, which is valid until the next call. Returns false if there are no more. */
static inline bool word_splitter_next(WordSplitter *splitter, Value *word) {
    while (splitter->next < splitter->end) {
        const char *first = splitter->next, *last = first;
        while (last < splitter->end && !is_word_boundary(*last, splitter->separator)) {
            last++;
        }
        splitter->next = last + (last < splitter->end);
        last -= last > first && last[-1] == ' ';
        first += last > first && *first == ' ';
        size_t length = (size_t)(last - first);
        if (length > 0 && length <= MAX_WORD_BYTES) {
            for (size_t i = 0; i < length; i++) {
                splitter->folded[i] = to_lower(first[i]);
            }
            *word = text_value(splitter->folded, length);
            return true;
        }
    }
    return false;
}
