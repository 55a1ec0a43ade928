/* The host's code page is rarely UTF-8, so paths pass through the wide functions. */
#include "util/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <locale.h>
#include <process.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <windows.h>

#include "util/context_first.h"
#include "util/job.h"
#include "util/numeric.h"

constexpr int NANOSECONDS_PER_MILLISECOND = 1000000;
constexpr int IDLE_MILLISECONDS = 1000;
constexpr int PAGE_BYTES = 4096;

/* SQLite would unload the DLL with its last connection, while idle threads still run its code. */
[[gnu::constructor]] static void pin_module() {
    static const wchar_t within_module = 0;
    HMODULE module;
    (void)GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                             &within_module, &module);
}

double get_monotonic_time() {
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (double)ticks.QuadPart / (double)per_second.QuadPart;
}

double get_coarse_time() {
    return (double)GetTickCount64() / 1000;
}

static DWORD convert_to_milliseconds(long nanoseconds) {
    return (DWORD)divide_up((size_t)nanoseconds, NANOSECONDS_PER_MILLISECOND);
}

void sleep_nanoseconds(long nanoseconds) {
    Sleep(convert_to_milliseconds(nanoseconds));
}

/* Thread creation is slow on Windows, and a search starts dozens, so a finished thread waits for
 * more work. The waiting threads number `idle` plus the length of `queue`. */
static struct {
    SRWLOCK lock;
    CONDITION_VARIABLE is_queued, has_ended;
    Thread *queue;
    size_t idle;
} pool;

/* NULL if the wait times out. */
static Thread *finish_and_dequeue(Thread *done) {
    AcquireSRWLockExclusive(&pool.lock);
    done->has_ended = true;
    WakeAllConditionVariable(&pool.has_ended);
    pool.idle++;
    for (bool waits = true; waits && !pool.queue;) {
        waits = SleepConditionVariableSRW(&pool.is_queued, &pool.lock, IDLE_MILLISECONDS, 0);
    }
    Thread *next = pool.queue;
    if (next) {
        pool.queue = next->next;
    } else {
        pool.idle--;
    }
    ReleaseSRWLockExclusive(&pool.lock);
    return next;
}

/* As in POSIX, a task inherits its creator's floating-point environment. That includes the x87
 * precision, which OpenBLAS uses for norms. */
static unsigned serve(void *first) {
    for (Thread *thread = first; thread; thread = finish_and_dequeue(thread)) {
        (void)fesetenv(&thread->arithmetic);
        (void)thread->run(thread->state);
    }
    return 0;
}

static bool assign_to_idle_thread(Thread *thread) {
    AcquireSRWLockExclusive(&pool.lock);
    bool is_taken = pool.idle > 0;
    if (is_taken) {
        pool.idle--;
        thread->next = pool.queue;
        pool.queue = thread;
        WakeConditionVariable(&pool.is_queued);
    }
    ReleaseSRWLockExclusive(&pool.lock);
    return is_taken;
}

/* The C library gives handles as integers. */
static HANDLE convert_to_handle(uintptr_t number) {
    return (HANDLE)number; /* NOLINT(performance-no-int-to-ptr) */
}

static HANDLE get_file_handle(int file) {
    return convert_to_handle((uintptr_t)_get_osfhandle(file));
}

bool thread_start(Thread *thread, void *(*run)(void *), void *state) {
    *thread = (Thread){.run = run, .state = state};
    (void)fegetenv(&thread->arithmetic);
    if (assign_to_idle_thread(thread)) {
        return true;
    }
    HANDLE started = convert_to_handle(_beginthreadex(nullptr, 0, serve, thread, 0, nullptr));
    if (started) {
        CloseHandle(started);
    }
    return started != nullptr;
}

/* Also returns early when any other thread finishes. */
static bool wait_for_end(const Thread *thread, DWORD milliseconds) {
    AcquireSRWLockExclusive(&pool.lock);
    if (!thread->has_ended) {
        (void)SleepConditionVariableSRW(&pool.has_ended, &pool.lock, milliseconds, 0);
    }
    bool has_ended = thread->has_ended;
    ReleaseSRWLockExclusive(&pool.lock);
    return has_ended;
}

void thread_join(Thread *thread) {
    while (!wait_for_end(thread, INFINITE)) {
    }
}

bool thread_join_within(Thread *thread, long nanoseconds) {
    return wait_for_end(thread, convert_to_milliseconds(nanoseconds));
}

uintptr_t get_thread_id() {
    return GetCurrentThreadId();
}

size_t count_available_cores() {
    DWORD_PTR process_mask = 0, all;
    (void)GetProcessAffinityMask(GetCurrentProcess(), &process_mask, &all);
    /* The mask is empty only where the process has more cores than a mask holds. */
    return process_mask ? (size_t)__builtin_popcountll(process_mask) : JOB_MAX_THREADS;
}

void *pages_reserve(size_t bytes) {
    return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void *pages_map_file(int file, size_t bytes) {
    HANDLE mapping =
        CreateFileMappingW(get_file_handle(file), nullptr, PAGE_READWRITE, 0, 0, nullptr);
    void *pages = mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, bytes) : nullptr;
    if (mapping) {
        CloseHandle(mapping); /* the view keeps it alive */
    }
    if (!pages) {
        errno = ENOMEM;
    }
    return pages;
}

void pages_unmap(void *pages, [[maybe_unused]] size_t bytes) {
    if (!UnmapViewOfFile(pages)) {
        (void)VirtualFree(pages, 0, MEM_RELEASE);
    }
}

/* Large pages need a privilege that few users have. */
void pages_prefer_huge([[maybe_unused]] void *pages, [[maybe_unused]] size_t bytes) {
}

/* An atomic exchange of 0 for 0 is a write that cannot undo another thread's. */
void pages_populate(void *pages, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += PAGE_BYTES) {
        (void)InterlockedCompareExchange((LONG *)((char *)pages + offset), 0, 0);
    }
}

/* Unlocking pages that are not locked takes them out of the working set. */
void pages_evict(void *pages, size_t bytes) {
    (void)VirtualUnlock(pages, bytes);
}

void get_temporary_directory(char directory[PATH_BYTES]) {
    constexpr int CAPACITY = PATH_BYTES / 3; /* a unit of UTF-16 takes up to three bytes */
    wchar_t path[CAPACITY] = {};
    if (!GetEnvironmentVariableW(L"SQLITE_TMPDIR", path, CAPACITY) &&
        !GetEnvironmentVariableW(L"TMPDIR", path, CAPACITY)) {
        (void)GetTempPathW(CAPACITY, path);
    }
    (void)WideCharToMultiByte(CP_UTF8, 0, path, -1, directory, PATH_BYTES, nullptr, nullptr);
}

/* The file is deleted when its handle closes, at process exit at the latest. */
int temporary_file_open(const char *directory) {
    static atomic_uint files;
    const int flags = _O_CREAT | _O_EXCL | _O_RDWR | _O_BINARY | _O_TEMPORARY | _O_NOINHERIT;
    int file;
    do {
        char path[PATH_BYTES + 32];
        wchar_t wide[sizeof path];
        (void)snprintf(path, sizeof path, "%s\\kfold-%d-%u", directory, _getpid(), files++);
        (void)MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, COUNT_OF(wide));
        file = _wopen(wide, flags, _S_IREAD | _S_IWRITE);
    } while (file < 0 && errno == EEXIST);
    return file;
}

int temporary_file_write(int file, const void *bytes, size_t count, size_t offset) {
    for (size_t done = 0; done < count;) {
        ULARGE_INTEGER at = {.QuadPart = offset + done};
        OVERLAPPED index = {.Offset = at.LowPart, .OffsetHigh = at.HighPart};
        DWORD written, chunk = (DWORD)size_min(count - done, MAXLONG);
        if (!WriteFile(get_file_handle(file), (const char *)bytes + done, chunk, &written,
                       &index)) {
            return GetLastError() == ERROR_DISK_FULL ? ENOSPC : EIO;
        }
        done += written;
    }
    return 0;
}

void temporary_file_close(int file) {
    (void)_close(file);
}

typedef struct {
    int sharing; /* whether the thread's locale was global or per-thread */
    wchar_t name[256];
} HostsLocale;

/* Only the decimal point matters, and switching is slow, so it is skipped if that is ".". */
void *locale_use_c() {
    static thread_local HostsLocale hosts;
    if (strcmp(localeconv()->decimal_point, ".") == 0) {
        return nullptr;
    }
    hosts.sharing = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    (void)wcsncpy_s(hosts.name, COUNT_OF(hosts.name), _wsetlocale(LC_NUMERIC, nullptr), _TRUNCATE);
    (void)_wsetlocale(LC_NUMERIC, L"C");
    return &hosts;
}

void locale_restore(void *previous) {
    const HostsLocale *hosts = previous;
    if (hosts) {
        (void)_wsetlocale(LC_NUMERIC, hosts->name);
        (void)_configthreadlocale(hosts->sharing);
    }
}

static _locale_t c_locale;

static void create_c_locale() {
    c_locale = _create_locale(LC_ALL, "C");
}

double strtod_c_locale(const char *text) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_c_locale);
    return _strtod_l(text, nullptr, c_locale);
}

void sort_with_context(void *items, size_t count, size_t size,
                       int (*compare)(const void *a, const void *b, void *context), void *context) {
    qsort_s(items, count, size, compare_context_first, &(Ordering){compare, context});
}
