#include "view/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "system/system.h"
#include "util/numeric.h"

void output_attach(Output *output, FILE *file) {
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    output->file = file;
    output->is_terminal = is_terminal(file);
    output->has_colour = output->is_terminal && !(no_colour && *no_colour) &&
                         !(terminal && strcmp(terminal, "dumb") == 0);
}

bool output_flush(const Output *output, Error *error) {
    bool is_written = fflush(output->file) == 0 && !ferror(output->file);
    clearerr(output->file);
    return is_written || FAIL(error, "cannot write the output: %s", strerror(errno));
}

size_t output_get_width(const Output *output) {
    constexpr int DEFAULT_WIDTH = 80;
    constexpr int MIN_WIDTH = 20;
    if (!output->is_terminal) {
        return SIZE_MAX;
    }
    size_t width = get_terminal_width(output->file);
    return width ? size_max(width, MIN_WIDTH) : DEFAULT_WIDTH;
}

void put(FILE *file, const char *text) {
    write_bytes(file, text, strlen(text));
}

void put_repeated(FILE *file, const char *text, size_t count) {
    for (size_t i = 0; i < count; i++) {
        put(file, text);
    }
}

void put_format(FILE *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(file, format, arguments);
    va_end(arguments);
}

static const struct {
    const char *terminal, *css;
} COLOURS[] = {
    [BLUE] = {"0;38;5;32", "#0072b2"},    [ORANGE] = {"0;38;5;214", "#e69f00"},
    [GREEN] = {"0;38;5;36", "#009e73"},   [RED] = {"0;38;5;166", "#d55e00"},
    [PURPLE] = {"0;38;5;175", "#cc79a7"}, [SKY] = {"0;38;5;75", "#56b4e9"},
    [OLIVE] = {"0;38;5;142", "#999933"},  [BROWN] = {"0;38;5;131", "#882255"},
    [GREY] = {"0;38;5;245", "#9a9a9a"},   [PLAIN] = {"0", "#222222"},
    [BOLD] = {"0;1", "#222222"},
};

void put_colour(const Output *output, Colour colour) {
    if (output->has_colour) {
        put_format(output->file, "\x1b[%sm", COLOURS[colour].terminal);
    }
}

const char *get_css_colour(Colour colour) {
    return COLOURS[colour].css;
}

void put_wrapped(FILE *file, const char *text, size_t indent, size_t width) {
    constexpr int MIN_CAPACITY = 10;
    do {
        size_t used,
            length =
                measure_first_line(text, size_max(width, indent + MIN_CAPACITY) - indent, &used);
        put_format(file, "%.*s\n", (int)(length - (text[length] && text[length - 1] == ' ')), text);
        text += length;
        put_repeated(file, " ", *text ? indent : 0);
    } while (*text);
}

const char *get_markup_entity(char c) {
    return c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : nullptr;
}

void put_markup(FILE *file, const char *text) {
    for (; *text; text++) {
        const char *entity = *text == '"'    ? "&quot;"
                             : *text == '\'' ? "&#39;"
                                             : get_markup_entity(*text);
        write_bytes(file, entity ? entity : text, entity ? strlen(entity) : 1);
    }
}
