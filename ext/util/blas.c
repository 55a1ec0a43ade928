#include "util/blas.h"

#ifdef KFOLD_PRIVATE_BLAS

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "util/numeric.h"
#include "util/platform.h"

/* The linker redirects OpenBLAS's calls of `name` to the function declared with this. */
#define REPLACES(name) __asm__("__wrap_" #name)

/* OpenBLAS would start a thread for each core when it is loaded, and spin if it could not. */
int start_no_threads(void) REPLACES(blas_thread_init);

int start_no_threads() {
    return 0;
}

/* At exit OpenBLAS would drop its table of kernels, which another thread may still be using. */
void skip_kernel_teardown(void) REPLACES(gotoblas_dynamic_quit);

void skip_kernel_teardown() {
}

#ifdef __x86_64__
/* Returns the fastest supported kernel of those in cmake/blas.cmake. This runs at load time,
 * possibly before the compiler's runtime has detected the CPU's features. */
static const char *select_kernel() {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512vl")) {
        return "SkylakeX";
    }
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? "Haswell" : "Prescott";
}

/* OpenBLAS dispatches on the processor's model number, and uses its slowest kernel for an unknown
 * model. So OPENBLAS_CORETYPE gets a default, which the host's environment never sees. */
const char *real_getenv(const char *name) __asm__("__real_getenv");
const char *getenv_with_kernel(const char *name) REPLACES(getenv);

const char *getenv_with_kernel(const char *name) {
    const char *value = real_getenv(name);
    return !value && strcmp(name, "OPENBLAS_CORETYPE") == 0 ? select_kernel() : value;
}
#endif

#ifdef _WIN32
/* This OpenBLAS is built without threads. */
void blas_init() {
}
#else
/* openblas_set_num_threads() would start the threads too. */
extern int blas_cpu_number;

static void use_one_thread() {
    blas_cpu_number = 1;
}

void blas_init() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, use_one_thread);
}
#endif

/* Each OpenBLAS call uses one buffer of BUFFER_SIZE plus a page. This pool replaces OpenBLAS's,
 * which crashes past 128 buffers, spins if a mapping fails, and is freed at exit while threads run.
 * Only touched pages use memory. */
#if defined(__x86_64__) || defined(__aarch64__)
constexpr int BUFFER_BYTES = 129 << 20;
#else
constexpr int BUFFER_BYTES = 257 << 20;
#endif

constexpr int MAX_SCRATCH_BUFFERS = 64;

static _Atomic(void *) scratch_buffers[MAX_SCRATCH_BUFFERS];
static atomic_bool has_buffer;

void *acquire_buffer(int position) REPLACES(blas_memory_alloc);
void return_buffer(void *buffer) REPLACES(blas_memory_free);

/* OpenBLAS cannot handle a failure. blas_prepare guarantees one buffer, so a thread that cannot map
 * another waits for a free one. */
void *acquire_buffer([[maybe_unused]] int position) {
    for (;;) {
        void *buffer = nullptr;
        for (size_t i = 0; i < MAX_SCRATCH_BUFFERS && !buffer; i++) {
            buffer = scratch_buffers[i] ? atomic_exchange(&scratch_buffers[i], nullptr) : nullptr;
        }
        buffer = buffer ? buffer : pages_reserve(BUFFER_BYTES);
        if (buffer) {
            return buffer;
        }
        sleep_nanoseconds(200000);
    }
}

void return_buffer(void *buffer) {
    for (size_t i = 0; i < MAX_SCRATCH_BUFFERS; i++) {
        void *none = nullptr;
        if (atomic_compare_exchange_strong(&scratch_buffers[i], &none, buffer)) {
            return;
        }
    }
    pages_unmap(buffer, BUFFER_BYTES);
}

bool blas_prepare(Error *error) {
    void *buffer = has_buffer ? nullptr : pages_reserve(BUFFER_BYTES);
    if (buffer) {
        return_buffer(buffer);
        has_buffer = true;
    }
    return has_buffer || FAIL_MEMORY(error);
}

/* Fortran's `a // b`, cut or padded with spaces to the result's length. It is all that LAPACK
 * needs from libgfortran, whose archive cannot be linked into a shared object. */
void concatenate_for_fortran(size_t length, char *result, size_t a_length, const char *a,
                             size_t b_length, const char *b) __asm__("_gfortran_concat_string");

void concatenate_for_fortran(size_t length, char *result, size_t a_length, const char *a,
                             size_t b_length, const char *b) {
    size_t from_a = size_min(a_length, length);
    memset(result, ' ', length);
    memcpy(result, a, from_a);
    memcpy(result + from_a, b, size_min(b_length, length - from_a));
}

#else

void blas_init() {
}

bool blas_prepare(Error *) {
    return true;
}

#endif
