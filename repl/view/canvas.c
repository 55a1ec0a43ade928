#include "view/canvas.h"

#include <string.h>

#include "view/chart.h"

bool canvas_init(Canvas *canvas, int width, int height, Arena *arena) {
    *canvas = (Canvas){width, height, NEW(arena, Glyph, (size_t)width * (size_t)height)};
    return canvas->glyphs != nullptr;
}

Glyph *canvas_get_glyph(const Canvas *canvas, int column, int row) {
    bool is_inside = column >= 0 && column < canvas->width && row >= 0 && row < canvas->height;
    return is_inside ? &canvas->glyphs[row * canvas->width + column] : nullptr;
}

void canvas_draw_text(Canvas *canvas, int column, int row, const char *text, Colour colour) {
    Glyph *last = nullptr;
    while (*text) {
        size_t width = 0, size = measure_character(text, &width);
        Glyph *glyph = canvas_get_glyph(canvas, column, row),
              *end = canvas_get_glyph(canvas, column + (int)width - 1, row);
        if (width == 0 && last && strlen(last->text) + size < sizeof last->text) {
            strncat(last->text, text, size); /* a combining mark */
        } else if (width > 0 && glyph && end) {
            Glyph background = {
                .colour = colour, .is_shaded = glyph->is_shaded, .shade = glyph->shade};
            *end = (Glyph){.is_covered = true};
            *glyph = background;
            memcpy(glyph->text, text, size);
            last = glyph;
        }
        column += (int)width;
        text += size;
    }
}

void canvas_draw_dot(Canvas *canvas, int x, int y, Colour colour) {
    static const unsigned char bits[DOTS_DOWN][DOTS_ACROSS] = {
        {0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    Glyph *glyph =
        x < 0 || y < 0 ? nullptr : canvas_get_glyph(canvas, x / DOTS_ACROSS, y / DOTS_DOWN);
    if (glyph) {
        glyph->text[0] = '\0';
        glyph->dots |= bits[y % DOTS_DOWN][x % DOTS_ACROSS];
        glyph->colour = colour;
    }
}

static bool is_blank(const Glyph *glyph) {
    return !glyph->text[0] && !glyph->dots && !glyph->is_shaded;
}

/* A shade is a background colour, from the terminal's 6 x 6 x 6 cube, or else a denser block. */
static void write_shaded(const Glyph *glyph, const Output *output) {
    static const char *const blocks[] = {"█", "▓", "▒", "░", "·"};
    if (!output->has_colour) {
        put(output->file, glyph->text[0] ? glyph->text : blocks[(int)(glyph->shade * 4.999)]);
        return;
    }
    int rgb[3], code = 0;
    shade_to_rgb(glyph->shade, rgb);
    for (int i = 0; i < 3; i++) {
        code = 6 * code + (rgb[i] < 48 ? 0 : rgb[i] < 115 ? 1 : (rgb[i] - 35) / 40);
    }
    put_format(output->file, "\x1b[0;38;5;%d;48;5;%dm%s\x1b[0m", glyph->shade < 0.5 ? 16 : 231,
               16 + code, glyph->text[0] ? glyph->text : " ");
}

void canvas_write(const Canvas *canvas, const Output *output) {
    for (int row = 0; row < canvas->height; row++) {
        const Glyph *glyph = canvas_get_glyph(canvas, 0, row), *end = glyph + canvas->width;
        while (end > glyph && is_blank(end - 1)) {
            end--;
        }
        Colour colour = PLAIN;
        for (; glyph < end; glyph++) {
            if (glyph->is_shaded) {
                write_shaded(glyph, output);
                colour = PLAIN;
            } else if (is_blank(glyph)) {
                put(output->file, glyph->is_covered ? "" : " ");
            } else {
                if (glyph->colour != colour) {
                    colour = glyph->colour;
                    put_colour(output, colour);
                }
                const char braille[] = {'\xe2', (char)(0xa0 | glyph->dots >> 6),
                                        (char)(0x80 | (glyph->dots & 0x3f)), '\0'};
                put(output->file, glyph->text[0] ? glyph->text : braille);
            }
        }
        if (colour != PLAIN) {
            put_colour(output, PLAIN);
        }
        put(output->file, "\n");
    }
}
