#include "learn/linear/levels/gram.h"

#include <string.h>

#include "util/linalg.h"
#include "util/numeric.h"
#include "util/product.h"

static size_t listed_rows(LevelShape shape, size_t rows) {
    return shape.block_count > 1 ? rows : 0;
}

double level_gram_bytes(LevelShape shape, size_t max_rows, size_t tile_rows) {
    size_t doubles = shape.size * (shape.core + 2) + (tile_rows + shape.dense) * shape.dense;
    return (double)(doubles * sizeof(double)) +
           (double)listed_rows(shape, max_rows) *
               (double)(sizeof(double) + shape.block_count * sizeof(uint32_t));
}

bool level_gram_init(LevelGram *gram, const LevelLayout *layout, size_t max_rows, size_t tile_rows,
                     Job *job, Arena *arena) {
    LevelShape shape = layout->shape;
    size_t listed = listed_rows(shape, max_rows);
    *gram = (LevelGram){.layout = layout,
                        .job = job,
                        .products = NEW(arena, double, (shape.size * shape.core)),
                        .diagonal = NEW(arena, double, shape.size),
                        .slope = NEW(arena, double, shape.size),
                        .row_weights = NEW(arena, double, listed),
                        .row_indexes = NEW(arena, uint32_t, (listed * shape.block_count)),
                        .weighted = NEW(arena, double, (tile_rows * shape.dense)),
                        .dense_products = NEW(arena, double, (shape.dense * shape.dense)),
                        .indexes = NEW(arena, uint32_t, layout->data->category_count)};
    return !arena->failed;
}

void level_gram_begin(LevelGram *gram) {
    LevelShape shape = gram->layout->shape;
    gram->rows = 0;
    memset(gram->products, 0, shape.size * shape.core * sizeof(double));
    memset(gram->dense_products, 0, shape.dense * shape.dense * sizeof(double));
}

/* The residual replaces the target, so that its cross-products are the slope. */
VECTORIZED static void weigh_rows(LevelGram *gram, const Tile *tile, const double *residuals,
                                  double scale) {
    const Terms *terms = &tile->data->terms;
    size_t dense = gram->layout->shape.dense;
    for (size_t i = 0; i < tile->count; i++) {
        double *restrict weighted = gram->weighted + i * dense, weight = scale * tile->weight[i];
        const double *values = tile->dense + i * terms->width;
        for (size_t column = 0; column < target_index(terms); column++) {
            weighted[column] = weight * values[column];
        }
        weighted[target_index(terms)] = scale * residuals[i];
    }
}

VECTORIZED static void add_indicators(LevelGram *gram, const Tile *tile) {
    const LevelLayout *layout = gram->layout;
    const LevelShape shape = layout->shape;
    uint32_t *in_core = gram->indexes, *listed = gram->row_indexes + gram->rows * shape.block_count;
    for (size_t i = 0; i < tile->count; i++) {
        const double *weighted = gram->weighted + i * shape.dense;
        const uint32_t *first = tile_get_indicators(tile, i),
                       *end = tile_get_indicators_end(tile, i);
        double weight = weighted[intercept_index(layout)];
        size_t core_count = 0;
        for (const uint32_t *entry = first; entry < end; entry++) {
            uint32_t index = layout->index_of_indicator[*entry];
            if (index < shape.core) {
                in_core[core_count++] = index;
            } else if (shape.block_count > 1) {
                *listed++ = index;
            }
        }
        for (const uint32_t *entry = first; entry < end; entry++) {
            size_t index = layout->index_of_indicator[*entry];
            double *restrict products = gram->products + index * shape.core;
            for (size_t column = 0; column < shape.dense; column += LANES) {
#pragma omp simd
                for (size_t lane = 0; lane < LANES; lane++) {
                    products[column + lane] += weighted[column + lane];
                }
            }
            for (size_t other = 0; other < core_count && in_core[other] <= index; other++) {
                products[in_core[other]] += weight;
            }
        }
        if (shape.block_count > 1) {
            gram->row_weights[gram->rows++] = weight;
        }
    }
}

void level_gram_add(LevelGram *gram, const Tile *tile, const double *residuals, double scale) {
    const Terms *terms = &tile->data->terms;
    weigh_rows(gram, tile, residuals, scale);
    multiply((Operand){tile->dense, target_index(terms), tile->count, 1, terms->width},
             gram->weighted, gram->layout->shape.dense, true, gram->dense_products);
    add_indicators(gram, tile);
}

void level_gram_end(LevelGram *gram) {
    LevelShape shape = gram->layout->shape;
    size_t target = target_index(&gram->layout->data->terms);
    for (size_t index = 0; index < shape.size; index++) {
        double *row = gram->products + index * shape.core;
        if (index < shape.dense) {
            memcpy(row, gram->dense_products + index * shape.dense, shape.dense * sizeof *row);
        }
        gram->slope[index] = row[target];
        row[target] = 0;
        gram->diagonal[index] = row[index < shape.core ? index : intercept_index(gram->layout)];
        for (size_t other = 0; other < index && index < shape.core; other++) {
            gram->products[other * shape.core + index] = row[other];
        }
    }
}

/* `blocks` is a constant where this is called, so that the inner loops unroll. */
ALWAYS_INLINE void add_rows(const LevelGram *gram, size_t blocks, size_t first, size_t end,
                            const double *restrict v, double *restrict product) {
    for (size_t i = first; i < end; i++) {
        const uint32_t *indexes = gram->row_indexes + i * blocks;
        double sum = 0;
        for (size_t block = 0; block < blocks; block++) {
            sum += v[indexes[block]];
        }
        sum *= gram->row_weights[i];
        for (size_t block = 0; block < blocks; block++) {
            product[indexes[block]] += sum;
        }
    }
}

/* Adds the products among all blocks to `product`. */
static void add_listed_rows(const LevelGram *gram, const double *v, double *product) {
    constexpr int BATCH = 1 << 16;
    size_t blocks = gram->layout->shape.block_count;
    for (size_t first = 0; first < gram->rows && job_continues(gram->job); first += BATCH) {
        size_t end = size_min(first + BATCH, gram->rows);
        if (blocks == 2) {
            add_rows(gram, 2, first, end, v, product);
        } else if (blocks == 3) {
            add_rows(gram, 3, first, end, v, product);
        } else {
            add_rows(gram, blocks, first, end, v, product);
        }
    }
}

void level_gram_multiply(const LevelGram *gram, const double *v, double *product) {
    LevelShape shape = gram->layout->shape;
    size_t core = shape.core, levels = (shape.size - shape.core);
    matrix_apply(UNTRANSPOSED, core, shape.size, 1, gram->products, core, v, 1, 0, product);
    matrix_apply(TRANSPOSED, core, levels, 1, gram->products + shape.core * shape.core, core, v, 1,
                 0, product + core);
    if (shape.block_count > 1) {
        add_listed_rows(gram, v, product);
        return;
    }
    for (size_t index = shape.core; index < shape.size; index++) {
        product[index] += gram->diagonal[index] * v[index];
    }
}

void level_outputs(const LevelLayout *layout, const Tile *tile, const double *b, double *outputs) {
    const Terms *terms = &tile->data->terms;
    matrix_apply(TRANSPOSED, target_index(terms), tile->count, 1, tile->dense, terms->width, b, 1,
                 0, outputs);
    for (size_t i = 0; i < tile->count; i++) {
        for (const uint32_t *entry = tile_get_indicators(tile, i),
                            *end = tile_get_indicators_end(tile, i);
             entry < end; entry++) {
            outputs[i] += b[layout->index_of_indicator[*entry]];
        }
    }
}
