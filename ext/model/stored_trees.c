/* A stored model of boosted trees. A tree is an array of nodes, the root first. A leaf is a number,
 * and a split is [feature, test, whether a missing value goes right, left child]. */
#include <stdlib.h>
#include <string.h>

#include "model/export.h"
#include "model/forest.h"
#include "model/kind.h"

enum { SPLIT_FEATURE, SPLIT_TEST, SPLIT_MISSING, SPLIT_LEFT, SPLIT_LENGTH };

typedef struct {
    Forest forest;
    TreeInput *inputs; /* of the row being predicted */
} StoredTrees;

static bool read_index(const json_t *array, size_t position, size_t end, size_t *index) {
    const json_t *json = json_array_get(array, position);
    double number = json_number_value(json);
    bool ok =
        json_is_number(json) && number >= 0 && number < (double)end && number == floor(number);
    *index = ok ? (size_t)number : 0;
    return ok;
}

/* Listed levels take the opposite branch from unseen ones. */
static bool read_set(const json_t *listed, size_t levels, TreeNode *node, Buffer *sets) {
    size_t bytes = level_set_bytes(levels), level;
    node->set = (uint32_t)sets->length;
    uint8_t *set =
        sets->length + bytes < UINT32_MAX ? (uint8_t *)buffer_extend(sets, bytes) : nullptr;
    if (!set || !json_is_array(listed)) {
        return false;
    }
    memset(set, 0, bytes);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        if (!read_index(listed, i, levels, &level)) {
            return false;
        }
        set_add(set, 1 + level);
    }
    for (size_t i = 0; missing_goes_right(node) && i < bytes; i++) {
        set[i] = (uint8_t)~set[i];
    }
    return true;
}

static bool read_split(const Model *model, const json_t *json, size_t node_count, TreeNode *node,
                       Buffer *sets) {
    size_t feature, goes_right, left;
    if (json_array_size(json) != SPLIT_LENGTH ||
        !read_index(json, SPLIT_FEATURE,
                    size_min(model->transformer.feature_count, MAX_TREE_FEATURES), &feature) ||
        !read_index(json, SPLIT_MISSING, 2, &goes_right) ||
        !read_index(json, SPLIT_LEFT, node_count - 1, &left)) {
        return false;
    }
    const json_t *test = json_array_get(json, SPLIT_TEST);
    size_t levels = model->transformer.features[feature].level_count;
    *node =
        (TreeNode){json_number_value(test), get_tree_input(feature, goes_right), (uint16_t)left, 0};
    return levels ? read_set(test, levels, node, sets) : json_is_number(test);
}

/* Every node but the root must be the child of exactly one earlier node, which rules out a cycle.
 */
static bool read_tree(const Model *model, const json_t *json, Forest *forest, Buffer *sets) {
    uint8_t levels[MAX_TREE_NODES] = {1}; /* by node: 1 + its depth, or 0 until it is a child */
    size_t count = json_array_size(json);
    Tree *tree = &forest->trees[forest->tree_count++];
    tree->root = forest->node_count;
    for (size_t i = 0; i < count; i++) {
        const json_t *member = json_array_get(json, i);
        TreeNode *node = &forest->nodes[forest->node_count++];
        *node = (TreeNode){.value = json_number_value(member), .left = (uint16_t)i};
        if (levels[i] == 0) {
            return false;
        }
        if (json_is_number(member)) {
            continue;
        }
        if (!read_split(model, member, count, node, sets) || levels[i] > MAX_TREE_DEPTH ||
            levels[node->left] || levels[node->left + 1]) {
            return false;
        }
        levels[node->left] = levels[node->left + 1] = levels[i] + 1;
        tree->depth = size_max(tree->depth, levels[i]);
    }
    return true;
}

static bool read_trees(Model *model, const json_t *json, Job *job, Arena *arena) {
    const json_t *trees = json_object_get(json, "trees");
    size_t count = json_array_size(trees), nodes = 0;
    bool ok = count > 0 && count % model->outputs == 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = json_array_size(json_array_get(trees, i));
        ok &= size > 0 && size <= MAX_TREE_NODES;
        nodes += size;
    }
    StoredTrees *stored = model->fitted = NEW(arena, StoredTrees, 1);
    if (!stored) {
        return false;
    }
    Forest *forest = &stored->forest;
    stored->inputs = NEW(arena, TreeInput, tree_input_count(model->transformer.feature_count));
    forest->trees = NEW(arena, Tree, count);
    forest->nodes = NEW(arena, TreeNode, nodes);
    Buffer sets = {};
    buffer_append(&sets, "", FIRST_SET);
    for (size_t i = 0; ok && !arena->failed && i < count && job_continues(job); i++) {
        ok = read_tree(model, json_array_get(trees, i), forest, &sets);
    }
    forest->set_bytes = sets.length;
    forest->sets = arena_adopt(arena, buffer_finish(&sets), free);
    return !arena->failed && job_continues(job) && (ok || model_reject_member(arena, "trees"));
}

static void apply(const Model *model, double *outputs) {
    const StoredTrees *stored = model->fitted;
    for (size_t i = 0; i < size_min(model->transformer.feature_count, MAX_TREE_FEATURES); i++) {
        set_tree_inputs(stored->inputs, i, model->transformer.features[i].level_count > 0,
                        model->row[i]);
    }
    TreeRows row = {stored->inputs, 1, 0, model->outputs, outputs};
    forest_add_rounds(&stored->forest, 0, stored->forest.tree_count / model->outputs, row, nullptr);
}

/* In SQL each feature is read once, as x0, x1 and so on. */
static void put_inputs(Sql *sql, const Model *model) {
    for (size_t i = 0; i < model->transformer.feature_count; i++) {
        put_sql(sql, i ? ",\n" : "");
        put_feature_code(sql, &model->transformer.features[i], false);
        put_alias(sql, 'x', i);
    }
}

typedef struct {
    const Model *model;
    const Forest *forest;
    size_t output;
} TreesOutput;

/* Writes the condition for going left. */
static void put_test(Sql *sql, const TreesOutput *trees, const TreeNode *node) {
    size_t levels = trees->model->transformer.features[get_node_feature(node)].level_count;
    if (levels == 0) {
        put_reference(sql, 'x', get_node_feature(node));
        put_sql(sql, missing_goes_right(node) ? " BETWEEN -1e308 AND " : " <= ");
        put_real(sql, node->value);
        return;
    }
    Sql input = sql_begin(sql), indexes = sql_begin(sql);
    put_reference(&input, 'x', get_node_feature(node));
    const char *separator = "";
    for (size_t level = 0; level < levels; level++) {
        if (set_has(trees->forest->sets + node->set, 1 + level) != missing_goes_right(node)) {
            put_filled(&indexes, "@$", separator, DIGITS((double)level));
            separator = ",";
        }
    }
    put_sql(&indexes, *separator ? "" : "-2"); /* a list cannot be empty */
    put_sql(sql, missing_goes_right(node) ? "" : "NOT ");
    put_filled(sql, sql->dialect->is_in, sql_text(&input), sql_text(&indexes));
}

/* A right child continues its parent's CASE, to limit the nesting depth. */
static void put_node(Sql *sql, const TreesOutput *trees, const TreeNode *root,
                     const TreeNode *node) {
    bool is_split = node->input != 0;
    put_sql(sql, is_split ? "CASE" : "");
    for (; node->input != 0; node = &root[node->left + 1]) {
        put_sql(sql, " WHEN ");
        put_test(sql, trees, node);
        put_sql(sql, " THEN ");
        put_node(sql, trees, root, &root[node->left]);
    }
    put_sql(sql, is_split ? " ELSE " : "");
    put_real(sql, node->value);
    put_sql(sql, is_split ? " END" : "");
}

static void put_tree(Sql *sql, const void *context, size_t round) {
    const TreesOutput *trees = context;
    const Tree *tree = &trees->forest->trees[round * trees->model->outputs + trees->output];
    put_node(sql, trees, trees->forest->nodes + tree->root, trees->forest->nodes + tree->root);
}

static void put_is_readable(Sql *sql, const void *, size_t feature) {
    put_reference(sql, 'x', feature);
    put_sql(sql, " IS NOT NULL");
}

/* NULL if SQL could not read a cell. The CASE also hides the sum from DuckDB's search for common
 * subexpressions, whose time grows faster than the number of trees. */
static void put_output(Sql *sql, const Model *model, size_t output) {
    const Forest *forest = &((const StoredTrees *)model->fitted)->forest;
    put_sql(sql, "CASE WHEN ");
    put_chain(sql, " AND ", put_is_readable, nullptr, 0, model->transformer.feature_count);
    put_sql(sql, " THEN ");
    put_sum(sql, put_tree, &(TreesOutput){model, forest, output},
            forest->tree_count / model->outputs);
    put_sql(sql, " END");
}

const ModelKind TREES_MODEL = {
    .name = "trees",
    .read = read_trees,
    .apply = apply,
    .on_missing = "went the way that missing values fitted best, or else with most rows",
    .on_unseen = "went as a missing value does",
    .put_output = put_output,
    .put_inputs = put_inputs,
    .rejection =
        "boosted trees have no coefficients; use model_predict, or model_sql for a formula"};
