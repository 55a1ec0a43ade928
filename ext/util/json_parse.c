/* Jansson's parser (2.14) continues after a failure to grow its token buffer, and then drops a
 * digit or crashes. So allocation never returns a failure: it exits the parse with longjmp. Outside
 * a parse, the allocator only calls the one that Jansson had before. This copy of Jansson is linked
 * privately, so the host's is unaffected. */
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/buffer.h"
#include "util/json.h"
#include "util/platform.h"

/* Nothing is freed until the parse ends, so that all of it can be freed if it is abandoned. */
typedef struct {
    jmp_buf abandon;
    Buffer allocated, released; /* of pointers */
    const char *unread;
    Job *job;
    void *host_locale;
} Parse;

/* Jansson is called in the C locale, since it aborts on a decimal point of several bytes. The real
 * localeconv() would also overwrite a result that the host may be reading. */
struct lconv *get_c_conventions(void) __asm__("__wrap_localeconv");

struct lconv *get_c_conventions() {
    static struct lconv conventions = {.decimal_point = "."};
    return &conventions;
}

/* Jansson's archive refers to stdin in a way that a shared object cannot, though only to name it in
 * a message. */
FILE *stdin_for_jansson __asm__("__wrap_stdin");

static thread_local Parse *current;
static json_malloc_t base_allocate;
static json_free_t base_release;

static void *allocate(size_t bytes) {
    void *memory = base_allocate(bytes);
    if (current) {
        buffer_append(&current->allocated, (const char *)&memory, sizeof memory);
        if (!memory || current->allocated.failed) {
            if (memory) {
                base_release(memory);
            }
            longjmp(current->abandon, 1);
        }
    }
    return memory;
}

static void release(void *memory) {
    if (!current) {
        base_release(memory);
        return;
    }
    buffer_append(&current->released, (const char *)&memory, sizeof memory);
    if (current->released.failed) {
        longjmp(current->abandon, 1);
    }
}

static void install_allocator() {
    json_get_alloc_funcs(&base_allocate, &base_release);
    json_set_alloc_funcs(allocate, release);
}

void json_init() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, install_allocator);
}

static size_t read_chunk(void *chunk, size_t capacity, void *state) {
    Parse *parse = state;
    current = nullptr; /* the host's progress handler may call kfold too */
    locale_restore(parse->host_locale);
    bool continues = job_continues(parse->job);
    (void)locale_use_c();
    current = parse;
    if (!continues) {
        longjmp(parse->abandon, 1);
    }
    size_t length = strnlen(parse->unread, capacity);
    memcpy(chunk, parse->unread, length);
    parse->unread += length;
    return length;
}

/* Returns false if out of memory or cancelled. */
static bool load(Parse *parse, const char *text, json_t **json, json_error_t *problem) {
    const size_t flags = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES;
    if (setjmp(parse->abandon) != 0) {
        return false;
    }
    parse->unread = text;
    *json = json_load_callback(read_chunk, parse, flags, problem);
    if (!*json && json_error_code(problem) == json_error_numeric_overflow) {
        parse->unread = text;
        *json = json_load_callback(read_chunk, parse, flags | JSON_DECODE_INT_AS_REAL, problem);
    }
    return true;
}

json_t *json_parse(Arena *arena, const char *text, const char *subject, Job *job) {
    Parse parse = {.job = job, .host_locale = locale_use_c()};
    json_t *json = nullptr;
    json_error_t problem = {};
    current = &parse;
    bool has_ended = load(&parse, text, &json, &problem);
    current = nullptr;
    locale_restore(parse.host_locale);
    const Buffer *garbage = has_ended ? &parse.released : &parse.allocated;
    for (size_t i = 0; i < garbage->length / sizeof(void *); i++) {
        void *memory = ((void **)garbage->bytes)[i];
        if (memory) {
            base_release(memory);
        }
    }
    free(parse.allocated.bytes);
    free(parse.released.bytes);
    if (has_ended && !json) {
        (void)FAIL(arena->error,
                   "%s is not valid JSON (%s, at character %d); names and text take double "
                   "quotes, and json_object() and json_array() write JSON for you",
                   subject, FORMAT_EXCERPT(problem.text), problem.position);
        return nullptr;
    }
    return json_adopt(arena, json);
}
