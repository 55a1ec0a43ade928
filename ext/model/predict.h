/* Applies a stored model to one row at a time: begin, set each column's cell, and finish. The
 * inputs are the model's features, and then its exposure if it has one. */
#pragma once

#include "model/kind.h"

typedef struct {
    /* Set once: */
    const Model *model;
    Arena *arena; /* for the current row */
    bool needs_note;

    /* How many more nonnumeric words may be read as missing in columns with none in training. */
    size_t allowed_stray_count;

    const char *note; /* the row's missing values, unseen levels and outliers, or NULL */
    size_t note_count;
} Prediction;

void prediction_begin(Prediction *prediction);

void prediction_note_outlier(Prediction *prediction, const Feature *feature, double deviation);

/* Sets a numeric input to `number`, in days for a date or a time, or NaN if it is missing. */
static inline void prediction_set_number(Prediction *prediction, size_t input, double number) {
    constexpr int OUTLIER_THRESHOLD_SDS = 6;
    const Feature *feature = &prediction->model->transformer.features[input];
    prediction->model->row[input] = number;
    if (prediction->needs_note &&
        fabs(number - feature->mean) > OUTLIER_THRESHOLD_SDS * feature->sd) {
        prediction_note_outlier(prediction, feature, number - feature->mean);
    }
}

/* Sets every input of a column, whose first is `input`. Fails if `cell` is invalid for it. `origin`
 * is NULL for a row with no source. */
bool prediction_set_cell(Prediction *prediction, size_t input, const ParsedCell *cell,
                         const Origin *origin);

/* Fails if the prediction overflows. */
bool prediction_finish(Prediction *prediction, const Origin *origin, Response *response);

/* Sets the positive class to the one named by `cell`, or fails. */
bool model_choose_positive(Model *model, const ParsedCell *cell, Arena *arena);
