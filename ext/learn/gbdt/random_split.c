#include "learn/gbdt/random_split.h"

constexpr int RANGE_SAMPLE_ROWS = 128;

typedef uint8_t LaneBytes __attribute__((vector_size(sizeof(uint64_t))));

/* Half of a group's lanes, as wider vectors compile badly without AVX-512. */
constexpr int HALF = GROUP_LANES / 2;
typedef uint64_t LaneWords __attribute__((vector_size(4 * sizeof(uint64_t))));
typedef int64_t SignedWords __attribute__((vector_size(sizeof(LaneWords))));

/* By lane. `below` is the minimum of bin - 1 modulo 256, which ignores the missing bin. */
typedef struct {
    uint8_t min[GROUP_LANES], below[GROUP_LANES], max[GROUP_LANES];
} BinRanges;

ALWAYS_INLINE BinRanges find_bin_ranges(const uint64_t *words, size_t stride, RowSpan rows,
                                        uint64_t seed) {
    BinRanges ranges = {};
    memset(ranges.min, UINT8_MAX, GROUP_LANES);
    memset(ranges.below, UINT8_MAX, GROUP_LANES);
    size_t step = divide_up(rows.count, RANGE_SAMPLE_ROWS);
    for (size_t i = step > 1 ? seed % step : 0; i < rows.count; i += step) {
        LaneBytes bins = (LaneBytes)words[rows.rows[i] * stride];
#pragma omp simd
        for (size_t lane = 0; lane < GROUP_LANES; lane++) {
            uint8_t bin = bins[lane], below = (uint8_t)(bin - 1);
            ranges.min[lane] = bin < ranges.min[lane] ? bin : ranges.min[lane];
            ranges.below[lane] = below < ranges.below[lane] ? below : ranges.below[lane];
            ranges.max[lane] = bin > ranges.max[lane] ? bin : ranges.max[lane];
        }
    }
    return ranges;
}

static RandomSplit draw_split(const BinRanges *ranges, size_t lane, uint64_t bits) {
    bool has_missing = ranges->min[lane] == MISSING_BIN, goes_right = has_missing && bits >> 63;
    /* A threshold below every number separates the missing values. */
    size_t below = ranges->below[lane], first = below + (!has_missing || goes_right);
    size_t count = ranges->max[lane] > first ? ranges->max[lane] - first : 0;
    size_t last_left = first + ((bits & UINT32_MAX) * count >> 32);
    return count == 0 || last_left == below ? (RandomSplit){.last_left = MISSING_BIN}
                                            : (RandomSplit){last_left, goes_right, {}};
}

/* A row goes left if its bin - missing_goes_right, modulo 256, is at most the lane's limit. A lane
 * shifts its bin to the top byte, and flips the sign bit so that the comparison can be signed. */
ALWAYS_INLINE void sum_left_sides(const Gradients *gradients, const uint64_t *words, RowSpan rows,
                                  size_t cell_words, RandomSplit *splits) {
    const uint64_t sign_bit = (uint64_t)1 << 63;
    const size_t stride = gradients->bins->group_count;
    LaneWords shifts[2], offsets[2], bounds[2], packed[2] = {}, hessians[2] = {};
    for (size_t lane = 0; lane < GROUP_LANES; lane++) {
        uint64_t offset = sign_bit - ((uint64_t)splits[lane].missing_goes_right << 56);
        shifts[lane / HALF][lane % HALF] = 56 - 8 * lane;
        offsets[lane / HALF][lane % HALF] = offset;
        bounds[lane / HALF][lane % HALF] = ((uint64_t)(splits[lane].last_left + 1) << 56) + offset;
    }
    for (size_t i = 0; i < rows.count; i++) {
        const uint64_t *cell = gradients->cells + rows.rows[i] * cell_words;
        uint64_t word = words[rows.rows[i] * stride];
#pragma GCC unroll 2
        for (size_t half = 0; half < 2; half++) {
            LaneWords keys = (word << shifts[half]) + offsets[half];
            LaneWords is_left = (LaneWords)((SignedWords)keys < (SignedWords)bounds[half]);
            packed[half] += is_left & cell[0];
            hessians[half] += is_left & (cell_words == 2 ? cell[1] : 0);
        }
    }
    for (size_t lane = 0; lane < GROUP_LANES; lane++) {
        uint64_t cell[] = {packed[lane / HALF][lane % HALF], hessians[lane / HALF][lane % HALF]};
        splits[lane].left = unpack_cell(gradients, cell);
    }
}

VECTORIZED static void draw_and_sum(const Gradients *gradients, size_t group, RowSpan rows,
                                    uint64_t seed, RandomSplit *splits) {
    const uint64_t *words = gradients->bins->by_row + group;
    BinRanges ranges = find_bin_ranges(words, gradients->bins->group_count, rows, seed);
    for (size_t lane = 0; lane < GROUP_LANES; lane++) {
        splits[lane] = draw_split(&ranges, lane, random_at(seed, group * GROUP_LANES + lane));
    }
    if (gradients->words == 1) {
        sum_left_sides(gradients, words, rows, 1, splits);
    } else {
        sum_left_sides(gradients, words, rows, 2, splits);
    }
}

void draw_group_splits(const Gradients *gradients, size_t group, RowSpan rows, uint64_t seed,
                       RandomSplit *splits) {
    draw_and_sum(gradients, group, rows, seed, splits);
}
