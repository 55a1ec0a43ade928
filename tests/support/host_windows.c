#include "support/host.h"

#include <io.h>
#include <windows.h>

#include <psapi.h>

#include "support/test.h"

/* Quotes for the C runtime's parser: backslashes are doubled only before a quote. */
static void append_quoted(sqlite3_str *line, const char *argument) {
    sqlite3_str_appendall(line, "\"");
    for (int backslashes = 0;; backslashes = *argument++ == '\\' ? backslashes + 1 : 0) {
        if (*argument == '"' || !*argument) {
            sqlite3_str_appendchar(line, backslashes + (*argument == '"'), '\\');
        }
        if (!*argument) {
            break;
        }
        sqlite3_str_appendchar(line, 1, *argument);
    }
    sqlite3_str_appendall(line, "\" ");
}

static HANDLE open_for_child(const char *path, DWORD access, DWORD creation) {
    SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = true};
    return CreateFileA(path, access, FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited, creation, 0,
                       nullptr);
}

int run_with_files(const char *const *arguments, const char *input, const char *output) {
    sqlite3_str *line = sqlite3_str_new(nullptr);
    for (; *arguments; arguments++) {
        append_quoted(line, *arguments);
    }
    STARTUPINFOA start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    start.hStdInput = open_for_child(input, GENERIC_READ, OPEN_EXISTING);
    start.hStdOutput = start.hStdError = open_for_child(output, GENERIC_WRITE, CREATE_ALWAYS);
    PROCESS_INFORMATION child = {};
    bool is_started = false;
    /* On a loaded machine, Wine occasionally fails to start a process. */
    for (int attempt = 0; attempt < 3 && !is_started; attempt++) {
        is_started = CreateProcessA(nullptr, sqlite3_str_value(line), nullptr, nullptr, true,
                                    DETACHED_PROCESS, nullptr, nullptr, &start, &child);
    }
    if (!is_started) {
        fail_msg("CreateProcess failed with error %lu: %s", GetLastError(),
                 sqlite3_str_value(line));
    }
    DWORD status;
    WaitForSingleObject(child.hProcess, INFINITE);
    assert_true(GetExitCodeProcess(child.hProcess, &status));
    const HANDLE handles[] = {child.hProcess, child.hThread, start.hStdInput, start.hStdOutput};
    for (size_t i = 0; i < LENGTH(handles); i++) {
        CloseHandle(handles[i]);
    }
    sqlite3_free(sqlite3_str_finish(line));
    return status > 255 ? -1 : (int)status;
}

/* The name has letters of two code pages, so that only a program that uses Unicode finds it. */
const char *create_temporary_directory() {
    static int directories;
    char parent[MAX_PATH];
    assert_true(GetTempPathA(sizeof parent, parent) > 0);
    const char *path;
    do {
        path = format("%skfold-données-λ-%d-%d", replace_all(parent, "\\", "/"),
                      (int)GetCurrentProcessId(), ++directories);
    } while (!CreateDirectoryA(path, nullptr) && GetLastError() == ERROR_ALREADY_EXISTS);
    return path;
}

static void end_process(void *unused, BOOLEAN has_timed_out) {
    TerminateProcess(GetCurrentProcess(), EXIT_FAILURE);
}

void set_timeout(unsigned seconds) {
    static HANDLE timer;
    if (timer) {
        DeleteTimerQueueTimer(nullptr, timer, nullptr);
    }
    assert_true(CreateTimerQueueTimer(&timer, nullptr, end_process, nullptr, 1000 * seconds, 0, 0));
}

size_t get_peak_megabytes() {
    PROCESS_MEMORY_COUNTERS memory;
    assert_true(GetProcessMemoryInfo(GetCurrentProcess(), &memory, sizeof memory));
    return memory.PeakWorkingSetSize >> 20;
}
