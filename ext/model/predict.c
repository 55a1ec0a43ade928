#include "model/predict.h"

#include "features/category.h"
#include "features/numeric.h"

void prediction_begin(Prediction *prediction) {
    prediction->note = nullptr;
    prediction->note_count = 0;
}

constexpr int MAX_PREDICTION_NOTES = 10;

/* Counts a note. Returns whether to append its text. */
static bool reserve_note(Prediction *prediction) {
    return prediction->needs_note && prediction->note_count++ < MAX_PREDICTION_NOTES;
}

#define ADD_PREDICTION_NOTE(prediction, feature, format, ...)                                      \
    ((prediction)->note = arena_format(                                                            \
         (prediction)->arena, "%s%s\"%s\" " format, (prediction)->note ? (prediction)->note : "",  \
         (prediction)->note ? "; " : "", FORMAT_EXCERPT((feature)->name), __VA_ARGS__))

void prediction_note_outlier(Prediction *prediction, const Feature *feature, double deviation) {
    if (reserve_note(prediction)) {
        ADD_PREDICTION_NOTE(prediction, feature, "is over 6 SDs %s the training mean",
                            deviation > 0 ? "above" : "below");
    }
}

bool model_choose_positive(Model *model, const ParsedCell *cell, Arena *arena) {
    const Level *level;
    if (model->classes.count == 0) {
        return FAIL(arena->error,
                    "the option positive is for a model of classes, not for %s; leave it out",
                    FORMAT_EXCERPT(model->learner));
    }
    if (!find_level(&model->class_levels, cell, arena, &level)) {
        return false;
    }
    Value requested = cell_get_label(cell);
    model->classes.positive = level ? (size_t)(level - model->class_levels.levels) : NO_CLASS;
    return level || reject_positive(&model->classes, &requested, model->target, arena);
}

/* `level` is NULL if the cell matches none. Returns whether it is a level of the training rows. */
static bool set_level(const Model *model, size_t input, const Level *level) {
    const Level *levels = model->transformer.features[input].levels;
    model->row[input] = level_was_seen(level) ? (double)(level - levels) : NAN;
    return level_was_seen(level);
}

static Excerpt format_location(const Origin *origin) {
    return origin ? format_origin(*origin) : format_excerpt("the row");
}

static const char *get_remedy(const Feature *feature, const ParsedCell *cell, Match match) {
    if (match == MATCH_NONE) {
        return "correct that value or set it to NULL";
    }
    if (cell->kind == CELL_TIME) {
        return "it has another number of parts than the training times had, so write it as they "
               "were";
    }
    if (cell->kind == CELL_DATE) {
        return "write it like 2020-12-31, or for model_predict " PASS_DATES;
    }
    return cell->kind == CELL_NUMBER && cell->numeral.unit &&
                   cell->numeral.unit != feature->value_format.unit.known
               ? "the training values did not have that unit, so write it as a plain number in "
                 "theirs"
               : "write it like 1234.5, or for model_predict " PASS_DECIMAL;
}

static bool reject_cell(const Feature *feature, const ParsedCell *cell, Match match,
                        const Origin *origin, Error *error) {
    static const char *const expected[] = {[COLUMN_TEXT] = "text or numbers",
                                           [COLUMN_NUMBERS] = "finite numbers",
                                           [COLUMN_DATES] = "dates",
                                           [COLUMN_TIMES] = "times"};
    Value label = cell_get_label(cell);
    return FAIL(error, "the model needs %s in \"%s\", but %s has %s; %s",
                expected[feature_reads_labels(feature) ? COLUMN_TEXT : feature->value_format.kind],
                FORMAT_EXCERPT(feature->name), format_location(origin).text,
                format_value_excerpt(&label).text, get_remedy(feature, cell, match));
}

static bool set_label(Prediction *prediction, size_t input, const ParsedCell *cell) {
    const Model *model = prediction->model;
    const Feature *feature = &model->transformer.features[input];
    const Level *level = nullptr;
    bool ok = (feature->kind->find_level ? feature->kind->find_level
                                         : find_level)(feature, cell, prediction->arena, &level);
    if (!set_level(model, input, level) && reserve_note(prediction)) {
        Value label = cell_get_label(cell);
        ADD_PREDICTION_NOTE(prediction, feature, "has the unseen level %s, which %s",
                            format_value_excerpt(&label).text,
                            model->format > 1 ? model->kind->on_unseen : "sets no indicator");
    }
    return ok;
}

/* `number` is the column's value, or NaN if it is missing. */
static void set_derived_value(Prediction *prediction, size_t input, double number) {
    const Model *model = prediction->model;
    const Feature *feature = &model->transformer.features[input];
    double value = number;
    if (feature->kind->derive) {
        feature->kind->derive(feature, &value, 1);
    }
    if (!feature->levels) {
        prediction_set_number(prediction, input, value);
    } else if (!set_level(model, input, isnan(value) ? nullptr : &feature->levels[(size_t)value]) &&
               !isnan(number) && reserve_note(prediction)) {
        ADD_PREDICTION_NOTE(prediction, feature, "has an unseen %s, which %s", feature->kind->name,
                            model->kind->on_unseen);
    }
}

bool prediction_set_cell(Prediction *prediction, size_t input, const ParsedCell *cell,
                         const Origin *origin) {
    const Model *model = prediction->model;
    const Feature *feature = &model->transformer.features[input];
    size_t end = transformer_find_column_end(&model->transformer, input);
    if (feature_reads_labels(feature) && cell->kind != CELL_BLOB) {
        while (input < end && set_label(prediction, input, cell)) {
            input++;
        }
        return input == end;
    }
    double value;
    Match match = parse_numeric_cell(feature, cell, &value);
    if (match == MATCH_NONE && prediction->allowed_stray_count > 0 &&
        is_stray_word(feature, cell)) {
        prediction->allowed_stray_count--;
        match = MATCH_STRAY;
    }
    if (match != MATCH_FOUND && match != MATCH_MISSING && match != MATCH_STRAY) {
        return reject_cell(feature, cell, match, origin, prediction->arena->error);
    }
    if (match != MATCH_FOUND && reserve_note(prediction)) {
        ADD_PREDICTION_NOTE(prediction, feature, "is %s, and %s",
                            match == MATCH_STRAY ? "not a number, so is missing" : "missing",
                            model->kind->on_missing);
    }
    for (; input < end; input++) {
        set_derived_value(prediction, input, match == MATCH_FOUND ? value : NAN);
    }
    return true;
}

static bool add_exposure(const Prediction *prediction, const Origin *origin, double *output) {
    const Model *model = prediction->model;
    double exposure = model->row[model->transformer.feature_count];
    *output += log(exposure);
    return exposure > 0 ||
           FAIL(prediction->arena->error,
                "the model needs a number above 0 in its exposure \"%s\", but %s has %s; correct "
                "it, or leave such rows out",
                FORMAT_EXCERPT(model_get_exposure(model)->name), format_location(origin).text,
                isnan(exposure) ? "none" : DIGITS(exposure));
}

bool prediction_finish(Prediction *prediction, const Origin *origin, Response *response) {
    const Model *model = prediction->model;
    double outputs[MAX_CLASSES];
    for (size_t output = 0; output < model->outputs; output++) {
        outputs[output] = model->base[output];
    }
    model->kind->apply(model, outputs);
    if (model_get_exposure(model) && !add_exposure(prediction, origin, outputs)) {
        return false;
    }
    if (prediction->note && prediction->note_count > MAX_PREDICTION_NOTES) {
        prediction->note = arena_format(prediction->arena, "%s; and %zu more", prediction->note,
                                        prediction->note_count - MAX_PREDICTION_NOTES);
    }
    response->classes = &model->classes;
    model->link->invert(outputs, model->outputs, response->means);
    bool is_finite = isfinite(response->means[0]);
    for (size_t output = 0; output < model->outputs; output++) {
        is_finite &= isfinite(outputs[output]) != 0;
    }
    return !prediction->arena->failed &&
           (is_finite || FAIL(prediction->arena->error,
                              "the prediction for %s overflows; look there for a huge value",
                              format_location(origin).text));
}
