/* Writes a file so that a failure preserves its old contents. Output for an existing file goes to
 * an unnamed temporary file, which cannot outlive the process. Publishing atomically renames it
 * over the file. New files, devices and pipes are written directly. */
#pragma once

#include <stdio.h>

#include "util/error.h"
#include "util/platform.h"

typedef struct {
    FILE *stream; /* NULL unless it is open */
    bool is_temporary;
    char path[PATH_BYTES];
} OutputFile;

/* The path must have passed check_text_output. */
bool output_file_open(OutputFile *file, const char *path, Error *error);

/* Renames the temporary file over the file. `stream` is then the file, at its end. */
bool output_file_publish(OutputFile *file, Error *error);

bool output_file_truncate_temporary(OutputFile *file, Error *error);

/* Publishes any temporary file if `is_complete`, and otherwise discards it. Returns true if
 * `is_complete` and all writes succeeded. */
bool output_file_close(OutputFile *file, bool is_complete, Error *error);
