#include "system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include "system/posix.h"

static_assert(PATH_BYTES >= PATH_MAX, "realpath may write PATH_MAX bytes");

const char STANDARD_INPUT_PATH[] = "/dev/stdin";
const char MEMORY_FILE_NAME[] = ":memory:";

static volatile sig_atomic_t is_interrupted;
static volatile sig_atomic_t job_signal; /* SIGTSTP or SIGCONT, until it is handled */

/* Saved by keyboard_begin. */
static sigset_t saved_mask;
static struct sigaction saved_stop, saved_continue;

void system_init() {
    (void)setlocale(LC_CTYPE, ""); /* for readline only; LC_NUMERIC is unchanged */
}

bool is_terminal(FILE *stream) {
    return isatty(fileno(stream));
}

size_t get_terminal_width(FILE *stream) {
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static void on_interrupt([[maybe_unused]] int number) {
    is_interrupted = true;
}

void interrupt_catch() {
    /* Without SA_RESTART, so that it also ends a read that is waiting. */
    struct sigaction action = {.sa_handler = on_interrupt};
    (void)sigaction(SIGINT, &action, nullptr);
}

bool interrupt_is_pending() {
    return is_interrupted;
}

void interrupt_clear() {
    is_interrupted = false;
}

static void on_job_signal(int number) {
    job_signal = number;
}

void keyboard_begin() {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGTSTP);
    sigaddset(&awaited, SIGCONT);
    sigprocmask(SIG_BLOCK, &awaited, &saved_mask);
    struct sigaction handler = {.sa_handler = on_job_signal};
    sigaction(SIGTSTP, &handler, &saved_stop);
    sigaction(SIGCONT, &handler, &saved_continue);
}

void keyboard_end() {
    sigaction(SIGTSTP, &saved_stop, nullptr);
    sigaction(SIGCONT, &saved_continue, nullptr);
    sigprocmask(SIG_SETMASK, &saved_mask, nullptr);
}

KeyboardEvent keyboard_wait() {
    fd_set input;
    FD_ZERO(&input);
    FD_SET(STDIN_FILENO, &input);
    if (pselect(STDIN_FILENO + 1, &input, nullptr, nullptr, nullptr, &saved_mask) > 0) {
        return KEYBOARD_INPUT;
    }
    return job_signal ? KEYBOARD_JOB_CONTROL : KEYBOARD_OTHER;
}

void keyboard_yield() {
    if (job_signal == SIGTSTP) {
        struct sigaction handler;
        sigset_t blocked;
        sigaction(SIGTSTP, &saved_stop, &handler);
        sigprocmask(SIG_SETMASK, &saved_mask, &blocked);
        (void)raise(SIGTSTP);
        sigprocmask(SIG_SETMASK, &blocked, nullptr);
        sigaction(SIGTSTP, &handler, nullptr);
    }
    job_signal = 0;
}

const char *get_home_directory() {
    return getenv("HOME");
}

const char *get_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static FileStatus convert_status(const struct stat *status) {
    FileKind kind = S_ISREG(status->st_mode)    ? FILE_REGULAR
                    : S_ISFIFO(status->st_mode) ? FILE_PIPE
                                                : FILE_OTHER;
    return (FileStatus){kind, (size_t)status->st_size, true, (uint64_t)status->st_dev,
                        status->st_ino};
}

FileStatus get_path_status(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? convert_status(&status) : (FileStatus){};
}

FileStatus get_stream_status(FILE *stream) {
    struct stat status;
    return fstat(fileno(stream), &status) == 0 ? convert_status(&status) : (FileStatus){};
}

bool resolve_path(const char *path, char resolved[PATH_BYTES]) {
    return realpath(path, resolved) != nullptr;
}

bool file_names_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

bool create_private_file(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        (void)close(file);
    }
    return file >= 0;
}

FILE *create_temporary_output(const char *path) {
    if (access(path, W_OK) != 0) {
        return nullptr;
    }
    char directory[PATH_BYTES];
    get_directory(path, directory);
#ifdef O_TMPFILE
    /* Without O_EXCL, so that link_temporary can name it. */
    int descriptor = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor >= 0) {
        return open_descriptor(descriptor);
    }
#endif
    return open_descriptor(temporary_file_open(directory));
}

bool link_temporary(FILE *temporary_file, const char *path) {
    char descriptor_path[32];
    (void)snprintf(descriptor_path, sizeof descriptor_path, "/proc/self/fd/%d",
                   fileno(temporary_file));
    return linkat(AT_FDCWD, descriptor_path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

FILE *create_exclusive_file(const char *path) {
    return open_descriptor(open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

bool sync_stream(FILE *stream) {
    return fflush(stream) == 0 && fsync(fileno(stream)) == 0;
}

/* If `path` has no ACL, removes any that `replacement` inherited from the directory. */
static void copy_acl([[maybe_unused]] const char *path, [[maybe_unused]] int replacement) {
#ifdef __linux__
    static const char name[] = "system.posix_acl_access";
    char acl[XATTR_SIZE_MAX];
    ssize_t size = getxattr(path, name, acl, sizeof acl);
    (void)(size > 0 ? fsetxattr(replacement, name, acl, (size_t)size, 0)
                    : fremovexattr(replacement, name));
#endif
}

/* If the group cannot be preserved, the new group gets no more access than other users had. A file
 * system without permissions rejects these calls, which is not an error. */
static void copy_permissions(const char *path, int replacement) {
    struct stat status;
    if (stat(path, &status) != 0) {
        return;
    }
    mode_t mode = status.st_mode & ACCESSPERMS;
    if (fchown(replacement, status.st_uid, status.st_gid) != 0 &&
        fchown(replacement, (uid_t)-1, status.st_gid) != 0) {
        mode &= S_IRWXU | (mode & S_IRWXO) << 3 | S_IRWXO;
    }
    copy_acl(path, replacement);
    (void)fchmod(replacement, mode);
}

bool replace_file(const char *path, const char *replacement) {
    int descriptor = open(replacement, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    copy_permissions(path, descriptor);
    (void)close(descriptor);
    return rename(replacement, path) == 0;
}

bool truncate_stream(FILE *stream, size_t size) {
    return ftruncate(fileno(stream), (off_t)size) == 0;
}

void write_bytes(FILE *stream, const char *bytes, size_t count) {
#ifdef __APPLE__
    (void)fwrite(bytes, 1, count, stream);
#else
    (void)fwrite_unlocked(bytes, 1, count, stream);
#endif
}

bool read_whole_line(FILE *stream, char **line, size_t *capacity) {
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the caller frees the line */
    return getline(line, capacity, stream) >= 0;
}
