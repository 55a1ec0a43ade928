/* MT19937 (Matsumoto and Nishimura 1998), seeded and sampled from in the way that R does. */
#include "split/random.h"

#include "util/numeric.h"

void random_seed(Random *random, int32_t seed) {
    constexpr int DISCARDED = 51;
    uint32_t word = (uint32_t)seed;
    for (size_t step = 0; step < DISCARDED + TWISTER_WORDS; step++) {
        word = 69069 * word + 1;
        if (step >= DISCARDED) {
            random->state[step - DISCARDED] = word;
        }
    }
    random->next = TWISTER_WORDS;
}

static inline uint32_t twist(uint32_t word, uint32_t following, uint32_t distant) {
    uint32_t joined = (word & 0x80000000) | (following & 0x7fffffff);
    return distant ^ (joined >> 1) ^ (-(joined & 1) & 0x9908b0df);
}

VECTORIZED static void regenerate(Random *random) {
    constexpr int N = TWISTER_WORDS;
    constexpr int M = 397;
    uint32_t *state = random->state;
    for (size_t i = 0; i < N - M; i++) {
        state[i] = twist(state[i], state[i + 1], state[i + M]);
    }
    for (size_t i = N - M; i < N - 1; i++) {
        state[i] = twist(state[i], state[i + 1], state[i - (N - M)]);
    }
    state[N - 1] = twist(state[N - 1], state[0], state[M - 1]);
    for (size_t i = 0; i < N; i++) {
        uint32_t output = state[i] ^ (state[i] >> 11);
        output ^= (output << 7) & 0x9d2c5680;
        output ^= (output << 15) & 0xefc60000;
        random->outputs[i] = (uint16_t)(output >> 16); /* final tempering skips these bits */
    }
}

/* One attempt at a draw: as many random bits as bound - 1 has. `next` caches random->next, so that
 * a loop can keep it in a register. */
static inline uint32_t draw_bits(Random *random, size_t *next, uint32_t bound) {
    unsigned bits = bound > 1 ? 32 - (unsigned)__builtin_clz(bound - 1) : 0;
    uint32_t value = 0;
    for (unsigned taken = 0; taken <= bits; taken += 16) {
        if (*next == TWISTER_WORDS) {
            regenerate(random);
            *next = 0;
        }
        value = value << 16 | random->outputs[(*next)++];
    }
    return value & (uint32_t)(((uint64_t)1 << bits) - 1);
}

/* Draw i is below bound - i. A rejected attempt is overwritten, which costs less than a branch. */
static void draw_positions(Random *random, uint32_t bound, size_t count, uint32_t *positions) {
    size_t next = random->next;
    for (uint32_t i = 0; i < count;) {
        positions[i] = draw_bits(random, &next, bound - i);
        i += positions[i] < bound - i;
    }
    random->next = next;
}

uint32_t random_below(Random *random, uint32_t bound) {
    uint32_t value;
    draw_positions(random, bound, 1, &value);
    return value;
}

bool random_shuffle(Random *random, uint32_t *pool, size_t count, uint32_t *drawn, Job *job) {
    constexpr int BATCH = 4096;
    constexpr int AHEAD = 32;
    for (size_t first = 0; first < count && job_continues(job); first += BATCH) {
        size_t end = size_min(first + BATCH, count);
        draw_positions(random, (uint32_t)(count - first), end - first, drawn + first);
        for (size_t i = first; i < end; i++) {
            __builtin_prefetch(&pool[drawn[size_min(i + AHEAD, end - 1)]]);
            uint32_t position = drawn[i];
            drawn[i] = pool[position];
            pool[position] = pool[count - 1 - i];
        }
    }
    return job_continues(job);
}
