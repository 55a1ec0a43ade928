#include "shell/output_file.h"

#include <errno.h>
#include <sqlite3.h>
#include <string.h>

#include "system/system.h"

static bool fail_to_write(const char *path, Error *error) {
    return FAIL(error, "cannot write %s: %s", path, strerror(errno));
}

static bool fail_to_replace(const char *path, Error *error) {
    if (errno != EACCES && errno != EPERM && errno != EBUSY) {
        return fail_to_write(path, error);
    }
    return FAIL(error,
                "cannot write %s: %s; close any program that has it open, and check that it and "
                "its directory are writable, or name another file",
                path, strerror(errno));
}

bool output_file_open(OutputFile *file, const char *path, Error *error) {
    *file = (OutputFile){};
    (void)snprintf(file->path, sizeof file->path, "%s", path); /* fits any valid path */
    /* A file that is one of the standard streams is appended to, as they are. */
    if (get_path_status(path).kind != FILE_REGULAR || is_standard_output(path)) {
        file->stream = fopen(path, "a");
        return file->stream || fail_to_write(path, error);
    }
    char target[PATH_BYTES];
    file->stream = resolve_path(path, target) ? create_temporary_output(target) : nullptr;
    file->is_temporary = file->stream != nullptr;
    return file->stream || fail_to_replace(path, error);
}

/* Copies `temporary_file` to the new file `path`, and flushes that to the storage device. */
static bool copy_temporary(FILE *temporary_file, const char *path) {
    FILE *copy = fseeko(temporary_file, 0, SEEK_SET) == 0 ? create_exclusive_file(path) : nullptr;
    if (!copy) {
        return false;
    }
    char block[1 << 16];
    size_t count;
    do {
        count = fread(block, 1, sizeof block, temporary_file);
    } while (fwrite(block, 1, count, copy) == sizeof block);
    if (ferror(temporary_file) || ferror(copy) || !sync_stream(copy)) {
        int cause = errno; /* NOLINT(clang-analyzer-unix.Errno): the call that failed has set it */
        (void)fclose(copy);
        errno = cause;
        return false;
    }
    return fclose(copy) == 0;
}

/* The file gets a temporary name beside the target, because only a rename is atomic. The path is
 * resolved so that a symbolic link is followed and not replaced. */
static bool replace_with_temporary(const OutputFile *file, Error *error) {
    FILE *temporary_file = file->stream;
    char target[PATH_BYTES], temporary[PATH_BYTES + 32];
    if (!sync_stream(temporary_file) || ferror(temporary_file)) {
        return fail_to_write(file->path, error);
    }
    if (!resolve_path(file->path, target)) { /* it has been deleted since it was opened */
        memcpy(target, file->path, sizeof target);
    }
    unsigned long long suffix;
    sqlite3_randomness(sizeof suffix, &suffix);
    (void)snprintf(temporary, sizeof temporary, "%.*s.kfold-%016llx",
                   (int)(get_file_name(target) - target), target, suffix);
    if ((link_temporary(temporary_file, temporary) || copy_temporary(temporary_file, temporary)) &&
        replace_file(target, temporary)) {
        return true;
    }
    (void)fail_to_replace(file->path, error);
    (void)remove(temporary);
    return false;
}

bool output_file_publish(OutputFile *file, Error *error) {
    if (!replace_with_temporary(file, error)) {
        return false;
    }
    FILE *target = fopen(file->path, "a");
    if (!target) {
        return fail_to_write(file->path, error);
    }
    (void)fclose(file->stream);
    file->stream = target;
    file->is_temporary = false;
    return true;
}

bool output_file_truncate_temporary(OutputFile *file, Error *error) {
    clearerr(file->stream);
    return (fseek(file->stream, 0, SEEK_SET) == 0 && truncate_stream(file->stream, 0)) ||
           fail_to_write(file->path, error);
}

bool output_file_close(OutputFile *file, bool is_complete, Error *error) {
    is_complete = is_complete && (!file->is_temporary || replace_with_temporary(file, error));
    bool is_written = !ferror(file->stream);
    is_written &= fclose(file->stream) == 0;
    file->stream = nullptr;
    file->is_temporary = false;
    return is_complete && (is_written || fail_to_write(file->path, error));
}
