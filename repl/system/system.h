/* Terminal and file-system services beyond standard C, line editing and util/platform.h. Text and
 * paths are UTF-8. A function that fails sets errno. */
#pragma once

#include <stdio.h>

#include "util/platform.h"

/* Must be called before any I/O. Puts all streams in binary mode. */
void system_init();

bool is_terminal(FILE *stream);

/* Returns the width in columns, or 0 if unknown. */
size_t get_terminal_width(FILE *stream);

/* Installs a Ctrl-C handler that sets a flag and interrupts any blocked read. */
void interrupt_catch();
bool interrupt_is_pending();
void interrupt_clear();

/* A path that refers to standard input. */
extern const char STANDARD_INPUT_PATH[];

/* Returns NULL if the user has no home directory. */
const char *get_home_directory();

/* Returns the last component of `path`. */
const char *get_file_name(const char *path);

/* Sets `directory` to the directory that contains `path`. */
void get_directory(const char *path, char directory[PATH_BYTES]);

/* Ignores case on Windows. */
bool file_names_equal(const char *a, const char *b);

/* The in-memory database's reserved file name within the temporary directory. */
extern const char MEMORY_FILE_NAME[];

typedef enum { FILE_ABSENT, FILE_REGULAR, FILE_PIPE, FILE_OTHER } FileKind;

typedef struct {
    FileKind kind;
    size_t size;
    bool has_id; /* `device` and `inode` identify it */
    uint64_t device, inode;
} FileStatus;

FileStatus get_path_status(const char *path);
FileStatus get_stream_status(FILE *stream);

static inline bool path_exists(const char *path) {
    return get_path_status(path).kind != FILE_ABSENT;
}

/* Makes `path` absolute and resolves symbolic links. Fails if the target has no name, as a pipe. */
bool resolve_path(const char *path, char resolved[PATH_BYTES]);

/* Returns whether both paths refer to the same regular file, or would once it is created. */
bool is_same_file(const char *path, const char *other);

/* Returns whether standard output or standard error goes to the regular file `path`. */
bool is_standard_output(const char *path);

/* Like fdopen, but closes `descriptor` on failure. Returns NULL if it is negative. */
FILE *open_descriptor(int descriptor);

/* Creates a temporary file in the directory of the existing file `path`. It cannot outlive the
 * process. Fails if the file or its directory is not writable. */
FILE *create_temporary_output(const char *path);

/* Links `temporary_file` as `path`. Fails if the system or the file system cannot do that. */
bool link_temporary(FILE *temporary_file, const char *path);

/* Creates a file for writing, and fails if it exists. On POSIX only its owner can read it. */
FILE *create_exclusive_file(const char *path);

/* Flushes `stream` to the storage device. */
bool sync_stream(FILE *stream);

/* Atomically renames `replacement` to the existing file `path`, after giving it that file's owner
 * and permissions as far as the user is allowed to. */
bool replace_file(const char *path, const char *replacement);

bool truncate_stream(FILE *stream, size_t size);

/* An unlocked fwrite. Only one thread may use `stream`. */
void write_bytes(FILE *stream, const char *bytes, size_t count);

/* Reads a line of any length into *line, which grows with realloc. False at the end or on error. */
bool read_whole_line(FILE *stream, char **line, size_t *capacity);
