#include "util/dictionary.h"

#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "util/numeric.h"

constexpr int FIRST_SLOT_COUNT = 16;

bool dictionary_init(Dictionary *dictionary, size_t limit, Arena *arena) {
    *dictionary = (Dictionary){.arena = arena,
                               .entries = NEW(arena, Entry, FIRST_CODE),
                               .count = FIRST_CODE,
                               .capacity = FIRST_CODE,
                               .limit = limit};
    if (!dictionary->entries) {
        return false;
    }
    dictionary->entries[CODE_UNLISTED].value = text_value("", 0);
    dictionary->entries[CODE_MISSING].number = dictionary->entries[CODE_UNLISTED].number = NAN;
    return true;
}

static uint32_t hash_value(const Value *value) {
    if (value->kind == VALUE_NUMBER) {
        double number = value->number + 0.0; /* makes -0 into 0 */
        return (uint32_t)XXH3_64bits(&number, sizeof number);
    }
    return (uint32_t)XXH3_64bits(value->text, value->length);
}

static inline bool entry_equals(const Entry *entry, const Value *value) {
    const Value *stored = &entry->value;
    if (stored->kind == VALUE_NUMBER || value->kind == VALUE_NUMBER) {
        return stored->kind == value->kind && stored->number == value->number;
    }
    const char *text = value->length <= sizeof entry->short_text ? entry->short_text : stored->text;
    return stored->length == value->length && memcmp(text, value->text, value->length) == 0;
}

/* Returns the slot with the code of `value`, or the free slot for it. */
static uint32_t *find_slot(const Dictionary *dictionary, const Value *value, uint32_t hash) {
    for (size_t probe = hash;; probe++) {
        uint32_t *slot = &dictionary->slots[probe & (dictionary->slot_count - 1)];
        const Entry *entry = &dictionary->entries[*slot];
        if (*slot == 0 || (entry->hash == hash && entry_equals(entry, value))) {
            return slot;
        }
    }
}

static bool grow_slots(Dictionary *dictionary) {
    Arena *arena = dictionary->arena;
    size_t slot_count = size_max(FIRST_SLOT_COUNT, 2 * dictionary->slot_count);
    uint32_t *slots = NEW(arena, uint32_t, slot_count);
    if (!slots) {
        return false;
    }
    arena_release(arena, dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_count = slot_count;
    for (uint32_t code = FIRST_CODE;
         code < dictionary->count && job_continues_at(dictionary->job, code); code++) {
        const Entry *entry = &dictionary->entries[code];
        *find_slot(dictionary, &entry->value, entry->hash) = code;
    }
    return job_continues(dictionary->job);
}

static bool add_entry(Dictionary *dictionary, Value value, uint32_t hash) {
    Arena *arena = dictionary->arena;
    Entry *entries = arena_grow(arena, dictionary->entries, dictionary->count,
                                &dictionary->capacity, sizeof(Entry));
    if (!entries) {
        return false;
    }
    dictionary->entries = entries;
    if (value.kind == VALUE_NUMBER) {
        value = number_value(value.number + 0.0);
    } else {
        value.text = arena_text(arena, value.text, value.length);
        if (!value.text) {
            return false;
        }
    }
    double number = value_is_number(&value) ? value.number : NAN;
    Entry *entry = &entries[dictionary->count++];
    *entry = (Entry){.value = value, .number = number, .hash = hash};
    if (value.text && value.length <= sizeof entry->short_text) {
        memcpy(entry->short_text, value.text, value.length);
    }
    return true;
}

bool dictionary_use(Dictionary *dictionary, const Value *value, uint32_t *code) {
    if (2 * dictionary->count > dictionary->slot_count && !grow_slots(dictionary)) {
        return false;
    }
    uint32_t hash = hash_value(value);
    uint32_t *slot = find_slot(dictionary, value, hash);
    if (*slot == 0 && dictionary->count < dictionary->limit) {
        if (!add_entry(dictionary, *value, hash)) {
            return false;
        }
        *slot = (uint32_t)dictionary->count - 1;
    }
    *code = *slot ? *slot : CODE_UNLISTED;
    dictionary->entries[*code].uses++;
    return true;
}

uint32_t dictionary_find(const Dictionary *dictionary, const Value *value) {
    uint32_t code = dictionary->slots ? *find_slot(dictionary, value, hash_value(value)) : 0;
    return code ? code : CODE_UNLISTED;
}
