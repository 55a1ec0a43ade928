/* Reads a Transformer from a stored model of any format, and validates it. */
#include <string.h>

#include "features/category.h"
#include "features/model_json.h"
#include "features/numeric.h"
#include "parse/json_cell.h"

typedef struct {
    Transformer *transformer;
    int format;
    Arena *arena;
} FeatureReader;

static bool read_term(const FeatureReader *reader, const json_t *object, uint32_t *term,
                      double *sd) {
    *term = (uint32_t)reader->transformer->term_count++;
    return model_read_number(object, "sd", sd, reader->arena) &&
           (json_array_append(reader->transformer->term_objects, (json_t *)object) == 0 ||
            FAIL_MEMORY(reader->arena->error));
}

static bool read_level(const FeatureReader *reader, const json_t *object, bool has_term,
                       Level *level) {
    Arena *arena = reader->arena;
    *level = (Level){.term = NO_TERM, .fraction = NAN};
    return model_read_label(json_object_get(object, "level"), "level", &level->value, arena) &&
           (!has_term || read_term(reader, object, &level->term, &level->sd)) &&
           (reader->format == 1 || (model_read_number(object, "share", &level->fraction, arena) &&
                                    ((level->fraction >= 0 && level->fraction <= 1) ||
                                     model_reject_member(arena, "share"))));
}

static bool read_levels(const FeatureReader *reader, const json_t *levels, Feature *feature) {
    size_t count = json_array_size(levels);
    if (!feature_init_levels(feature, count, reader->arena) || count == 0) {
        return model_reject_member(reader->arena, "levels");
    }
    for (size_t i = 0; i < count; i++) {
        Level *level = &feature->levels[i];
        if (!read_level(reader, json_array_get(levels, i), level_has_term(i, count), level)) {
            return false;
        }
        bool is_repeated = level->value.kind == VALUE_MISSING
                               ? i > 0
                               : dictionary_find(&feature->labels, &level->value) != CODE_UNLISTED;
        if (is_repeated || !feature_index_level(feature, i, reader->arena)) {
            return model_reject_member(reader->arena, "levels");
        }
    }
    return true;
}

static bool read_kind(const FeatureReader *reader, const json_t *object, Feature *feature) {
    const char *type = or_empty(json_string_value(json_object_get(object, "type")));
    const FeatureKind *const *kind = FEATURE_KINDS;
    while (*kind && strcmp(type, (*kind)->name) != 0) {
        kind++;
    }
    if (!*kind) {
        return model_reject_member(reader->arena, "type");
    }
    feature->kind = *kind;
    bool has_member = (*kind)->column_kind == COLUMN_TEXT && reader->format > 1;
    feature->value_format.kind = has_member ? read_column_kind(object) : (*kind)->column_kind;
    return feature->value_format.kind != COLUMN_EMPTY || model_reject_member(reader->arena, "of");
}

/* If the training dates had four-digit years, two-digit years get the century nearest the mean. */
static void set_default_century(Feature *feature) {
    double year = fmin(fmax(1970 + feature->mean / 365.25, 1000), 9000);
    if (feature->value_format.kind == COLUMN_DATES && !feature->value_format.first_year) {
        feature->value_format.first_year = (int)year - 49;
    }
}

static bool read_column(const FeatureReader *reader, const json_t *object, Feature *feature) {
    const json_t *value_format = json_object_get(object, "spelling");
    Arena *arena = reader->arena;
    feature->term = NO_TERM;
    feature->has_bare_times = reader->format == 1;
    return model_read_text(object, "name", &feature->name, arena) &&
           (!value_format || value_format_from_json(value_format, &feature->value_format, arena) ||
            model_reject_member(arena, "spelling"));
}

static bool read_feature(const FeatureReader *reader, const json_t *object, Feature *feature) {
    if (!read_column(reader, object, feature) || !read_kind(reader, object, feature)) {
        return false;
    }
    const FeatureKind *kind = feature->kind;
    feature->is_case_sensitive = json_is_true(json_object_get(object, "case_sensitive"));
    /* A column's cell is read once, so its features must all read labels or all read numbers. */
    feature->shares_column = feature > reader->transformer->features &&
                             strcmp(feature[-1].name, feature->name) == 0 &&
                             (kind->derive ? !feature_reads_labels(&feature[-1])
                                           : kind->find_level && feature[-1].kind == kind);
    if (kind->put_level_sql ? !read_levels(reader, json_object_get(object, "levels"), feature)
                            : !model_read_number(object, "mean", &feature->mean, reader->arena) ||
                                  !read_term(reader, object, &feature->term, &feature->sd)) {
        return false;
    }
    if (feature->shares_column) {
        feature->value_format.first_year = feature[-1].value_format.first_year;
    } else if (!feature->levels) {
        set_default_century(feature);
    }
    return !kind->deserialize || kind->deserialize(feature, object, reader->arena);
}

static bool read_exposure(const FeatureReader *reader, const json_t *object, Feature *exposure) {
    *exposure = (Feature){.kind = &NUMBER_FEATURE, .sd = INFINITY}; /* it is never an outlier */
    bool ok = read_column(reader, object, exposure);
    exposure->value_format.kind = COLUMN_NUMBERS;
    return ok;
}

bool transformer_deserialize(Transformer *transformer, const json_t *model, int format,
                             Arena *arena) {
    const json_t *features = json_object_get(model, "features"),
                 *exposure = json_object_get(model, "exposure");
    size_t count = json_array_size(features), input_count = count + (exposure != nullptr);
    *transformer = (Transformer){.features = NEW(arena, Feature, input_count),
                                 .feature_count = count,
                                 .input_count = input_count,
                                 .term_objects = json_adopt(arena, json_array())};
    if (arena->failed || count == 0) {
        return model_reject_member(arena, "features");
    }
    FeatureReader reader = {transformer, format, arena};
    for (size_t i = 0; i < count; i++) {
        if (!read_feature(&reader, json_array_get(features, i), &transformer->features[i])) {
            return false;
        }
    }
    return !exposure || read_exposure(&reader, exposure, &transformer->features[count]);
}
