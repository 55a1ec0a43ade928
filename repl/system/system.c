/* The functions of system.h that are the same on every system. */
#include "system/system.h"

#include <unistd.h>

void get_directory(const char *path, char directory[PATH_BYTES]) {
    (void)snprintf(directory, PATH_BYTES, "%.*s.", (int)(get_file_name(path) - path), path);
}

static FileStatus get_directory_status(const char *path) {
    char directory[PATH_BYTES];
    get_directory(path, directory);
    return get_path_status(directory);
}

static bool has_same_id(FileStatus a, FileStatus b) {
    return a.has_id && b.has_id && a.device == b.device && a.inode == b.inode;
}

bool is_same_file(const char *path, const char *other) {
    FileStatus status = get_path_status(path);
    if (status.kind != FILE_ABSENT) {
        return status.kind == FILE_REGULAR && has_same_id(status, get_path_status(other));
    }
    return file_names_equal(get_file_name(path), get_file_name(other)) &&
           has_same_id(get_directory_status(path), get_directory_status(other));
}

bool is_standard_output(const char *path) {
    FileStatus status = get_path_status(path);
    return has_same_id(status, get_stream_status(stdout)) ||
           has_same_id(status, get_stream_status(stderr));
}

FILE *open_descriptor(int descriptor) {
    FILE *stream = descriptor < 0 ? nullptr : fdopen(descriptor, "r+b");
    if (!stream && descriptor >= 0) {
        (void)close(descriptor);
    }
    return stream;
}
