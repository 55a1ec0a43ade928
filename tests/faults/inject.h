/* Fault injection: fails a chosen resource request. The linker's --wrap redirects kfold's requests
 * here, and SQLite and Jansson use wrapped allocators, so the product has no hooks. */
#pragma once

#include <stddef.h>

typedef enum {
    FAULT_MEMORY = 1 << 0,       /* kfold's allocations */
    FAULT_LARGE_MEMORY = 1 << 1, /* those of them over 100 kB */
    FAULT_SQLITE_MEMORY = 1 << 2,
    FAULT_JSON_MEMORY = 1 << 3,
    FAULT_THREAD = 1 << 4,
    FAULT_WRITE = 1 << 5,   /* as on a full disk */
    FAULT_MAPPING = 1 << 6, /* of a file */
    FAULT_HOST = 1 << 7,    /* checked by a test's callback */
    FAULT_ANY_MEMORY = FAULT_MEMORY | FAULT_SQLITE_MEMORY | FAULT_JSON_MEMORY,
} FaultKind;

typedef struct {
    unsigned kinds;
    size_t success_count; /* requests that succeed before one fails */
    bool persists;        /* whether all later requests fail too */
} Fault;

/* A cmocka group setup. It must come before any other use of SQLite. */
int install_allocators(void **state);

/* Resets the request count. Requests are counted and failed only while the fault is active. */
void fault_plan(Fault fault);
void fault_activate(bool is_active);
bool fault_was_injected();
size_t fault_count_requests();

/* Counts a request, and returns whether to fail it. Thread-safe. */
bool fault_should_fail(unsigned kinds);

/* Unusual but valid system behaviours. */
typedef struct {
    bool clock_is_fast;    /* each read advances the clock 1 s, so kfold always polls */
    long clock_stride;     /* if above 1, the clock jumps once per this many reads */
    bool writes_are_short; /* every other write is interrupted, and the rest are cut short */
    bool write_kills;      /* the process gets SIGKILL just after a write */
} Quirks;

extern Quirks quirks;
