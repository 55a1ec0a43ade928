#include "util/notes.h"

#include <stdlib.h>
#include <string.h>

#include "util/buffer.h"

void notes_add(Notes *notes, const char *text) {
    if (!text) {
        return;
    }
    const char **texts =
        arena_grow(notes->arena, notes->texts, notes->count, &notes->capacity, sizeof *texts);
    if (texts) {
        notes->texts = texts;
        texts[notes->count++] = text;
    }
}

const char *format_similar_count(size_t count, Notes *notes) {
    return count > 1 ? arena_format(notes->arena, " (with %zu more like it)", count - 1) : "";
}

const char *notes_join(const Notes *notes) {
    Buffer lines = {};
    for (size_t i = 0; i < notes->count; i++) {
        buffer_append(&lines, "\n", i > 0);
        buffer_append(&lines, notes->texts[i], strlen(notes->texts[i]));
    }
    return notes->count ? arena_adopt(notes->arena, buffer_finish(&lines), free) : nullptr;
}
