#include "remote/records.h"

#include <stdlib.h>
#include <string.h>

/* Allows for several labels of each fold, such as 1 and 1.0. */
constexpr int MAX_FOLD_CODES = FIRST_CODE + 4 * MAX_AGGREGATED_FOLDS;

bool records_init(Records *records, Job *job, Arena *arena) {
    *records = (Records){.arena = arena, .job = job};
    bool ok = dictionary_init(&records->folds.codes, MAX_FOLD_CODES, arena) &&
              dictionary_init(&records->items.codes, UINT32_MAX, arena);
    records->items.codes.job = job;
    return ok;
}

static bool reject_cell(const Records *records, const char *cell) {
    return FAIL_DAMAGED(records->arena->error, "has the damaged cell \"%s\"", FORMAT_EXCERPT(cell));
}

/* Returns NULL if `hex` is not pairs of hexadecimal digits, or if memory ran out. */
static const char *decode_hex(const char *hex, Arena *arena) {
    size_t length = strspn(hex, "0123456789ABCDEFabcdef") / 2;
    char *text = hex[2 * length] ? nullptr : arena_text(arena, hex, length);
    for (size_t i = 0; text && i < length; i++) {
        text[i] = (char)strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, nullptr, 16);
    }
    return text;
}

static bool check_query(Records *records, const char *id) {
    Error *error = records->arena->error;
    if (records->id && strcmp(records->id, id) == 0) {
        return true;
    }
    char *end = nullptr;
    long format = id[0] == 'v' && is_digit(id[1]) ? strtol(id + 1, &end, 10) : 0;
    if (format < 1 || *end != '_') {
        return reject_cell(records, id);
    }
    if (format > MOMENTS_FORMAT) {
        return FAIL(error,
                    "this moments table has format %ld, and this kfold reads format %d; upgrade "
                    "kfold, or make the query again",
                    format, MOMENTS_FORMAT);
    }
    if (records->id) {
        return FAIL(error,
                    "this moments table mixes the results of different queries, %s and %s; run "
                    "the same query on every shard",
                    FORMAT_EXCERPT(records->id), FORMAT_EXCERPT(id));
    }
    records->id = arena_text(records->arena, id, strlen(id));
    return records->id != nullptr;
}

static bool add_header(Records *records, const char *cell, size_t rows) {
    const char *text = *cell == 'x' ? decode_hex(cell + 1, records->arena) : nullptr;
    Description *description = &records->description;
    records->table_rows += rows;
    if (!text) {
        return reject_cell(records, cell);
    }
    return (description->text || description_read(description, text, records->arena)) &&
           ((strcmp(description->text, text) == 0 && strcmp(description->id, records->id) == 0) ||
            FAIL_DAMAGED(records->arena->error, "has a damaged description"));
}

static bool add_sums(Records *records, const char *cell, MomentRecord *record) {
    record->first_sum = records->sum_count;
    const char *at = cell;
    while (*at == (at == cell ? '[' : ' ')) {
        size_t length = strcspn(++at, " ]");
        double *sums = arena_grow(records->arena, records->sums, records->sum_count,
                                  &records->sum_capacity, sizeof(double));
        if (!sums) {
            return false;
        }
        records->sums = sums;
        double *sum = &sums[records->sum_count++];
        if (!number_parse(at, length, sum) || !isfinite(*sum)) {
            return reject_cell(records, cell);
        }
        record->sum_count++;
        at += length;
    }
    return (at > cell && strcmp(at, "]") == 0) || reject_cell(records, cell);
}

static bool use_code(Dictionary *codes, const char *cell, uint32_t *code) {
    Value text = text_value(cell, strlen(cell));
    return dictionary_use(codes, &text, code);
}

bool records_add(Records *records, const char *const *cells) {
    if (has_suffix(cells[FIELD_QUERY], MOMENTS_FIELDS[FIELD_QUERY])) {
        return true;
    }
    if (!check_query(records, cells[FIELD_QUERY])) {
        return false;
    }
    double rows;
    if (!number_parse(cells[FIELD_ROWS], strlen(cells[FIELD_ROWS]), &rows) || rows < 0 ||
        rows > (double)MAX_EXACT_INTEGER || rows != floor(rows)) {
        return reject_cell(records, cells[FIELD_ROWS]);
    }
    if (cells[FIELD_FOLD][0] == FOLD_HEADER) {
        return add_header(records, cells[FIELD_SUMS], (size_t)rows);
    }
    MomentRecord record = {.row_count = (size_t)rows};
    MomentRecord *grown = arena_grow(records->arena, records->records, records->count,
                                     &records->capacity, sizeof(MomentRecord));
    records->records = grown ? grown : records->records;
    if (!grown || !use_code(&records->folds.codes, cells[FIELD_FOLD], &record.fold) ||
        !use_code(&records->items.codes, cells[FIELD_A], &record.a) ||
        (strcmp(cells[FIELD_B], NO_ITEM) != 0 &&
         !use_code(&records->items.codes, cells[FIELD_B], &record.b)) ||
        !add_sums(records, cells[FIELD_SUMS], &record)) {
        return false;
    }
    grown[records->count++] = record;
    return (rows > 0 || reject_cell(records, cells[FIELD_ROWS])) &&
           (record.fold != CODE_UNLISTED || reject_many_folds(records->arena->error));
}

bool reject_many_folds(Error *error) {
    return FAIL(error,
                "the fold column has over %d values, which is the limit for a moments table; pass "
                "'{\"k\":10,\"group\":\"column\"}' as folds to moments_sql",
                MAX_AGGREGATED_FOLDS);
}

static bool is_valid_fold(const Description *, const MomentItem *fold) {
    static const char kinds[] = {FOLD_USED,        FOLD_NO_TARGET,  FOLD_BAD_TARGET,
                                 FOLD_ZERO_WEIGHT, FOLD_BAD_WEIGHT, FOLD_NO_FEATURE};
    return memchr(kinds, fold->kind, sizeof kinds);
}

static bool is_valid_item(const Description *description, const MomentItem *item) {
    if (item->number == 0 || item->number >= description->feature_count) {
        return item->number == 0 && item->kind == ITEM_NUMBER;
    }
    const Feature *feature = &description->features[item->number];
    bool has_no_value = item->kind == ITEM_MISSING || item->kind == ITEM_UNREADABLE;
    return feature->slot
               ? item->kind == ITEM_NUMBER || (has_no_value && is_feature(feature->column))
               : item->kind == ITEM_LEVEL && has_level_items(feature);
}

/* A cell is a letter, then digits up to `code_length`, and then its label in hexadecimal. */
static bool parse_items(const Records *records, ItemList *list, size_t code_length,
                        bool (*is_valid)(const Description *, const MomentItem *)) {
    list->by_code = NEW(records->arena, MomentItem, list->codes.count);
    for (size_t code = FIRST_CODE;
         list->by_code && code < list->codes.count && job_continues_at(records->job, code);
         code++) {
        const char *cell = list->codes.entries[code].value.text;
        MomentItem *item = &list->by_code[code];
        size_t length = cell[0] != '\0';
        for (; length < code_length && is_digit(cell[length]); length++) {
            item->number = 10 * item->number + (size_t)(cell[length] - '0');
        }
        const char *label = decode_hex(cell + length, records->arena);
        item->kind = cell[0];
        if (length < code_length || !label || !is_valid(&records->description, item)) {
            return reject_cell(records, cell);
        }
        item->label = text_value(label, strlen(label));
    }
    return list->by_code && job_continues(records->job);
}

/* Fails if the record has the wrong number of sums for its items, or they cannot be a pair. */
static bool summarize_record(const Records *records, const MomentRecord *record) {
    const Description *description = &records->description;
    MomentItem *a = &records->items.by_code[record->a], *b = &records->items.by_code[record->b];
    FeatureSummary *fold = records->summaries + record->fold * description->feature_count;
    FeatureSummary *summary = &fold[a->number];
    const double *sums = records->sums + record->first_sum, rows = (double)record->row_count;
    if (record->b != CODE_MISSING) {
        summary->partners -= rows;
        fold[b->number].partners -= rows;
        return record->sum_count == 1 && a->kind != ITEM_NUMBER && b->kind != ITEM_NUMBER &&
               a->number != b->number;
    }
    if (a->kind != ITEM_NUMBER) {
        summary->accounted += rows;
        summary->partners += sums[ITEM_PARTNERS];
        a->row_count +=
            records->folds.by_code[record->fold].kind == FOLD_USED ? record->row_count : 0;
        return record->sum_count == ITEM_PRODUCTS + description->product_count;
    }
    if (record->sum_count != NUMBER_PRODUCTS + description->features[a->number].slot + 1) {
        return false;
    }
    summary->aggregated += rows;
    summary->accounted += sums[NUMBER_COUNT];
    if (sums[NUMBER_COUNT] > 0) {
        summary->min = fmin(summary->min, sums[NUMBER_MIN]);
        summary->max = fmax(summary->max, sums[NUMBER_MAX]);
    }
    return true;
}

/* Sets each fold's row_count, which is that of its constant. */
static bool check_counts(const Records *records) {
    const Description *description = &records->description;
    double total = 0;
    for (size_t code = FIRST_CODE; code < records->folds.codes.count; code++) {
        const FeatureSummary *fold = records->summaries + code * description->feature_count;
        double rows = fold[0].aggregated;
        for (size_t i = 1; i < description->feature_count; i++) {
            const Feature *feature = &description->features[i];
            if ((feature->slot && fold[i].aggregated != rows) || fold[i].partners != 0 ||
                (is_feature(feature->column) && fold[i].accounted != rows)) {
                return FAIL_DAMAGED(records->arena->error,
                                    "has rows missing or repeated, as its counts for \"%s\" "
                                    "disagree with the others",
                                    FORMAT_EXCERPT(feature->name));
            }
        }
        total += rows;
        records->folds.by_code[code].row_count = (size_t)fmin(rows, (double)MAX_EXACT_INTEGER);
    }
    return (total == (double)records->table_rows && total <= (double)MAX_EXACT_INTEGER) ||
           FAIL_DAMAGED(records->arena->error,
                        "has rows missing or repeated, as its folds count %.0f rows of the "
                        "engine's table and its header %zu",
                        total, records->table_rows);
}

bool records_finish(Records *records) {
    if (!records->description.text) {
        return FAIL_DAMAGED(records->arena->error,
                            "has rows missing: none of them describes the query");
    }
    size_t count = records->folds.codes.count * records->description.feature_count;
    records->summaries = NEW(records->arena, FeatureSummary, count);
    if (!records->summaries || !parse_items(records, &records->folds, 1, is_valid_fold) ||
        !parse_items(records, &records->items, ITEM_CODE_LENGTH, is_valid_item)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        records->summaries[i] = (FeatureSummary){.min = INFINITY, .max = -INFINITY};
    }
    for (size_t i = 0; i < records->count && job_continues_at(records->job, i); i++) {
        if (!summarize_record(records, &records->records[i])) {
            return reject_cell(records,
                               records->items.codes.entries[records->records[i].a].value.text);
        }
    }
    return job_continues(records->job) && check_counts(records);
}

size_t count_item_rows(const ItemList *list, char kind, size_t number) {
    size_t row_count = 0;
    for (const MomentItem *item = list->by_code; item < list->by_code + list->codes.count; item++) {
        row_count += item->kind == kind && item->number == number ? item->row_count : 0;
    }
    return row_count;
}

FeatureSummary records_get_range(const Records *records, size_t number, size_t fold) {
    FeatureSummary range = {.min = INFINITY, .max = -INFINITY};
    for (size_t code = FIRST_CODE; code < records->folds.codes.count; code++) {
        const MomentItem *item = &records->folds.by_code[code];
        const FeatureSummary *row = records->summaries + code * records->description.feature_count;
        if (item->kind == FOLD_USED && (fold == ALL_FOLDS || fold == item->index)) {
            range.min = fmin(range.min, row[number].min);
            range.max = fmax(range.max, row[number].max);
        }
    }
    return range;
}
