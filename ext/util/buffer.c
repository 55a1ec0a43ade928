#include "util/buffer.h"

#include <stdlib.h>
#include <string.h>

constexpr int MIN_CAPACITY = 64;

char *buffer_extend(Buffer *buffer, size_t count) {
    if (!buffer->failed && (!buffer->bytes || count > buffer->capacity - buffer->length)) {
        buffer->capacity = 2 * (buffer->length + count) + MIN_CAPACITY;
        char *moved = realloc(buffer->bytes, buffer->capacity);
        buffer->bytes = moved ? moved : buffer->bytes;
        buffer->failed = !moved;
    }
    if (buffer->failed) {
        return nullptr;
    }
    buffer->length += count;
    return buffer->bytes + buffer->length - count;
}

void buffer_append(Buffer *buffer, const char *bytes, size_t count) {
    char *destination = buffer_extend(buffer, count);
    if (destination) {
        memcpy(destination, bytes, count);
    }
}

char *buffer_finish(Buffer *buffer) {
    buffer_append(buffer, "", 1);
    if (buffer->failed) {
        free(buffer->bytes);
        return nullptr;
    }
    return buffer->bytes;
}
