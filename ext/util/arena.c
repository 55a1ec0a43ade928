#include "util/arena.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/numeric.h"
#include "util/platform.h"

constexpr int CACHE_LINE = 64;
constexpr int HUGE_PAGE = 2 << 20;
constexpr int FIRST_CAPACITY = 8;
constexpr int MAX_ZEROED_AT_ONCE = 1 << 20;
constexpr int MAX_TEXT_BLOCK = 1 << 20;

/* The header just before an allocation. */
struct Allocation {
    Allocation *older, *newer;
    void *base;
    size_t bytes;
    void (*release)(void *); /* of an adopted resource, or NULL */
    void *resource;
};

void *arena_record_failure(Arena *arena) {
    arena->failed = true;
    (void)FAIL_MEMORY(arena->error);
    return nullptr;
}

static Allocation *get_header(void *memory) {
    return (Allocation *)memory - 1;
}

static void link_neighbours(Arena *arena, Allocation *header) {
    if (header->older) {
        header->older->newer = header;
    }
    *(header->newer ? &header->newer->older : &arena->newest) = header;
}

static void *allocate(Arena *arena, size_t bytes, size_t alignment, bool zeroed) {
    size_t total;
    if (ckd_add(&total, bytes, sizeof(Allocation) + alignment)) {
        return arena_record_failure(arena);
    }
    char *base = zeroed ? calloc(1, total) : malloc(total);
    if (!base) {
        return arena_record_failure(arena);
    }
    char *memory = base + sizeof(Allocation);
    memory += (alignment - (uintptr_t)memory % alignment) % alignment;
    Allocation *header = get_header(memory);
    *header = (Allocation){.older = arena->newest, .base = base, .bytes = bytes};
    link_neighbours(arena, header);
    return memory;
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (ckd_mul(&bytes, count, size)) {
        return arena_record_failure(arena);
    }
    return allocate(arena, bytes, CACHE_LINE, true);
}

void *arena_allocate_bulk(Arena *arena, size_t bytes) {
    if (bytes < HUGE_PAGE) {
        return allocate(arena, bytes, CACHE_LINE, false);
    }
    size_t whole_pages = (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *memory = allocate(arena, whole_pages, HUGE_PAGE, false);
    if (memory) {
        pages_prefer_huge(memory, whole_pages);
    }
    return memory;
}

static void *reallocate(Arena *arena, void *memory, size_t bytes) {
    size_t offset = (size_t)((char *)memory - (char *)get_header(memory)->base);
    char *base = realloc(get_header(memory)->base, offset + bytes);
    if (!base) {
        return arena_record_failure(arena);
    }
    Allocation *header = get_header(base + offset);
    header->base = base;
    header->bytes = bytes;
    link_neighbours(arena, header);
    return base + offset;
}

/* Each call has bounded latency: realloc remaps large arrays without copying, and *capacity grows
 * by about MAX_ZEROED_AT_ONCE zeroed bytes at most. */
void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity) {
        return items;
    }
    size_t doubled = size_max(2 * count, FIRST_CAPACITY);
    size_t larger = size_min(doubled, count + 1 + MAX_ZEROED_AT_ONCE / size);
    if (doubled > PTRDIFF_MAX / size) {
        return arena_record_failure(arena);
    }
    if (!items) {
        items = allocate(arena, doubled * size, CACHE_LINE, false);
    } else if (larger * size > get_header(items)->bytes) {
        items = reallocate(arena, items, doubled * size);
    }
    if (items) {
        memset((char *)items + *capacity * size, 0, (larger - *capacity) * size);
        *capacity = larger;
    }
    return items;
}

char *arena_text(Arena *arena, const char *text, size_t length) {
    if (length >= arena->text_free_bytes) {
        size_t bytes = size_max(length + 1, size_min(arena->text_bytes, MAX_TEXT_BLOCK));
        char *block = allocate(arena, bytes, sizeof(void *), false);
        if (!block) {
            return nullptr;
        }
        arena->text_next = block;
        arena->text_free_bytes = bytes;
    }
    char *copy = memcpy(arena->text_next, text, length);
    copy[length] = '\0';
    arena->text_next += length + 1;
    arena->text_free_bytes -= length + 1;
    arena->text_bytes += length + 1;
    return copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return arena_adopt(arena, length < 0 ? nullptr : text, free);
}

void *arena_adopt(Arena *arena, void *resource, void (*release)(void *)) {
    if (!resource) {
        return arena_record_failure(arena);
    }
    void *memory = allocate(arena, 0, sizeof(void *), false);
    if (!memory) {
        release(resource);
        return nullptr;
    }
    get_header(memory)->release = release;
    get_header(memory)->resource = resource;
    return resource;
}

static void free_allocation(Allocation *header) {
    if (header->release) {
        header->release(header->resource);
    }
    free(header->base);
}

void arena_release(Arena *arena, void *memory) {
    if (!memory) {
        return;
    }
    Allocation *header = get_header(memory);
    if (header->older) {
        header->older->newer = header->newer;
    }
    if (header->newer) {
        header->newer->older = header->older;
    } else {
        arena->newest = header->older;
    }
    free_allocation(header);
}

void arena_free(Arena *arena) {
    while (arena->newest) {
        Allocation *header = arena->newest;
        arena->newest = header->older;
        free_allocation(header);
    }
    *arena = (Arena){.error = arena->error};
}
