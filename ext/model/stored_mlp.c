/* A stored neural network. docs/networks.md describes its members. */
#include <string.h>

#include "model/export.h"
#include "model/kind.h"
#include "model/network.h"

typedef struct {
    Network network;
    double *values, *encoded, *scratch; /* of the row being predicted */
} StoredNetwork;

static bool is_integer_in(const json_t *json, double min, double max) {
    double number = json_number_value(json);
    return json_is_number(json) && number >= min && number <= max && number == floor(number);
}

static bool read_input(const Transformer *transformer, json_t *json, NetworkInput *input) {
    json_t *feature, *level;
    if (json_unpack(json, "[ooFFFF!]", &feature, &level, &input->centre, &input->factor,
                    &input->low, &input->high) != 0 ||
        !is_integer_in(feature, 0, (double)transformer->feature_count - 1)) {
        return false;
    }
    input->feature = (int)json_number_value(feature);
    double level_count = (double)transformer->features[input->feature].level_count;
    bool ok = is_integer_in(level, level_count > 0 ? 0 : INPUT_MISSING, level_count - 1);
    input->level = ok ? (int)json_number_value(level) : 0;
    return ok && input->low <= input->high;
}

static bool read_layer(Network *network, const json_t *json, size_t member, size_t index) {
    Layer layer = get_layer(network->shape, index);
    const json_t *array = json_object_get(json, "weights"), *scale = json_object_get(json, "scale");
    double *weights = get_weights(network, member, layer);
    bool ok = json_is_number(scale) && json_array_size(array) == layer.rows * layer.columns;
    network->scales[member][index] = json_number_value(scale);
    for (size_t i = 0; ok && i < layer.rows * layer.columns; i++) {
        const json_t *weight = json_array_get(array, i);
        weights[i / layer.columns * layer.stride + i % layer.columns] = json_number_value(weight);
        ok = is_integer_in(weight, -INT16_MAX, INT16_MAX);
    }
    return ok;
}

static bool read_network(Model *model, const json_t *json, Job *, Arena *arena) {
    const json_t *inputs = json_object_get(json, "inputs"), *units = json_object_get(json, "units"),
                 *layers = json_object_get(json, "layers");
    size_t input_count = json_array_size(inputs), layer_count = json_array_size(layers);
    StoredNetwork *stored = model->fitted = NEW(arena, StoredNetwork, 1);
    if (!stored || !is_integer_in(units, 1, MAX_UNITS)) {
        return model_reject_member(arena, "units");
    }
    Network *network = &stored->network;
    network->inputs = NEW(arena, NetworkInput, MAX_NETWORK_INPUTS);
    bool ok = network->inputs && json_is_array(inputs) && input_count <= MAX_NETWORK_INPUTS;
    for (size_t i = 0; ok && i < input_count; i++) {
        ok = read_input(&model->transformer, json_array_get(inputs, i), &network->inputs[i]);
    }
    if (!ok) {
        return model_reject_member(arena, "inputs");
    }
    NetworkShape shape = network->shape =
        (NetworkShape){input_count, (size_t)json_number_value(units), model->outputs,
                       size_min(MAX_NETWORK_MEMBERS, layer_count / LAYER_COUNT)};
    network->weights = NEW(arena, double, (shape.members * get_member_size(shape)));
    stored->values = NEW(arena, double, model->transformer.feature_count);
    stored->encoded = NEW(arena, double, input_count + 1);
    stored->scratch = NEW(arena, double, NETWORK_SCRATCH_PER_ROW);
    ok = !arena->failed && layer_count > 0 && layer_count == shape.members * LAYER_COUNT;
    for (size_t i = 0; ok && i < layer_count; i++) {
        ok = read_layer(network, json_array_get(layers, i), i / LAYER_COUNT, i % LAYER_COUNT);
    }
    return (ok || model_reject_member(arena, "layers")) &&
           model_read_number(json, "low", &network->low, arena) &&
           model_read_number(json, "high", &network->high, arena) &&
           (network->low <= network->high || model_reject_member(arena, "high"));
}

static void apply(const Model *model, double *outputs) {
    const StoredNetwork *stored = model->fitted;
    const Network *network = &stored->network;
    double sums[MAX_CLASSES];
    for (size_t i = 0; i < model->transformer.feature_count; i++) {
        const Feature *feature = &model->transformer.features[i];
        stored->values[i] = model->row[i] - (feature->levels ? 0 : feature->mean);
    }
    network_encode(network->inputs, network->shape.inputs, stored->values, 1, stored->encoded);
    network_apply(network, stored->encoded, 1, stored->scratch, sums);
    for (size_t output = 0; output < model->outputs; output++) {
        outputs[output] += sums[output];
    }
}

/* In SQL each stage is a select list, whose items refer to those of the previous stage. They are
 * named by the stage's letter: a for the features, b for the inputs, and then a layer's sums and
 * its activations in turn. A cell that SQL cannot read is NULL, which propagates. */
enum { FEATURE_STAGE, INPUT_STAGE, STAGE_COUNT = 2 * LAYER_COUNT + 1 };

static const char *format_reference(const Sql *like, size_t stage, size_t index) {
    Sql sql = sql_begin(like);
    put_reference(&sql, (char)('a' + stage), index);
    return sql_text(&sql);
}

static const char *format_clipped(const Sql *sql, const char *value, double low, double high) {
    const char *min = sql_real(sql, low), *max = sql_real(sql, high);
    return SQL_FORMAT(sql, "CASE WHEN %s < %s THEN %s WHEN %s > %s THEN %s ELSE %s END", value, min,
                      min, value, max, max, value);
}

static void put_input(Sql *sql, NetworkInput input) {
    const char *x = format_reference(sql, FEATURE_STAGE, (size_t)input.feature), *value;
    if (input.level >= 0) {
        value = SQL_FORMAT(sql, "CASE %s WHEN %d THEN 1 WHEN -1 THEN %s ELSE 0 * %s END", x,
                           input.level, sql_real(sql, input.centre), x);
    } else {
        bool is_number = input.level == INPUT_NUMBER;
        value =
            SQL_FORMAT(sql, "CASE WHEN %s = %s THEN %s ELSE %s END", x, sql_real(sql, -INFINITY),
                       sql_real(sql, is_number ? fmin(input.high, fmax(input.low, 0)) : 1),
                       is_number ? format_clipped(sql, x, input.low, input.high)
                                 : sql_fill(sql, "0 * @", x, ""));
    }
    put_filled(sql, "(@) * $", sql_subtract_center(sql, value, input.centre),
               sql_real(sql, input.factor));
}

/* Parentheses limit the expression's depth. SQLite's time to compile it grows with the number of
 * distinct constants, so a weight's sign is written as the operator. */
static void put_unit(Sql *sql, const Network *network, size_t member, size_t index, size_t column) {
    constexpr int BRACKET_OPERANDS = 24;
    Layer layer = get_layer(network->shape, index);
    const double *weights = get_weights(network, member, layer) + column;
    put_filled(sql, "@ * (($", sql_real(sql, network->scales[member][index]),
               DIGITS(weights[(layer.rows - 1) * layer.stride]));
    for (size_t row = 0; row + 1 < layer.rows; row++) {
        double weight = weights[row * layer.stride];
        put_sql(sql, (row + 1) % BRACKET_OPERANDS == 0 ? ") + (0" : "");
        put_sql(sql, weight < 0 ? " - " : " + ");
        put_reference(sql, (char)('b' + 2 * index), (index ? member * (layer.rows - 1) : 0) + row);
        put_filled(sql, " * @", DIGITS(fabs(weight)), "");
    }
    put_sql(sql, "))");
}

static void put_item(Sql *sql, const Model *model, size_t stage, size_t index) {
    const Network *network = model->fitted;
    size_t units = network->shape.units;
    if (stage == FEATURE_STAGE) {
        put_feature_code(sql, &model->transformer.features[index], true);
    } else if (stage == INPUT_STAGE) {
        put_input(sql, network->inputs[index]);
    } else if (stage == STAGE_COUNT - 1) {
        for (size_t member = 0; member < network->shape.members; member++) {
            put_sql(sql, member ? " + " : "");
            put_unit(sql, network, member, OUTPUT_LAYER, index);
        }
    } else if (stage % 2 == 0) {
        put_unit(sql, network, index / units, stage / 2 - 1, index % units);
    } else {
        put_filled(sql, "CASE WHEN @ < -3 THEN 0 WHEN @ > 3 THEN @ ELSE @ * (@ + 3) / 6 END",
                   format_reference(sql, stage - 1, index), "");
    }
}

/* Ends with a constant, as a network may have no inputs. Unused features are left out. */
static const char *format_stage(const Sql *like, const Model *model, size_t stage) {
    const Network *network = model->fitted;
    NetworkShape shape = network->shape;
    size_t count = stage == FEATURE_STAGE     ? model->transformer.feature_count
                   : stage == INPUT_STAGE     ? shape.inputs
                   : stage == STAGE_COUNT - 1 ? shape.outputs
                                              : shape.members * shape.units;
    Sql sql = sql_begin(like);
    for (size_t index = 0; index < count; index++) {
        bool is_used = stage != FEATURE_STAGE;
        for (size_t i = 0; i < shape.inputs && !is_used; i++) {
            is_used = (size_t)network->inputs[i].feature == index;
        }
        if (is_used) {
            put_item(&sql, model, stage, index);
            put_alias(&sql, (char)('a' + stage), index);
            put_sql(&sql, ",\n");
        }
    }
    put_sql(&sql, "0");
    put_alias(&sql, 'z', 0);
    return sql_text(&sql);
}

/* Common table expressions nest less than subqueries, and SQLite's parser has a small stack. A
 * lambda's list has no FROM clause, so there the last stage is returned as a struct. */
static void put_inputs(Sql *sql, const Model *model) {
    const Dialect *dialect = sql->dialect;
    const char *last = format_stage(sql, model, STAGE_COUNT - 1);
    if (dialect->let_is_lambda) {
        last = sql_fill(sql, "struct(@)", last, "");
        for (size_t stage = STAGE_COUNT - 1; stage-- > 0;) {
            last = sql_fill(sql, dialect->let, format_stage(sql, model, stage), last);
        }
        put_filled(sql, "@ AS network", last, "");
        return;
    }
    put_filled(sql, "@\nFROM (WITH ", last, "");
    for (size_t stage = 0; stage < STAGE_COUNT - 1; stage++) {
        put_filled(sql, "@ AS (SELECT $", SQL_FORMAT(sql, "%skfold_%zu", stage ? ",\n" : "", stage),
                   format_stage(sql, model, stage));
        put_filled(sql, "@$)", stage ? SQL_FORMAT(sql, " FROM kfold_%zu AS kfold", stage - 1) : "",
                   dialect->fence);
    }
    put_sql(sql, SQL_FORMAT(sql, " SELECT * FROM kfold_%d) AS kfold", STAGE_COUNT - 2));
}

static void put_output(Sql *sql, const Model *model, size_t output) {
    const Network *network = model->fitted;
    const char *sum = format_reference(sql, STAGE_COUNT - 1, output);
    if (sql->dialect->let_is_lambda) {
        sum = SQL_FORMAT(sql, "kfold.network%s", or_empty(strchr(sum, '.')));
    }
    put_sql(sql, format_clipped(sql, sum, network->low, network->high));
}

const ModelKind MLP_MODEL = {
    .name = "mlp",
    .read = read_network,
    .apply = apply,
    TERM_NOTES,
    .put_output = put_output,
    .put_inputs = put_inputs,
    .rejection =
        "a neural network has no coefficients; use model_predict, or model_sql for a formula"};
