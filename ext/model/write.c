#include "model/write.h"

json_t *describe_features(const Fit *fit,
                          json_t *(*serialize_term)(const void *context, size_t term),
                          const void *context) {
    TermStatistics statistics = {fit->means, fit->fractions, fit->sd, serialize_term, context};
    return transformer_serialize(&fit->data->transformer, &statistics);
}

json_t *describe_outputs(const Fit *fit, const double *values, size_t spacing) {
    size_t outputs = output_count(&fit->data->classes);
    json_t *array = outputs > 1 ? json_array() : nullptr;
    for (size_t i = 0; array && i < outputs; i++) {
        array = json_append_item(array, json_real(values[i * spacing] + 0.0));
    }
    return outputs > 1 ? array : json_real(values[0] + 0.0);
}

/* "positive" is omitted for two classes, where it is always the second. */
static json_t *add_classes(json_t *json, const Classes *classes) {
    json_t *labels = json_array();
    for (size_t i = 0; i < classes->count; i++) {
        labels = json_append_item(labels, serialize_label(&classes->labels[i], 0));
    }
    json = json_add_member(json, "classes", labels);
    return classes->count > 2 && classes->positive != NO_CLASS
               ? json_add_member(json, "positive", json_integer((json_int_t)classes->positive))
               : json;
}

json_t *model_write(const Fit *fit, size_t point, const char *learner, json_t *params,
                    json_t *search) {
    const Column *exposure = fit->data->table->exposure;
    json_t *head = json_pack("{si ss so sO}", "format", DEFAULT_MODEL_FORMAT, "learner", learner,
                             "params", params, "search", search);
    if (fit->data->classes.count > 0) {
        head = add_classes(head, &fit->data->classes);
    }
    if (exposure) {
        head = json_add_member(head, "exposure", serialize_exposure(exposure));
    }
    json_t *model = json_merge_members(head, fit->describe(fit, point));
    int min_format = transformer_get_min_format(&fit->data->transformer);
    return json_number_value(json_object_get(model, "format")) < min_format
               ? json_add_member(model, "format", json_integer(min_format))
               : model;
}
