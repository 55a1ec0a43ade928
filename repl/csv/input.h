/* A rewindable UTF-8 byte stream over a file, a pipe or gzip data in either. */
#pragma once

#include <stdio.h>
#include <zlib.h>

#include "system/encodings.h"
#include "util/arena.h"

typedef struct {
    Arena *arena;
    const char *name; /* for messages */
    gzFile file;      /* NULL for standard input, part of which stdio may have buffered */
    FILE *spool;      /* copy of the bytes read, if `file` cannot seek */
    size_t size;      /* on disk; 0 if it is not known */
    size_t offset, spooled;
    const char *encoding;
    iconv_t converter;
    char *raw; /* bytes read and not yet converted */
    size_t raw_count;
    size_t line_ends; /* converted so far, for messages */
} Input;

constexpr int INPUT_CHUNK = 1 << 20;

bool input_open(Input *input, const char *path, const char *encoding, Arena *arena);
bool input_rewind(Input *input);

/* Returns the fraction of the file that has been read, or -1 if its size is unknown. */
double input_get_progress(const Input *input);

/* Reads up to INPUT_CHUNK bytes, without any byte-order mark. *count is 0 at the end. */
bool input_read(Input *input, char *bytes, size_t *count);
