#include "model/response.h"

#include <string.h>

#include "util/exp_log.h"
#include "util/number.h"

static void copy_output(const double *outputs, [[maybe_unused]] size_t count, double *means) {
    means[0] = outputs[0];
}

static void exponentiate(const double *outputs, [[maybe_unused]] size_t count, double *means) {
    means[0] = exp(outputs[0]);
}

static void find_probabilities(const double *outputs, size_t count, double *means) {
    if (count == 1) {
        means[1] = logistic(outputs[0]);
        means[0] = 1 - means[1];
        return;
    }
    double max = outputs[0], sum = 0;
    for (size_t i = 1; i < count; i++) {
        max = double_max(outputs[i], max);
    }
    for (size_t i = 0; i < count; i++) {
        means[i] = exp(double_max(-MAX_EXPONENT, outputs[i] - max));
        sum += means[i];
    }
    for (size_t i = 0; i < count; i++) {
        means[i] /= sum;
    }
}

const Link IDENTITY_LINK = {"identity", false, -INFINITY, copy_output, "@", nullptr};
const Link LOG_LINK = {"log",
                       false,
                       0,
                       exponentiate,
                       "nullif(exp(@), $)",
                       "exp(float8larger(nullif(float8smaller(@, 709.78), 709.78), -708))"};
const Link LOGIT_LINK = {"logit",
                         true,
                         0,
                         find_probabilities,
                         "(1 / (1 + exp(-@)))",
                         "(1 / (1 + exp(float8larger(float8smaller(-@, 709), -708))))"};

const Link *link_find(const char *name) {
    static const Link *const links[] = {&IDENTITY_LINK, &LOG_LINK, &LOGIT_LINK};
    for (size_t i = 0; name && i < COUNT_OF(links); i++) {
        if (strcmp(name, links[i]->name) == 0) {
            return links[i];
        }
    }
    return nullptr;
}

double response_get_observed(const Response *response, double target) {
    const Classes *classes = response->classes;
    if (classes->count == 0) {
        return target;
    }
    return classes->positive == NO_CLASS ? NAN : (double)(target == (double)classes->positive);
}

const Value *response_get_label(const Response *response, double index) {
    return response->classes->count > 0 ? &response->classes->labels[(size_t)index] : nullptr;
}

const Value *response_get_class(const Response *response) {
    size_t argmax = 0;
    for (size_t i = 1; i < response->classes->count; i++) {
        size_t distance = response->classes->count > 2 ? i - argmax : 0;
        double biased = response->means[i] * (1 - CLASS_TIE_BIAS * (double)distance);
        argmax = biased > response->means[argmax] ? i : argmax;
    }
    if (response->threshold) {
        size_t positive = response->classes->positive;
        argmax = response->means[positive] > *response->threshold ? positive : 1 - positive;
    }
    return isnan(response->means[0]) ? nullptr : response_get_label(response, (double)argmax);
}

/* A key must be UTF-8, so any other label is encoded in hexadecimal. */
json_t *response_compute_probabilities(const Response *response) {
    json_t *object = json_object();
    for (size_t i = 0; object && i < response->classes->count; i++) {
        const Value *label = &response->classes->labels[i];
        json_t *name = label->kind == VALUE_NUMBER
                           ? json_string(DIGITS(label->number))
                           : json_from_bytes(label->text, strlen(label->text));
        const char *key =
            json_string_value(json_is_object(name) ? json_object_get(name, "hex") : name);
        object = json_add_member(object, key, json_encode_real(response->means[i]));
        json_decref(name);
    }
    return object;
}
