#include "data/sample.h"

#include "data/rank.h"

constexpr int MAX_UNSAMPLED_ROWS = 2000;

RowList sample_rows(RowList rows, Job *job, Arena *arena) {
    if (rows.count <= MAX_UNSAMPLED_ROWS) {
        return rows;
    }
    double fraction = sqrt(MAX_UNSAMPLED_ROWS / (double)rows.count);
    uint64_t threshold = (uint64_t)(fraction * 0x1p63);
    size_t capacity = (size_t)(2 * fraction * (double)rows.count), count = 0;
    Row *sample = NEW(arena, Row, capacity);
    for (size_t i = 0; sample && i < rows.count && count < capacity && job_continues_at(job, i);
         i++) {
        sample[count] = rows.rows[i];
        count += random_at(0, i) >> 1 < threshold;
    }
    return (RowList){job_continues(job) ? sample : nullptr, count};
}

double *compute_target_ranks(const Table *table, RowList rows, Arena *arena) {
    Ranks ranks;
    if (!rank_column(table, table->target, rows, RANK_LABELS, arena, &ranks)) {
        return nullptr;
    }
    const size_t *before = count_rows_before(&ranks, table->job, arena);
    double *mean_ranks = before ? NEW(arena, double, rows.count) : nullptr;
    for (size_t i = 0; mean_ranks && i < rows.count; i++) {
        mean_ranks[i] = (double)(before[ranks.of_row[i]] + before[ranks.of_row[i] + 1]) / 2;
    }
    return mean_ranks;
}

bool compute_autocorrelation(const double *values, const uint32_t *series, size_t count,
                             size_t series_count, Arena *arena, Autocorrelation *result) {
    struct {
        double sum, count, previous;
        bool has_previous;
    } *states = NEW(arena, typeof(*states), series_count);
    if (!states) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        states[series ? series[i] : 0].sum += values[i];
        states[series ? series[i] : 0].count++;
    }
    double products = 0, squared_products = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        auto state = &states[series ? series[i] : 0];
        double deviation = values[i] - state->sum / state->count;
        if (state->has_previous) {
            double product = deviation * state->previous;
            products += product;
            squared_products += product * product;
            squares += (deviation * deviation + state->previous * state->previous) / 2;
        }
        state->previous = deviation;
        state->has_previous = true;
    }
    arena_release(arena, states);
    *result = squared_products > 0
                  ? (Autocorrelation){products / squares, products / sqrt(squared_products)}
                  : (Autocorrelation){};
    return true;
}
