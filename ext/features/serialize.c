/* Writes a Transformer as docs/model-format.md describes it. */
#include "features/feature_kind.h"
#include "features/model_json.h"

static json_t *add_term(json_t *json, size_t term, const TermStatistics *statistics) {
    json = json_add_member(json, "sd", json_real(statistics->sd[term]));
    return statistics->serialize_term
               ? json_merge_members(json, statistics->serialize_term(statistics->context, term))
               : json;
}

static json_t *serialize_levels(const Feature *feature, const TermStatistics *statistics) {
    const double *fractions = statistics->fractions;
    json_t *levels = json_array();
    for (size_t i = 0; levels && i < feature->level_count; i++) {
        const Level *level = &feature->levels[i];
        bool has_term = level->term != NO_TERM;
        double fraction = has_term ? fractions[level->term] : 1 - fractions[level[1].term];
        json_t *json = json_pack("{so sf}", "level",
                                 serialize_label(&level->value, feature->value_format.width),
                                 "share", fmin(1, fmax(0, fraction)));
        levels =
            json_append_item(levels, has_term ? add_term(json, level->term, statistics) : json);
    }
    return levels;
}

static json_t *serialize_feature(const Feature *feature, const TermStatistics *statistics) {
    const FeatureKind *kind = feature->kind;
    json_t *json = json_pack("{so ss}", "name", serialize_text(feature->name), "type", kind->name);
    if (kind->column_kind == COLUMN_TEXT) {
        json =
            json_add_member(json, "of", json_string(COLUMN_KIND_NAMES[feature->value_format.kind]));
    }
    if (kind->serialize) {
        json = json_merge_members(json, kind->serialize(feature));
    }
    if (feature->levels) {
        json = json_add_member(json, "levels", serialize_levels(feature, statistics));
        json = feature->is_case_sensitive ? json_add_member(json, "case_sensitive", json_true())
                                          : json;
    } else {
        json = json_add_member(json, "mean", json_real(statistics->means[feature->term]));
        json = add_term(json, feature->term, statistics);
    }
    return add_value_format(json, feature->value_format);
}

json_t *transformer_serialize(const Transformer *transformer, const TermStatistics *statistics) {
    json_t *features = json_array();
    for (size_t i = 0; features && i < transformer->feature_count; i++) {
        features =
            json_append_item(features, serialize_feature(&transformer->features[i], statistics));
    }
    return features;
}

json_t *serialize_exposure(const Column *exposure) {
    return add_value_format(json_pack("{so}", "name", serialize_text(exposure->name)),
                            column_get_value_format(exposure));
}
