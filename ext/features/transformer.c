/* Fits a Transformer to a table. */
#include "data/roles.h"
#include "features/category.h"

Feature *transformer_add_feature(Transformer *transformer, const FeatureKind *kind,
                                 const Column *column, size_t level_count, Arena *arena) {
    Level *levels = level_count > 0 ? NEW(arena, Level, level_count) : nullptr;
    Feature *features = arena_grow(arena, transformer->features, transformer->feature_count,
                                   &transformer->capacity, sizeof(Feature));
    if (arena->failed) {
        return nullptr;
    }
    transformer->features = features;
    size_t index = transformer->feature_count++;
    Feature *feature = &features[index];
    *feature = (Feature){.kind = kind,
                         .name = column->name,
                         .shares_column = index > 0 && features[index - 1].column == column,
                         .value_format = column_get_value_format(column),
                         .is_case_sensitive = column->keeps_case,
                         .levels = levels,
                         .level_count = level_count,
                         .column = column};
    return feature;
}

size_t transformer_count_columns(const Transformer *transformer) {
    size_t count = 0;
    for (size_t i = 0; i < transformer->feature_count; i++) {
        count += !transformer->features[i].shares_column;
    }
    return count;
}

static bool is_computed(const Feature *feature) {
    return feature->kind->derive || feature->kind->find_level;
}

int transformer_get_min_format(const Transformer *transformer) {
    for (size_t i = 0; i < transformer->feature_count; i++) {
        const Feature *feature = &transformer->features[i];
        if (is_computed(feature) || is_extended_format(&feature->value_format)) {
            return 3;
        }
    }
    return 2;
}

const char *format_feature_name(const Feature *feature, Arena *arena) {
    return is_computed(feature) && feature->kind != &POOLED_CATEGORY_FEATURE
               ? arena_format(arena, "%s(%s)", feature->kind->name, feature->name)
               : feature->name;
}

static uint32_t assign_term(Transformer *transformer, bool has_term) {
    return has_term ? (uint32_t)transformer->term_count++ : NO_TERM;
}

bool transformer_fit(Transformer *transformer, const Table *table, RowList rows) {
    *transformer = (Transformer){};
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        for (const FeatureKind *const *kind = FEATURE_KINDS; *kind && is_feature(column); kind++) {
            if ((*kind)->fit && !(*kind)->fit(*kind, transformer, table, column, rows)) {
                return false;
            }
        }
    }
    Feature *features = transformer->features;
    transformer->input_count = transformer->feature_count;
    for (size_t i = 0; i < transformer->feature_count; i++) {
        features[i].term = assign_term(transformer, features[i].level_count == 0);
    }
    for (size_t i = 0; i < transformer->feature_count; i++) {
        for (size_t j = 0; j < features[i].level_count; j++) {
            features[i].levels[j].term =
                assign_term(transformer, level_has_term(j, features[i].level_count));
        }
    }
    return true;
}
