#include "view/visible.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#include "util/numeric.h"
#include "util/text.h"

const char *escape_bytes(const char *text, size_t length, Arena *arena) {
    size_t read = 0, size = 1;
    for (; read < length && size > 0; read += size) {
        size = get_printable_length(text + read, length - read);
    }
    if (read == length) {
        return text;
    }
    char *shown = NEW(arena, char, 4 * length + 1), *end = shown;
    for (read = 0; shown && read < length; read += size_max(size, 1)) {
        size = get_printable_length(text + read, length - read);
        const char *named = size || !text[read] ? nullptr : strchr("\nn\rr\tt", text[read]);
        if (size) {
            memcpy(end, text + read, size);
            end += size;
        } else {
            end += named ? snprintf(end, 3, "\\%c", named[1])
                         : snprintf(end, 5, "\\x%02x", (unsigned char)text[read]);
        }
    }
    return shown ? shown : "";
}

const char *escape_text(const char *text, Arena *arena) {
    return text ? escape_bytes(text, strlen(text), arena) : "";
}

const char *consume_line(const char **text, Arena *arena) {
    const char *line = *text;
    size_t length = strcspn(line, "\n");
    *text += length + (line[length] == '\n');
    return arena_text(arena, line, length);
}

size_t measure_character(const char *text, size_t *width) {
    utf8proc_int32_t code = (unsigned char)*text;
    utf8proc_ssize_t size =
        code < 0x80 ? 1 : utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
    *width += code < 0x80 ? 1 : (size_t)utf8proc_charwidth(code);
    return size > 0 ? (size_t)size : 1;
}

size_t get_text_width(const char *text) {
    size_t width = 0;
    while (*text) {
        text += measure_character(text, &width);
    }
    return width;
}

/* Counts at least one character, so wrapping ends. */
static size_t count_fitting_bytes(const char *text, size_t width, size_t *used_width) {
    size_t length = 0;
    for (*used_width = 0; text[length];) {
        size_t wider = *used_width, size = measure_character(text + length, &wider);
        if (wider > width && length > 0) {
            break;
        }
        length += size;
        *used_width = wider;
    }
    return length;
}

size_t measure_first_line(const char *text, size_t width, size_t *used_width) {
    size_t length = count_fitting_bytes(text, width, used_width);
    size_t width_so_far = 0, end = length;
    for (size_t i = 0; text[length] && i < length;) {
        i += measure_character(text + i, &width_so_far);
        if (text[i - 1] == ' ') {
            end = i;
            *used_width = width_so_far;
        }
    }
    return end;
}

const char *truncate_text(const char *text, size_t width, Arena *arena) {
    size_t used;
    if (get_text_width(text) <= width) {
        return text;
    }
    const char *start = arena_format(
        arena, "%.*s…", (int)count_fitting_bytes(text, size_max(width, 1) - 1, &used), text);
    return start ? start : "";
}
