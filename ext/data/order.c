#include "data/order.h"

#include "util/platform.h"
#include "util/sort.h"

constexpr int FEW_TEXTS = 64;

/* Each item's `index` is a code. */
static const Value *get_value(const Dictionary *dictionary, const SortItem *item) {
    return &dictionary->entries[item->index].value;
}

static int compare_items(const void *a, const void *b, void *dictionary) {
    return value_compare(get_value(dictionary, a), get_value(dictionary, b));
}

/* Returns 8 bytes from `offset`, big-endian and zero-padded. No text has a NUL. */
static uint64_t get_text_key(const Value *value, size_t offset) {
    uint64_t key = 0;
    for (size_t i = offset; i < offset + sizeof key; i++) {
        key = key << 8 | (i < value->length ? (unsigned char)value->text[i] : 0);
    }
    return key;
}

/* Returns the texts' common prefix length, which is at least `known`. */
static size_t measure_common_prefix(const Dictionary *dictionary, const SortItem *items,
                                    size_t count, size_t known) {
    const Value *first = get_value(dictionary, items);
    size_t prefix = first->length;
    for (size_t i = 0; i < count && prefix > known && job_continues_at(dictionary->job, i); i++) {
        const char *text = get_value(dictionary, &items[i])->text;
        size_t length = known;
        while (length < prefix && text[length] == first->text[length]) {
            length++;
        }
        prefix = length;
    }
    return prefix;
}

/* Sorts by key, and each run of equal keys by its next bytes. Only texts can have equal keys;
 * `offset` is how many of their bytes the keys cover. */
static void sort_values(const Dictionary *dictionary, SortItem *items, SortItem *scratch,
                        size_t count, size_t offset) {
    Job *job = dictionary->job;
    sort_items(items, scratch, count, job);
    for (size_t i = 0, first = 0; i < count && job_continues_at(job, i); i++) {
        if (i + 1 < count && items[i + 1].key == items[i].key) {
            continue;
        }
        SortItem *run = items + first;
        size_t size = i + 1 - first;
        first = i + 1;
        if (size > FEW_TEXTS) {
            size_t prefix = measure_common_prefix(dictionary, run, size, offset);
            for (size_t j = 0; j < size && job_continues_at(job, j); j++) {
                run[j].key = get_text_key(get_value(dictionary, &run[j]), prefix);
            }
            sort_values(dictionary, run, scratch, size, prefix + sizeof(uint64_t));
        } else if (size > 1) {
            sort_with_context(run, size, sizeof *run, compare_items, (void *)dictionary);
        }
    }
}

uint32_t *sort_codes(const Dictionary *dictionary, Arena *arena) {
    size_t count = dictionary->count;
    uint32_t *codes = NEW(arena, uint32_t, count);
    SortItem *items = arena_allocate_bulk(arena, 2 * count * sizeof *items);
    if (!codes || !items) {
        return nullptr;
    }
    for (uint32_t code = 0; code < count && job_continues_at(dictionary->job, code); code++) {
        const Value *value = &dictionary->entries[code].value;
        uint64_t key = value->kind == VALUE_NUMBER ? sort_key(value->number) : FIRST_TEXT_KEY;
        items[code] = (SortItem){value->kind == VALUE_MISSING ? MISSING_KEY : key, code};
    }
    sort_values(dictionary, items, items + count, count, 0);
    for (size_t i = 0; i < count && job_continues_at(dictionary->job, i); i++) {
        codes[i] = items[i].index;
    }
    arena_release(arena, items);
    return job_continues(dictionary->job) ? codes : nullptr;
}
