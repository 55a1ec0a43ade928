#include "util/text.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#include "util/numeric.h"

bool equals_ignoring_case(const char *text, size_t length, const char *name) {
    for (size_t i = 0; i < length; i++) {
        if (name[i] == '\0' || to_lower(text[i]) != to_lower(name[i])) {
            return false;
        }
    }
    return name[length] == '\0';
}

bool equals_any_ignoring_case(const char *text, size_t length, const char *const *names,
                              size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (equals_ignoring_case(text, length, names[i])) {
            return true;
        }
    }
    return false;
}

bool names_equal(const char *a, const char *b) {
    return equals_ignoring_case(a, strlen(a), b);
}

bool has_suffix(const char *text, const char *ending) {
    size_t length = strlen(text), size = strlen(ending);
    return length >= size && names_equal(text + length - size, ending);
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_no_break_space(const char *text) {
    return text[0] == '\xc2' && text[1] == '\xa0';
}

void trim_spaces_slow_path(const char **text, size_t *length) {
    const char *start = *text, *end = start + *length;
    while (start < end) {
        if (is_space(*start)) {
            start++;
        } else if (is_space(end[-1])) {
            end--;
        } else if (end - start >= 2 && is_no_break_space(start)) {
            start += 2;
        } else if (end - start >= 2 && is_no_break_space(end - 2)) {
            end -= 2;
        } else {
            break;
        }
    }
    *text = start;
    *length = (size_t)(end - start);
}

size_t get_printable_length(const char *text, size_t length) {
    if ((unsigned char)*text < 0x80) {
        return *text >= ' ' && *text != 0x7f;
    }
    utf8proc_int32_t code; /* -1 if the bytes are not UTF-8 */
    utf8proc_ssize_t size =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)length, &code);
    bool is_control = code < 0xa0 || (code >= 0x2028 && code <= 0x202e) ||
                      (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
    return is_control ? 0 : (size_t)size;
}

size_t get_bom_length(const char *text) {
    static const char mark[] = "\ufeff";
    return strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

Excerpt excerpt(const char *text, size_t length) {
    constexpr int MAX_EXCERPT_BYTES = 100;
    Excerpt shown = {{0}};
    const unsigned char *bytes = (const unsigned char *)text;
    size_t read = 0, written = 0;
    while (read < length && written < MAX_EXCERPT_BYTES) {
        size_t width = get_printable_length(text + read, length - read);
        if (width == 0) {
            written += (size_t)snprintf(shown.text + written, 5, "\\x%02x", bytes[read++]);
            continue;
        }
        memcpy(shown.text + written, bytes + read, width);
        read += width;
        written += width;
    }
    if (read < length) {
        memcpy(shown.text + written, "...", sizeof "...");
    }
    return shown;
}

Excerpt format_excerpt(const char *text) {
    return excerpt(text, strlen(text));
}

/* Damerau-Levenshtein distance between the first MAX_COMPARED_BYTES of two names. */
static size_t compute_edit_distance(const char *a, const char *b) {
    constexpr int MAX_COMPARED_BYTES = 64;
    size_t rows = strnlen(a, MAX_COMPARED_BYTES), columns = strnlen(b, MAX_COMPARED_BYTES);
    size_t edits[MAX_COMPARED_BYTES + 1][MAX_COMPARED_BYTES + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            char from = to_lower(a[i - 1]), to = to_lower(b[j - 1]);
            size_t min = size_min(size_min(edits[i - 1][j], edits[i][j - 1]) + 1,
                                  edits[i - 1][j - 1] + (from != to));
            if (i > 1 && j > 1 && from == to_lower(b[j - 2]) && to == to_lower(a[i - 2])) {
                min = size_min(min, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = min;
        }
    }
    return edits[rows][columns];
}

/* In half edits; at most 3 if one name is a prefix of the other, as in weight, weight_kg. */
static size_t compute_name_distance(const char *a, const char *b) {
    size_t shared = 0;
    while (a[shared] && to_lower(a[shared]) == to_lower(b[shared])) {
        shared++;
    }
    size_t distance = 2 * compute_edit_distance(a, b);
    bool is_prefix = shared >= 3 && (a[shared] == '\0' || b[shared] == '\0');
    return is_prefix ? size_min(distance, 3) : distance;
}

void suggester_add(Suggester *suggester, const char *name) {
    Excerpt shown = format_excerpt(name);
    size_t distance = compute_name_distance(suggester->unknown, name);
    if (suggester->name_count == 0 || distance < suggester->distance) {
        suggester->nearest = shown;
        suggester->distance = distance;
    }
    size_t used = strlen(suggester->list), capacity = sizeof suggester->list - used;
    if (strlen(shown.text) + sizeof ", \"\"" > capacity) {
        suggester->list_is_full = true;
    }
    if (!suggester->list_is_full) {
        (void)snprintf(suggester->list + used, capacity, "%s\"%s\"", used ? ", " : "", shown.text);
    }
    suggester->name_count++;
}

bool suggester_has_match(const Suggester *suggester) {
    size_t tolerated_edits = size_max(1, (strlen(suggester->unknown) + 1) / 3);
    return suggester->name_count > 0 && suggester->distance / 2 <= tolerated_edits;
}

Advice suggester_format_advice(const Suggester *suggester, const char *plural) {
    Advice advice;
    if (suggester->name_count == 0) {
        (void)snprintf(advice.text, sizeof advice.text, "there are no %s", plural);
    } else if (suggester_has_match(suggester)) {
        (void)snprintf(advice.text, sizeof advice.text, "did you mean \"%s\"?",
                       suggester->nearest.text);
    } else {
        (void)snprintf(advice.text, sizeof advice.text, "the %s are %s%s", plural, suggester->list,
                       suggester->list_is_full ? ", ..." : "");
    }
    return advice;
}

Advice suggest_name(const char *unknown, const char *const *names, size_t count,
                    const char *plural) {
    Suggester suggester = {.unknown = unknown};
    for (size_t i = 0; i < count; i++) {
        suggester_add(&suggester, names[i]);
    }
    return suggester_format_advice(&suggester, plural);
}
