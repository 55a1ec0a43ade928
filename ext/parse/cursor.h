/* A cursor over a cell's text, for the number and date parsers. The byte at `end` must be readable
 * and not a digit. Functions that take a cursor's address are inlined so that it stays in
 * registers, which halves the time to parse a date. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "parse/parsed_cell.h"
#include "util/numeric.h"
#include "util/text.h"

typedef struct {
    const char *next, *end;
} TextCursor;

ALWAYS_INLINE bool at_end(const TextCursor *cursor) {
    return cursor->next >= cursor->end;
}

ALWAYS_INLINE bool skip_byte(TextCursor *cursor, char expected) {
    if (*cursor->next != expected || at_end(cursor)) {
        return false;
    }
    cursor->next++;
    return true;
}

ALWAYS_INLINE bool skip_text(TextCursor *cursor, const char *expected) {
    size_t length = strlen(expected);
    if (*cursor->next != *expected || (size_t)(cursor->end - cursor->next) < length ||
        memcmp(cursor->next, expected, length) != 0) {
        return false;
    }
    cursor->next += length;
    return true;
}

/* Also skips no-break spaces, which formatters emit beside units and before AM. */
ALWAYS_INLINE void skip_spaces(TextCursor *cursor) {
    while (skip_byte(cursor, ' ') ||
           ((unsigned char)*cursor->next >= 0x80 &&
            (skip_text(cursor, "\u00a0") || skip_text(cursor, "\u202f")))) {
    }
}

/* Accumulates the digits at `cursor` into *value, which wraps beyond 19. Returns their count. */
ALWAYS_INLINE size_t read_digits(TextCursor *cursor, uint64_t *value) {
    const char *start = cursor->next, *next = start;
    uint64_t sum = *value;
    for (; is_digit(*next); next++) {
        sum = 10 * sum + (uint64_t)(*next - '0');
    }
    *value = sum;
    cursor->next = next;
    return (size_t)(next - start);
}

/* Returns the byte length of the word at `cursor`. Non-ASCII characters count as letters, except
 * no-break spaces and minus signs. */
ALWAYS_INLINE size_t get_word_length(const TextCursor *cursor) {
    const char *next = cursor->next;
    for (; next < cursor->end; next++) {
        TextCursor sign = {next, cursor->end};
        if (!is_letter(*next) && ((unsigned char)*next < 0x80 || skip_text(&sign, "\u00a0") ||
                                  skip_text(&sign, "\u202f") || skip_text(&sign, "\u2212") ||
                                  skip_text(&sign, "\u2013"))) {
            break;
        }
    }
    return (size_t)(next - cursor->next);
}

/* Parses [bound] [sign] [currency] numeral, and advances the cursor. A bound sets NOTATION_BOUNDS
 * in *notation. Defined in numeral.c. */
bool read_amount(TextCursor *cursor, Numeral *numeral, unsigned *notation);
