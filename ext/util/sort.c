/* An MSD radix sort over the range between the minimum and maximum keys. */
#include "util/sort.h"

constexpr int MAX_DIGIT_BITS = 12;
constexpr int MAX_INSERTION_COUNT = 24;
constexpr int MAX_UNPOLLED_COUNT = 4096;

static void insertion_sort(SortItem *items, size_t count, Job *job) {
    for (size_t i = 0; i < count && job_continues_at(job, i); i++) {
        SortItem item = items[i];
        size_t j = i;
        for (; j > 0 && items[j - 1].key > item.key; j--) {
            items[j] = items[j - 1];
        }
        items[j] = item;
    }
}

/* Leaves runs of up to MAX_INSERTION_COUNT items unsorted within themselves. */
static void distribute(SortItem *items, SortItem *scratch, size_t count, Job *job) {
    job = count > MAX_UNPOLLED_COUNT ? job : nullptr;
    uint64_t min = items[0].key, max = min;
    bool is_sorted = true;
    for (size_t i = 0; i + 1 < count && job_continues_at(job, i); i++) {
        uint64_t key = items[i + 1].key;
        min = key < min ? key : min;
        max = key > max ? key : max;
        is_sorted &= items[i].key <= key;
    }
    if (is_sorted) {
        return;
    }
    int bits = 65 - __builtin_clzll(count), range_bits = 64 - __builtin_clzll(max - min);
    bits = bits < MAX_DIGIT_BITS ? bits : MAX_DIGIT_BITS;
    int shift = range_bits > bits ? range_bits - bits : 0;
    size_t digits = ((max - min) >> shift) + 1;
    uint32_t next[(1 << MAX_DIGIT_BITS) + 1];
    memset(next, 0, (digits + 1) * sizeof *next);
    for (size_t i = 0; i < count && job_continues_at(job, i); i++) {
        next[((items[i].key - min) >> shift) + 1]++;
    }
    for (size_t digit = 1; digit < digits; digit++) {
        next[digit] += next[digit - 1];
    }
    for (size_t i = 0; i < count && job_continues_at(job, i); i++) {
        scratch[next[(items[i].key - min) >> shift]++] = items[i];
    }
    for (size_t i = 0; i < count && job_continues_at(job, i); i++) {
        items[i] = scratch[i];
    }
    for (size_t digit = 0, first = 0; digit < digits && job_continues(job); first = next[digit++]) {
        if (next[digit] - first > MAX_INSERTION_COUNT) {
            distribute(items + first, scratch, next[digit] - first, job);
        }
    }
}

void sort_items(SortItem *items, SortItem *scratch, size_t count, Job *job) {
    if (count > MAX_INSERTION_COUNT) {
        distribute(items, scratch, count, job);
    }
    insertion_sort(items, count, job);
}
