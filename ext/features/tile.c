#include "features/tile.h"

#include <string.h>

#include "features/words.h"

static size_t max_sparse_entries(const Dataset *data) {
    return data->max_indicators + data->terms.missing_indicator_count;
}

/* The cells of a row with its derived values, or 0 if stored rows are read directly. */
static size_t get_extended_width(const Dataset *data) {
    return data->derived_count > 0 ? data->table->store.width + data->derived_count : 0;
}

bool tile_init(Tile *tile, const Dataset *data, size_t capacity, Arena *arena) {
    return tile_init_exactly(tile, data, size_min(capacity, data->rows.count), arena);
}

bool tile_init_exactly(Tile *tile, const Dataset *data, size_t capacity, Arena *arena) {
    *tile = (Tile){.data = data,
                   .capacity = capacity,
                   .dense = NEW(arena, double, capacity * data->terms.width),
                   .weight = NEW(arena, double, capacity),
                   .exposure = NEW(arena, double, capacity),
                   .sparse = NEW(arena, uint32_t, capacity *max_sparse_entries(data) + 1),
                   .sparse_start = NEW(arena, uint32_t, capacity + 1)};
    if (data->derived_count > 0) {
        tile->extended_rows = NEW(arena, Cell, capacity * get_extended_width(data));
        tile->derived_values = NEW(arena, double, capacity);
    }
    for (size_t i = 0; i < capacity && !arena->failed; i++) {
        tile->exposure[i] = 1;
    }
    return !arena->failed;
}

double tile_bytes(const Dataset *data, size_t capacity) {
    size_t per_row = (data->terms.width + 3 + get_extended_width(data)) * sizeof(double) +
                     max_sparse_entries(data) * sizeof(Row);
    return (double)(size_min(capacity, data->rows.count) * per_row);
}

/* A fold's rows are scattered, which defeats hardware prefetching. GCC deletes a non-inlined call
 * to a function that only prefetches. */
ALWAYS_INLINE void prefetch_row(const Store *store, Row row) {
    constexpr int CELLS_PER_LINE = 8;
    const Cell *cells = store_address(store, row);
    for (size_t slot = 0; slot < store->width; slot += CELLS_PER_LINE) {
        __builtin_prefetch(&cells[slot]);
    }
    __builtin_prefetch(&cells[store->width - 1]);
}

/* Copies the first `count` rows to `extended_rows` and appends each derived feature's cell. */
static void derive_features(const Tile *tile, const Row *rows, size_t count) {
    const Dataset *data = tile->data;
    const Store *store = &data->table->store;
    size_t width = get_extended_width(data);
    Cell *cells = tile->extended_rows;
    double *values = tile->derived_values;
    for (size_t i = 0; cells && i < count; i++) {
        memcpy(cells + i * width, store_row(store, rows[i]), store->width * sizeof(Cell));
    }
    for (size_t j = 0; cells && j < data->transformer.feature_count; j++) {
        const Feature *feature = &data->transformer.features[j];
        if (!feature->kind->derive) {
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            values[i] = cell_get_number(feature->column, cells[i * width + feature->column->slot]);
        }
        feature->kind->derive(feature, values, count);
        for (size_t i = 0; i < count; i++) {
            cells[i * width + feature->slot] = isnan(values[i]) ? cell_from_code(CODE_MISSING)
                                               : feature->levels
                                                   ? cell_from_code((uint32_t)values[i])
                                                   : (Cell){.number = values[i]};
        }
    }
}

static inline const Cell *get_cells(const Tile *tile, const Row *rows, size_t index) {
    return tile->extended_rows ? tile->extended_rows + index * get_extended_width(tile->data)
                               : store_row(&tile->data->table->store, rows[index]);
}

/* Replaces the NaNs of coded cells in `dense`, and appends the row's sparse entries. */
static inline uint32_t *decode_row(const Dataset *data, const Cell *cells, const double *centre,
                                   double *dense, uint32_t *sparse) {
    for (size_t i = 0; i < data->encoder_count; i++) {
        const Feature *feature = data->encoders[i];
        const WordLists *lists = feature->word_lists;
        uint32_t code = cell_get_code(cells[feature->slot]);
        if (!lists) {
            *sparse = feature->indicator_of_code[code];
            sparse += *sparse != NO_TERM;
            continue;
        }
        uint32_t first = feature->levels[1].term - (uint32_t)data->terms.numbers;
        for (size_t j = lists->starts[code]; j < lists->starts[code + 1]; j++) {
            *sparse++ = first + lists->words[j];
        }
    }
    for (size_t i = 0; i < data->coded_count; i++) {
        size_t index = data->coded[i];
        Cell cell = cells[data->dense_slots[index]];
        if (!cell_is_code(cell)) {
            continue;
        }
        double number = cell_get_number(data->dense[index], cell);
        if (isnan(number)) {
            dense[index] = 0;
            *sparse++ = data->terms.missing_indicator_of[index];
        } else {
            dense[index] = number - centre[index];
        }
    }
    return sparse;
}

VECTORIZED static void load_rows(Tile *tile, RowList rows, const double *centre) {
    constexpr int PREFETCH_CELLS = 400;
    const Dataset *data = tile->data;
    const Table *table = data->table;
    const size_t width = data->terms.width, ahead = 1 + PREFETCH_CELLS / table->store.width;
    uint32_t *sparse = tile->sparse;
    for (size_t i = 0; i < tile->count; i++) {
        if (i + ahead < rows.count) {
            prefetch_row(&table->store, rows.rows[i + ahead]);
        }
        const Cell *cells = get_cells(tile, rows.rows, i);
        double *restrict dense = tile->dense + i * width;
        for (const DenseRun *run = data->runs; run < data->runs + data->run_count; run++) {
#pragma omp simd
            for (size_t j = 0; j < run->count; j++) {
                dense[run->index + j] = cells[run->slot + j].number - centre[run->index + j];
            }
        }
        dense[get_constant_index(&data->terms)] = 1;
        sparse = decode_row(data, cells, centre, dense, sparse);
        tile->sparse_start[i + 1] = (uint32_t)(sparse - tile->sparse);
        tile->weight[i] =
            table->weight ? cell_get_number(table->weight, cells[table->weight->slot]) : 1;
        if (table->exposure) {
            tile->exposure[i] = cell_get_number(table->exposure, cells[table->exposure->slot]);
        }
    }
}

bool tile_next(Tile *tile, RowList *remaining, const double *centre) {
    tile->count = size_min(tile->capacity, remaining->count);
    derive_features(tile, remaining->rows, tile->count);
    load_rows(tile, *remaining, centre);
    *remaining = row_range(*remaining, tile->count, remaining->count);
    return tile->count > 0;
}

void tile_add_offsets(const Tile *tile, size_t width, double *values) {
    for (size_t i = 0; tile->data->table->exposure && i < tile->count; i++) {
        double offset = log(tile->exposure[i]);
        for (size_t j = 0; j < width; j++) {
            values[i * width + j] += offset;
        }
    }
}

size_t find_category_index(const Dataset *data, size_t term) {
    size_t index = 0;
    while (get_level_terms(data->categories[index]).end <= term) {
        index++;
    }
    return index;
}

/* tile_choose_centre for `count` <= LANES dense columns from `begin`. */
static void choose_some_centres(const Tile *tile, RowList rows, size_t begin, size_t count,
                                double *centre) {
    const Dataset *data = tile->data;
    const Table *table = data->table;
    const Column *columns[LANES];
    double first[LANES], sum[LANES] = {}, total_weight[LANES] = {};
    size_t indexes[LANES], pending = 0;
    for (size_t index = begin; index < begin + count; index++) {
        if (data->dense[index] && isnan(centre[index])) {
            columns[pending] = data->dense[index];
            indexes[pending] = index;
            first[pending++] = NAN;
        }
    }
    for (size_t i = 0; pending > 0 && i < rows.count; i++) {
        const Cell *cells = get_cells(tile, rows.rows, i);
        double weight = table_get_weight(table, rows.rows[i]);
        for (size_t j = 0; j < pending; j++) {
            double number = cell_get_number(columns[j], cells[data->dense_slots[indexes[j]]]);
            if (!isnan(number)) {
                first[j] = isnan(first[j]) ? number : first[j];
                sum[j] += weight * (number - first[j]);
                total_weight[j] += weight;
            }
        }
    }
    for (size_t j = 0; j < pending; j++) {
        centre[indexes[j]] = first[j] + sum[j] / total_weight[j];
    }
}

void tile_choose_centre(const Tile *tile, RowList rows, double *centre) {
    size_t width = tile->data->terms.width;
    rows.count = size_min(tile->capacity, rows.count);
    derive_features(tile, rows.rows, rows.count);
    for (size_t begin = 0; begin < width; begin += LANES) {
        choose_some_centres(tile, rows, begin, size_min(LANES, width - begin), centre);
    }
}

/* Appends the sparse entries of `row` in [first, end) at `next`. */
static uint32_t *copy_entries(const Tile *tile, size_t row, size_t first, size_t end,
                              uint32_t *next) {
    for (size_t i = tile->sparse_start[row]; i < tile->sparse_start[row + 1]; i++) {
        *next = tile->sparse[i];
        next += tile->sparse[i] >= first && tile->sparse[i] < end;
    }
    return next;
}

static void extend_range(TermRange *range, size_t first, size_t end) {
    *range = (TermRange){range->end > 0 ? range->first : first, end};
}

void tile_take_column(Tile *mixed, const Tile *original, const Tile *donors, size_t first) {
    const Transformer *transformer = &original->data->transformer;
    const Terms *terms = &original->data->terms;
    TermRange levels = {}, missing = {}; /* of sparse indexes */
    for (size_t j = first, end = transformer_find_column_end(transformer, first); j < end; j++) {
        const Feature *feature = &transformer->features[j];
        if (feature->levels) {
            TermRange range = get_level_terms(feature);
            extend_range(&levels, range.first - terms->numbers, range.end - terms->numbers);
            continue;
        }
        for (size_t i = 0; i < original->count; i++) {
            mixed->dense[i * terms->width + feature->term] =
                donors->dense[i * terms->width + feature->term];
        }
        size_t indicator = terms->missing_indicator_of[feature->term];
        if (indicator != NO_TERM) {
            extend_range(&missing, indicator, indicator + 1);
        }
    }
    missing = missing.end > 0 ? missing : (TermRange){levels.end, levels.end};
    uint32_t *next = mixed->sparse;
    for (size_t i = 0; missing.end > 0 && i < original->count; i++) {
        next = copy_entries(original, i, 0, levels.first, next);
        next = copy_entries(donors, i, levels.first, levels.end, next);
        next = copy_entries(original, i, levels.end, missing.first, next);
        next = copy_entries(donors, i, missing.first, missing.end, next);
        next = copy_entries(original, i, missing.end, SIZE_MAX, next);
        mixed->sparse_start[i + 1] = (uint32_t)(next - mixed->sparse);
    }
}
