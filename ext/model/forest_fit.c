#include "model/forest_fit.h"

#include <string.h>

#include "model/write.h"

double forest_fit_bytes(ForestSize size) {
    return (double)size.trees * sizeof(Tree) + (double)size.nodes * sizeof(TreeNode) +
           (double)size.set_bytes;
}

/* A row's inputs, its running sums, and its features' values. */
size_t forest_scratch_per_row(const Dataset *data) {
    return tree_input_count(data->transformer.feature_count) *
               (sizeof(TreeInput) / sizeof(double)) +
           output_count(&data->classes) + data->transformer.feature_count;
}

static void predict(const Fit *fit, const Tile *tile, double *scratch, double *predictions) {
    const ForestFit *forest_fit = (const ForestFit *)fit;
    const Dataset *data = fit->data;
    size_t outputs = output_count(&data->classes),
           stride = tree_input_count(data->transformer.feature_count);
    double *values = scratch, *sums = values + data->transformer.feature_count;
    TreeInput *inputs = (TreeInput *)(sums + tile->count * outputs);
    for (size_t row = 0; row < tile->count; row++) {
        memset(values, 0, data->transformer.feature_count * sizeof *values);
        decode_features(forest_fit->decoder, tile, row, values, 1);
        for (size_t i = 0; i < data->transformer.feature_count; i++) {
            set_tree_inputs(inputs + row * stride, i, data->transformer.features[i].level_count > 0,
                            values[i]);
        }
        memcpy(sums + row * outputs, forest_fit->base, outputs * sizeof(double));
    }
    memset(predictions, 0, tile->count * fit_width(fit) * sizeof(double));
    for (size_t point = 0, first = 0; point < fit->points.count; point++) {
        forest_add_rounds(&forest_fit->forest, first, forest_fit->rounds[point],
                          (TreeRows){inputs, tile->count, stride, outputs, sums}, data->table->job);
        first = forest_fit->rounds[point];
        for (size_t i = 0; i < tile->count * outputs; i++) {
            predictions[i * fit->stride + point] = sums[i];
        }
    }
    tile_add_offsets(tile, fit_width(fit), predictions);
}

/* The levels on the opposite branch from unseen ones. */
static json_t *describe_set(const uint8_t *set, size_t levels) {
    json_t *listed = json_array();
    for (size_t level = 0; level < levels; level++) {
        if (set_has(set, 1 + level) != set_has(set, 0)) {
            listed = json_append_item(listed, json_integer((json_int_t)level));
        }
    }
    return listed;
}

static json_t *describe_node(const ForestFit *forest_fit, const TreeNode *node) {
    if (node->input == 0) {
        return json_real(node->value + 0.0);
    }
    size_t feature = get_node_feature(node),
           levels = forest_fit->fit.data->transformer.features[feature].level_count;
    json_t *test =
        levels ? describe_set(forest_fit->forest.sets + node->set, levels) : json_real(node->value);
    return json_pack("[ioii]", (int)feature, test, missing_goes_right(node), node->left);
}

static size_t get_tree_end(const Forest *forest, size_t tree) {
    return tree + 1 < forest->tree_count ? forest->trees[tree + 1].root : forest->node_count;
}

static json_t *describe(const Fit *fit, size_t point) {
    const ForestFit *forest_fit = (const ForestFit *)fit;
    const Forest *forest = &forest_fit->forest;
    size_t count = forest_fit->rounds[point] * output_count(&fit->data->classes);
    json_t *trees = json_array();
    for (size_t tree = 0; trees && tree < count && job_continues(fit->data->table->job); tree++) {
        json_t *nodes = json_array();
        for (size_t i = forest->trees[tree].root; nodes && i < get_tree_end(forest, tree); i++) {
            nodes = json_append_item(nodes, describe_node(forest_fit, &forest->nodes[i]));
        }
        trees = json_append_item(trees, nodes);
    }
    int format = fit->data->table->exposure ? FORMAT_OF_TREES_WITH_EXPOSURE : DEFAULT_MODEL_FORMAT;
    return json_pack("{si ss ss so so so}", "format", format, "kind", "trees", "link",
                     forest_fit->link->name, "base", describe_outputs(fit, forest_fit->base, 1),
                     "features", describe_features(fit, nullptr, nullptr), "trees", trees);
}

bool forest_fit_init(ForestFit *fit, const FeatureDecoder *decoder, ForestSize size, Arena *arena) {
    *fit =
        (ForestFit){.fit = fit_new(decoder->data, size.points, arena),
                    .decoder = decoder,
                    .rounds = NEW(arena, size_t, size.points),
                    .forest = {.trees = NEW(arena, Tree, size.trees),
                               .nodes = arena_allocate_bulk(arena, size.nodes * sizeof(TreeNode)),
                               .sets = arena_allocate_bulk(arena, size.set_bytes)}};
    fit->fit.centre = decoder->centre;
    fit->fit.class_fractions = fit->class_fractions;
    fit->fit.predict = predict;
    fit->fit.describe = describe;
    return !arena->failed;
}

void forest_fit_reset(ForestFit *fit, PointRange points) {
    fit->fit.points = points;
    fit->fit.stride = padded_to_lanes(points.count);
    fit->forest.tree_count = fit->forest.node_count = fit->forest.sets[0] = 0;
    fit->forest.set_bytes = FIRST_SET;
}

void forest_count_features(ForestFit *fit, bool *used) {
    size_t node = 0, count = 0;
    memset(used, 0, fit->fit.data->transformer.feature_count * sizeof *used);
    for (size_t point = 0; point < fit->fit.points.count; point++) {
        size_t trees = fit->rounds[point] * output_count(&fit->fit.data->classes);
        for (; node < get_tree_end(&fit->forest, trees - 1); node++) {
            const TreeNode *split = &fit->forest.nodes[node];
            if (split->input != 0 && !used[get_node_feature(split)]) {
                used[get_node_feature(split)] = true;
                count++;
            }
        }
        fit->fit.df[point] = NAN;
        fit->fit.nonzero[point] = (double)count;
    }
}

static void *copy_array(const void *items, size_t count, size_t size, Arena *arena) {
    void *copy = arena_allocate(arena, count, size);
    return copy ? memcpy(copy, items, count * size) : nullptr;
}

/* The means, fractions and SDs are not copied: they are equal in every refit. */
const Fit *forest_fit_copy(const Fit *refit, Arena *arena) {
    ForestFit *copy = copy_array(refit, 1, sizeof(ForestFit), arena);
    if (!copy) {
        return nullptr;
    }
    Forest *forest = &copy->forest;
    size_t points = refit->points.count;
    copy->fit.class_fractions = copy->class_fractions;
    copy->fit.df = copy_array(refit->df, points, sizeof(double), arena);
    copy->fit.nonzero = copy_array(refit->nonzero, points, sizeof(double), arena);
    copy->rounds = copy_array(copy->rounds, points, sizeof(size_t), arena);
    forest->trees = copy_array(forest->trees, forest->tree_count, sizeof(Tree), arena);
    forest->nodes = copy_array(forest->nodes, forest->node_count, sizeof(TreeNode), arena);
    forest->sets = copy_array(forest->sets, forest->set_bytes, 1, arena);
    return arena->failed ? nullptr : &copy->fit;
}
