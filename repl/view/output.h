/* The output stream and its writers. Write errors are reported by output_flush. */
#pragma once

#include <stdio.h>

#include "view/visible.h"

typedef enum { MODE_BOX, MODE_CSV, MODE_JSON, MODE_MARKDOWN, MODE_LIST } Mode;

typedef struct {
    FILE *file;
    Mode mode;
    bool has_headers; /* in csv and list modes */
    bool is_terminal, has_colour;
} Output;

void output_attach(Output *output, FILE *file);
bool output_flush(const Output *output, Error *error);

/* Returns the width in columns, or SIZE_MAX if `output` is not a terminal. */
size_t output_get_width(const Output *output);

void put(FILE *file, const char *text);
void put_repeated(FILE *file, const char *text, size_t count);
[[gnu::format(printf, 2, 3)]] void put_format(FILE *file, const char *format, ...);

/* The first COLOUR_COUNT are a colour-blind-safe palette for series (Okabe and Ito 2008). */
typedef enum {
    BLUE,
    ORANGE,
    GREEN,
    RED,
    PURPLE,
    SKY,
    OLIVE,
    BROWN,
    COLOUR_COUNT,
    GREY = COLOUR_COUNT,
    PLAIN,
    BOLD
} Colour;

/* Writes the terminal escape for `colour` if `output->has_colour`. */
void put_colour(const Output *output, Colour colour);
const char *get_css_colour(Colour colour);

/* Returns the HTML entity for <, > or &, and NULL for any other character. */
const char *get_markup_entity(char c);

/* The next two require text that has passed escape_text. */

/* Wraps `text` at `width`, indenting continuation lines. The cursor must be at column `indent`. */
void put_wrapped(FILE *file, const char *text, size_t indent, size_t width);

/* Writes `text` escaped for HTML and SVG. */
void put_markup(FILE *file, const char *text);
