#include "support/host.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/repl.h"

int run_with_files(const char *const *arguments, const char *input, const char *output) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input, O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    assert_int_equal(
        posix_spawnp(&child, arguments[0], &files, nullptr, (char **)arguments, environ), 0);
    posix_spawn_file_actions_destroy(&files);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

const char *create_temporary_directory() {
    const char *path = mkdtemp((char *)format("%s/kfold-test-XXXXXX", P_tmpdir));
    assert_non_null(path);
    return path;
}

void set_timeout(unsigned seconds) {
    alarm(seconds);
}

size_t get_peak_megabytes() {
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return (size_t)usage.ru_maxrss >> 10;
}

void link_data_into_scratch() {
    char data[PATH_MAX];
    assert_non_null(realpath("data", data));
    assert_int_equal(symlink(data, get_scratch_path("data")), 0);
}
