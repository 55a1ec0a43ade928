/* Name comparison, and formatting of user text for messages. As in SQLite, case-insensitive
 * comparison folds only ASCII letters. */
#pragma once

#include <stddef.h>

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline char to_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool is_letter(char c) {
    return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}

/* Returns the byte length of the UTF-8 character at `text`, or 0 for a control character, a
 * bidirectional override or invalid UTF-8. */
size_t get_printable_length(const char *text, size_t length);

/* Returns 3 if `text` starts with a byte-order mark, else 0. */
size_t get_bom_length(const char *text);

/* Case-insensitive comparisons. Where `length` is given, `text` need not be NUL-terminated. */
bool equals_ignoring_case(const char *text, size_t length, const char *name);
bool equals_any_ignoring_case(const char *text, size_t length, const char *const *names,
                              size_t count);
bool names_equal(const char *a, const char *b);
bool has_suffix(const char *text, const char *ending);

void trim_spaces_slow_path(const char **text, size_t *length);

/* Removes outer spaces, tabs, line ends and no-break spaces. */
static inline void trim_spaces(const char **text, size_t *length) {
    if (*length > 0 && ((signed char)**text <= ' ' || (signed char)(*text)[*length - 1] <= ' ')) {
        trim_spaces_slow_path(text, length);
    }
}

/* Text for a message: truncated, with control characters and invalid bytes escaped. */
typedef struct {
    char text[128];
} Excerpt;

Excerpt excerpt(const char *text, size_t length);
Excerpt format_excerpt(const char *text);
#define FORMAT_EXCERPT(string) (format_excerpt(string).text)

/* Builds a suggestion for the name `unknown`. Pass each valid name to suggester_add, then call
 * suggester_format_advice. */
typedef struct {
    const char *unknown;
    Excerpt nearest;
    size_t distance; /* of the nearest */
    size_t name_count;
    bool list_is_full;
    char list[320];
} Suggester;

typedef struct {
    char text[384];
} Advice;

void suggester_add(Suggester *suggester, const char *name);

bool suggester_has_match(const Suggester *suggester);

/* Returns `did you mean "age"?` if a name is within the edit-distance threshold, and otherwise `the
 * <plural> are "a", "b"`. */
Advice suggester_format_advice(const Suggester *suggester, const char *plural);

Advice suggest_name(const char *unknown, const char *const *names, size_t count,
                    const char *plural);
