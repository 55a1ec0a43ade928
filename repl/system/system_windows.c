/* The program's manifest makes UTF-8 its code page, so the narrow functions take paths as they are,
 * and the arguments and the environment are UTF-8 too. */
#include "system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <windows.h>

#include "util/numeric.h"

/* Windows has no such path, so the functions here special-case it. */
const char STANDARD_INPUT_PATH[] = "/dev/stdin";

/* SQLite names a super-journal after it, so it cannot have a colon. */
const char MEMORY_FILE_NAME[] = "(kfold memory)";

static atomic_bool is_interrupted;

static HANDLE get_handle(FILE *stream) {
    return (HANDLE)_get_osfhandle(_fileno(stream)); /* NOLINT(performance-no-int-to-ptr) */
}

/* Saved by system_init. */
static UINT saved_input_page, saved_output_page;
static DWORD saved_mode;
static HANDLE screen;

static void restore_console() {
    SetConsoleCP(saved_input_page);
    SetConsoleOutputCP(saved_output_page);
    SetConsoleMode(screen, saved_mode);
}

void system_init() {
    (void)_set_fmode(_O_BINARY);
    FILE *const streams[] = {stdin, stdout, stderr};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        (void)_setmode(_fileno(streams[i]), _O_BINARY);
    }
    (void)setvbuf(stderr, nullptr, _IONBF, 0); /* as it is on other systems, even in a file */
    saved_input_page = GetConsoleCP();
    saved_output_page = GetConsoleOutputCP();
    SetConsoleCP(CP_UTF8);
    SetConsoleOutputCP(CP_UTF8);
    screen = get_handle(is_terminal(stdout) ? stdout : stderr);
    if (GetConsoleMode(screen, &saved_mode)) {
        SetConsoleMode(screen, saved_mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
    (void)atexit(restore_console);
}

/* _isatty is also true for NUL. */
bool is_terminal(FILE *stream) {
    DWORD mode;
    return GetConsoleMode(get_handle(stream), &mode);
}

size_t get_terminal_width(FILE *stream) {
    CONSOLE_SCREEN_BUFFER_INFO console;
    return GetConsoleScreenBufferInfo(get_handle(stream), &console)
               ? (size_t)(console.srWindow.Right - console.srWindow.Left + 1)
               : 0;
}

/* Runs on a separate thread. */
static BOOL on_console_event(DWORD event) {
    if (event != CTRL_C_EVENT) {
        return false;
    }
    is_interrupted = true;
    CancelIoEx(GetStdHandle(STD_INPUT_HANDLE), nullptr);
    return true;
}

void interrupt_catch() {
    SetConsoleCtrlHandler(on_console_event, true);
}

bool interrupt_is_pending() {
    return is_interrupted;
}

void interrupt_clear() {
    is_interrupted = false;
}

const char *get_home_directory() {
    return getenv("USERPROFILE");
}

const char *get_file_name(const char *path) {
    for (const char *mark; (mark = strpbrk(path, "/\\:"));) {
        path = mark + 1;
    }
    return path;
}

static FileStatus convert_status(const struct _stat64 *status, HANDLE file) {
    FileKind kind = S_ISREG(status->st_mode)    ? FILE_REGULAR
                    : S_ISFIFO(status->st_mode) ? FILE_PIPE
                                                : FILE_OTHER;
    BY_HANDLE_FILE_INFORMATION id = {};
    bool has_id = GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &id);
    return (FileStatus){kind, (size_t)status->st_size, has_id, id.dwVolumeSerialNumber,
                        (uint64_t)id.nFileIndexHigh << 32 | id.nFileIndexLow};
}

static bool is_standard_input(const char *path) {
    return strcmp(path, STANDARD_INPUT_PATH) == 0;
}

/* Requesting no access lets CreateFile open a file that another program has locked. */
FileStatus get_path_status(const char *path) {
    struct _stat64 status;
    if (is_standard_input(path)) {
        return get_stream_status(stdin);
    }
    if (_stat64(path, &status) != 0) {
        return (FileStatus){};
    }
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        return convert_status(&status, nullptr);
    }
    HANDLE file = CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                              nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
    FileStatus result = convert_status(&status, file);
    CloseHandle(file);
    return result;
}

FileStatus get_stream_status(FILE *stream) {
    struct _stat64 status;
    return _fstat64(_fileno(stream), &status) == 0 ? convert_status(&status, get_handle(stream))
                                                   : (FileStatus){};
}

/* Links are left in the path, and followed when it is used. */
bool resolve_path(const char *path, char resolved[PATH_BYTES]) {
    if (get_path_status(path).kind != FILE_REGULAR) {
        return false;
    }
    DWORD length = is_standard_input(path)
                       ? GetFinalPathNameByHandleA(get_handle(stdin), resolved, PATH_BYTES, 0)
                       : GetFullPathNameA(path, PATH_BYTES, resolved, nullptr);
    return length > 0 && length < PATH_BYTES;
}

bool file_names_equal(const char *a, const char *b) {
    return lstrcmpiA(a, b) == 0;
}

/* Only opening the file shows that another program, such as Excel, has it locked. */
FILE *create_temporary_output(const char *path) {
    FILE *target = fopen(path, "r+");
    if (!target) {
        return nullptr;
    }
    (void)fclose(target);
    char directory[PATH_BYTES];
    get_directory(path, directory);
    return open_descriptor(temporary_file_open(directory));
}

/* The file is marked for deletion on close, so its contents must be copied. */
bool link_temporary([[maybe_unused]] FILE *temporary_file, [[maybe_unused]] const char *path) {
    errno = ENOTSUP;
    return false;
}

FILE *create_exclusive_file(const char *path) {
    return open_descriptor(_open(path, _O_RDWR | _O_CREAT | _O_EXCL, _S_IREAD | _S_IWRITE));
}

bool sync_stream(FILE *stream) {
    return fflush(stream) == 0 && _commit(_fileno(stream)) == 0;
}

/* A file system without ACLs rejects these calls, which is not an error. */
static void copy_acl(const char *path, const char *replacement) {
    DWORD size = 0;
    GetFileSecurityA(path, DACL_SECURITY_INFORMATION, nullptr, 0, &size);
    void *security = size > 0 ? malloc(size) : nullptr;
    if (security && GetFileSecurityA(path, DACL_SECURITY_INFORMATION, security, size, &size)) {
        SetFileSecurityA(replacement, DACL_SECURITY_INFORMATION, security);
    }
    free(security);
}

/* Returns the target of the link `path`, in `buffer`; or `path` if it cannot be resolved. */
static const char *follow_links(const char *path, char buffer[PATH_BYTES]) {
    FILE *file = fopen(path, "r");
    if (!file) {
        return path;
    }
    DWORD length = GetFinalPathNameByHandleA(get_handle(file), buffer, PATH_BYTES, 0);
    (void)fclose(file);
    return length > 0 && length < PATH_BYTES ? buffer : path;
}

/* ReplaceFile would copy the ACL itself, but it is not atomic: it renames the old file first. */
bool replace_file(const char *path, const char *replacement) {
    char buffer[PATH_BYTES];
    const char *target = follow_links(path, buffer);
    copy_acl(target, replacement);
    if (MoveFileExA(replacement, target, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) {
        return true;
    }
    errno = GetLastError() == ERROR_NOT_SAME_DEVICE ? EXDEV : EACCES;
    return false;
}

bool truncate_stream(FILE *stream, size_t size) {
    return _chsize_s(_fileno(stream), (long long)size) == 0;
}

void write_bytes(FILE *stream, const char *bytes, size_t count) {
    (void)_fwrite_nolock(bytes, 1, count, stream);
}

static bool reserve_capacity(char **line, size_t *capacity, size_t bytes) {
    char *larger = bytes > *capacity ? realloc(*line, 2 * bytes) : *line;
    if (larger && bytes > *capacity) {
        *line = larger;
        *capacity = 2 * bytes;
    }
    return larger != nullptr;
}

/* The console reads whole lines, and only its wide function supports all of Unicode. A line that
 * starts with Ctrl-Z is the end of input. */
static bool read_console_line(HANDLE console, char **line, size_t *capacity) {
    constexpr int MAX_LINE_LENGTH = 1 << 15;
    constexpr int CTRL_Z = 26;
    constexpr int MAX_PAUSES = 100;
    static wchar_t typed[MAX_LINE_LENGTH];
    DWORD count = 0;
    if (!ReadConsoleW(console, typed, MAX_LINE_LENGTH - 1, &count, nullptr) || count == 0) {
        /* Ctrl-C ends the read a moment before on_console_event runs. */
        for (int i = 0; i < MAX_PAUSES && !is_interrupted; i++) {
            Sleep(10);
        }
        return false;
    }
    typed[count] = L'\0';
    int bytes = 3 * (int)count + 1;
    return typed[0] != CTRL_Z && reserve_capacity(line, capacity, (size_t)bytes) &&
           WideCharToMultiByte(CP_UTF8, 0, typed, -1, *line, bytes, nullptr, nullptr) > 0;
}

bool read_whole_line(FILE *stream, char **line, size_t *capacity) {
    if (stream == stdin && is_terminal(stdin)) {
        return read_console_line(get_handle(stdin), line, capacity);
    }
    size_t length = 0;
    for (int byte = 0; byte != '\n' && (byte = _getc_nolock(stream)) != EOF;) {
        if (!reserve_capacity(line, capacity, length + 2)) {
            return false;
        }
        (*line)[length++] = (char)byte;
        (*line)[length] = '\0';
    }
    return length > 0;
}
