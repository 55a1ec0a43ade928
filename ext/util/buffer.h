/* A growable byte buffer. An allocation failure is sticky, so it can be checked once at the end.
 * The C library's memory streams would drop the bytes without reporting an error. */
#pragma once

#include <stddef.h>

/* Must be zero-initialized. */
typedef struct {
    char *bytes;
    size_t length, capacity;
    bool failed;
} Buffer;

/* Appends `count` uninitialized bytes and returns their address, or NULL if out of memory. */
char *buffer_extend(Buffer *buffer, size_t count);

void buffer_append(Buffer *buffer, const char *bytes, size_t count);

/* Returns the NUL-terminated contents, which the caller frees, or NULL if any allocation failed. */
char *buffer_finish(Buffer *buffer);
