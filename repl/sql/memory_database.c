/* The VFS is a copy of the system's, except for the database and its journal. Those belong to one
 * connection, so they need no locks.
 *
 * The database still needs a path in a real directory. A commit to several attached files makes a
 * super-journal beside it, and without that file a crash could not be rolled back. */
#include "sql/memory_database.h"

#include <stdio.h>
#include <string.h>

#include "system/system.h"
#include "util/arena.h"
#include "util/numeric.h"

constexpr int CHUNK_BYTES = 8 << 20;

typedef struct {
    sqlite3_file base;
    Error error;
    Arena arena;
    char **chunks;
    size_t chunk_count, chunk_capacity, size;
} MemoryFile;

static int close_file(sqlite3_file *file) {
    arena_free(&((MemoryFile *)file)->arena);
    return SQLITE_OK;
}

/* Returns the address of `offset`, and clamps *count to the rest of its chunk. */
static char *get_span(const MemoryFile *file, size_t offset, size_t *count) {
    *count = size_min(*count, CHUNK_BYTES - offset % CHUNK_BYTES);
    return file->chunks[offset / CHUNK_BYTES] + offset % CHUNK_BYTES;
}

static int read_file(sqlite3_file *base, void *bytes, int amount, sqlite3_int64 start) {
    const MemoryFile *file = (MemoryFile *)base;
    size_t requested = (size_t)amount, offset = size_min((size_t)start, file->size);
    size_t found = size_min(requested, file->size - offset);
    for (size_t done = 0, count; done < found; done += count) {
        count = found - done;
        const char *span = get_span(file, offset + done, &count);
        memcpy((char *)bytes + done, span, count);
    }
    memset((char *)bytes + found, 0, requested - found);
    return found == requested ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static bool add_chunk(MemoryFile *file) {
    char **chunks = (char **)arena_grow(&file->arena, (void *)file->chunks, file->chunk_count,
                                        &file->chunk_capacity, sizeof *chunks);
    if (!chunks) {
        return false;
    }
    file->chunks = chunks;
    chunks[file->chunk_count] = arena_allocate_bulk(&file->arena, CHUNK_BYTES);
    if (!chunks[file->chunk_count]) {
        return false;
    }
    file->chunk_count++;
    return true;
}

static int write_file(sqlite3_file *base, const void *bytes, int amount, sqlite3_int64 start) {
    MemoryFile *file = (MemoryFile *)base;
    size_t offset = (size_t)start, end = offset + (size_t)amount;
    while (file->chunk_count * CHUNK_BYTES < end) {
        if (!add_chunk(file)) {
            return SQLITE_IOERR_NOMEM;
        }
    }
    for (size_t count; file->size < offset; file->size += count) {
        count = offset - file->size;
        char *gap = get_span(file, file->size, &count);
        memset(gap, 0, count);
    }
    for (size_t at = offset, count; at < end; at += count) {
        count = end - at;
        char *span = get_span(file, at, &count);
        memcpy(span, (const char *)bytes + (at - offset), count);
    }
    file->size = size_max(file->size, end);
    return SQLITE_OK;
}

static int truncate_file(sqlite3_file *base, sqlite3_int64 size) {
    MemoryFile *file = (MemoryFile *)base;
    file->size = size_min(file->size, (size_t)size);
    while (file->chunk_count > divide_up(file->size, CHUNK_BYTES)) {
        arena_release(&file->arena, file->chunks[--file->chunk_count]);
    }
    return SQLITE_OK;
}

static int get_file_size(sqlite3_file *file, sqlite3_int64 *size) {
    *size = (sqlite3_int64)((MemoryFile *)file)->size;
    return SQLITE_OK;
}

/* For syncing, locking and unlocking. */
static int ignore_request(sqlite3_file *, [[maybe_unused]] int how) {
    return SQLITE_OK;
}

static int check_reserved_lock(sqlite3_file *, int *is_locked) {
    *is_locked = false;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *, [[maybe_unused]] int operation,
                        [[maybe_unused]] void *argument) {
    return SQLITE_NOTFOUND;
}

static int describe_device(sqlite3_file *) {
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE | SQLITE_IOCAP_SAFE_APPEND | SQLITE_IOCAP_SEQUENTIAL;
}

static int get_sector_size(sqlite3_file *) {
    return 512;
}

/* Pages are read in place, as from a mapped file. None spans two chunks. */
static int fetch_page(sqlite3_file *base, sqlite3_int64 start, int amount, void **bytes) {
    const MemoryFile *file = (MemoryFile *)base;
    size_t count = (size_t)amount;
    *bytes = (size_t)start + count <= file->size ? get_span(file, (size_t)start, &count) : nullptr;
    return SQLITE_OK;
}

static int release_page(sqlite3_file *, sqlite3_int64, [[maybe_unused]] void *bytes) {
    return SQLITE_OK;
}

static const sqlite3_io_methods METHODS = {.iVersion = 3,
                                           .xClose = close_file,
                                           .xRead = read_file,
                                           .xWrite = write_file,
                                           .xTruncate = truncate_file,
                                           .xSync = ignore_request,
                                           .xFileSize = get_file_size,
                                           .xLock = ignore_request,
                                           .xUnlock = ignore_request,
                                           .xCheckReservedLock = check_reserved_lock,
                                           .xFileControl = control_file,
                                           .xSectorSize = get_sector_size,
                                           .xDeviceCharacteristics = describe_device,
                                           .xFetch = fetch_page,
                                           .xUnfetch = release_page};

static sqlite3_vfs *system_vfs;
static char memory_path[PATH_BYTES];

static bool is_in_memory(const char *path) {
    size_t length = strlen(memory_path);
    return path && strncmp(path, memory_path, length) == 0 &&
           (!path[length] || strcmp(path + length, "-journal") == 0 ||
            strcmp(path + length, "-wal") == 0);
}

static int open_file(sqlite3_vfs *, const char *path, sqlite3_file *base, int flags,
                     int *given_flags) {
    if (!is_in_memory(path)) {
        return system_vfs->xOpen(system_vfs, path, base, flags, given_flags);
    }
    MemoryFile *file = (MemoryFile *)base;
    *file = (MemoryFile){.base.pMethods = &METHODS, .arena.error = &file->error};
    if (given_flags) {
        *given_flags = flags;
    }
    return SQLITE_OK;
}

static int delete_file(sqlite3_vfs *, const char *path, int syncs_directory) {
    return is_in_memory(path) ? SQLITE_OK : system_vfs->xDelete(system_vfs, path, syncs_directory);
}

static int access_file(sqlite3_vfs *, const char *path, int flags, int *exists) {
    *exists = false;
    return is_in_memory(path) ? SQLITE_OK : system_vfs->xAccess(system_vfs, path, flags, exists);
}

static int find_full_path(sqlite3_vfs *, const char *path, int size, char *full_path) {
    if (!is_in_memory(path)) {
        return system_vfs->xFullPathname(system_vfs, path, size, full_path);
    }
    sqlite3_snprintf(size, full_path, "%s", path);
    return SQLITE_OK;
}

/* Only pages that are being changed pass through the cache. */
static const char SETUP[] =
    "PRAGMA main.journal_mode = MEMORY; PRAGMA main.mmap_size = 2000000000; "
    "PRAGMA main.cache_size = -32000";

int memory_database_open(sqlite3 **db, int flags) {
    static sqlite3_vfs vfs;
    static char name[64];
    system_vfs = system_vfs ? system_vfs : sqlite3_vfs_find(nullptr);
    if (system_vfs && !vfs.zName) {
        char directory[PATH_BYTES], path[PATH_BYTES];
        get_temporary_directory(directory);
        sqlite3_snprintf(sizeof path, path, "%s/%s", directory, MEMORY_FILE_NAME);
        if ((system_vfs->xFullPathname(system_vfs, path, sizeof memory_path, memory_path) & 0xff) !=
            SQLITE_OK) {
            memcpy(memory_path, path, sizeof path);
        }
        vfs = *system_vfs;
        vfs.zName = sqlite3_snprintf(sizeof name, name, "%s-memory", system_vfs->zName);
        vfs.szOsFile = (int)size_max((size_t)vfs.szOsFile, sizeof(MemoryFile));
        vfs.xOpen = open_file;
        vfs.xDelete = delete_file;
        vfs.xAccess = access_file;
        vfs.xFullPathname = find_full_path;
        (void)sqlite3_vfs_register(&vfs, false);
    }
    int status = sqlite3_open_v2(memory_path, db, flags, name);
    return status == SQLITE_OK ? sqlite3_exec(*db, SETUP, nullptr, nullptr, nullptr) : status;
}
