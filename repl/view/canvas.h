/* A grid of terminal characters. Each holds text, or 2 x 4 Braille dots. Drawing outside it does
 * nothing. */
#pragma once

#include "view/output.h"

constexpr int DOTS_ACROSS = 2;
constexpr int DOTS_DOWN = 4;

typedef struct {
    char text[16]; /* empty for dots */
    unsigned char dots;
    bool is_covered; /* by the wide character on its left */
    Colour colour;
    bool is_shaded;
    double shade;
} Glyph;

typedef struct {
    int width, height;
    Glyph *glyphs;
} Canvas;

bool canvas_init(Canvas *canvas, int width, int height, Arena *arena);

/* NULL outside the canvas. */
Glyph *canvas_get_glyph(const Canvas *canvas, int column, int row);

/* Retains any shade under `text`. */
void canvas_draw_text(Canvas *canvas, int column, int row, const char *text, Colour colour);
void canvas_draw_dot(Canvas *canvas, int x, int y, Colour colour);
void canvas_write(const Canvas *canvas, const Output *output);
