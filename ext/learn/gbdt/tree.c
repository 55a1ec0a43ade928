/* Trees grow depth first. Only the smaller child's histogram is built from rows; its sibling's is
 * found by subtraction from the parent's. */
#include "learn/gbdt/tree.h"

double grower_bytes(const Dataset *data, size_t words, size_t max_rows, size_t max_depth) {
    return (double)(max_depth * bins_max_cells(data, max_rows) * words * sizeof(uint64_t)) +
           (double)max_rows * 2 * sizeof(uint32_t) + sizeof(Gathered);
}

bool grower_init(Grower *grower, Gradients *gradients, Forest *forest, size_t max_rows,
                 size_t max_depth, Job *job, Arena *arena) {
    const Dataset *data = gradients->bins->data;
    size_t words = max_depth * bins_max_cells(data, max_rows) * gradients->words;
    size_t max_bins = size_max(MAX_BINS, find_max_levels(data));
    *grower = (Grower){.gradients = gradients,
                       .forest = forest,
                       .job = job,
                       .finder = {.gradients = gradients,
                                  .job = job,
                                  .is_chosen = NEW(arena, bool, data->transformer.feature_count),
                                  .items = NEW(arena, SortItem, 2 * max_bins),
                                  .word_scores = NEW(arena, double, gradients->bins->word_count),
                                  .goes_right = NEW(arena, uint8_t, max_bins)},
                       .histograms = NEW(arena, uint64_t, words),
                       .rows = NEW(arena, uint32_t, max_rows + PREFETCH_ROWS),
                       .scratch_rows = arena_allocate_bulk(arena, max_rows * sizeof(uint32_t)),
                       .gathered = NEW(arena, Gathered, 1)};
    return !arena->failed;
}

/* Selection sampling (Knuth's Algorithm S): chooses exactly `requested` features. */
static void draw_features(Grower *grower, uint64_t seed) {
    size_t count = grower->gradients->bins->data->transformer.feature_count;
    size_t requested =
        size_max(1, (size_t)round(grower->parameters[COLUMN_FRACTION] * (double)count));
    for (size_t i = 0; i < count; i++) {
        grower->finder.is_chosen[i] = random_at(seed, i) % (count - i) < requested;
        requested -= grower->finder.is_chosen[i];
    }
}

/* A node's row spans: in-bag and out-of-bag. */
enum { FITTED, LEFT_OUT, SPANS };

typedef struct {
    RowSpan spans[SPANS];
    Sums sums;
    size_t node, depth;
} Branch;

/* Bernoulli sampling at ROW_FRACTION. */
static Branch draw_rows(Grower *grower, uint64_t seed) {
    size_t count = grower->gradients->bins->row_count, taken = 0;
    uint32_t *restrict rows = grower->rows, *restrict others = grower->scratch_rows;
    const uint64_t bound = (uint64_t)(grower->parameters[ROW_FRACTION] * 0x1p63);
    const bool takes_all = grower->parameters[ROW_FRACTION] == 1;
    for (size_t row = 0; row < count; row++) {
        rows[taken] = others[row - taken] = (uint32_t)row;
        taken += takes_all || random_at(seed, row) >> 1 < bound;
    }
    memcpy(rows + taken, others, (count - taken) * sizeof *rows);
    return (Branch){.spans = {{rows, taken}, {rows + taken, count - taken}}};
}

static Tree *get_current_tree(const Grower *grower) {
    return &grower->forest->trees[grower->forest->tree_count - 1];
}

static bool may_split(const Grower *grower, const Branch *branch) {
    return (double)branch->depth < grower->parameters[DEPTH] &&
           branch->sums.rows >= 2 * grower->finder.min_rows;
}

static void make_leaf(Grower *grower, const Branch *branch) {
    Gradients *gradients = grower->gradients;
    Tree *tree = get_current_tree(grower);
    double max_step = gradients->objective->max_leaf_step;
    double ratio = branch->sums.gradient / gradients->gradient_scale /
                   ((branch->sums.hessian + grower->finder.l2) / gradients->hessian_scale);
    double value = -grower->parameters[RATE] * fmin(max_step, fmax(-max_step, ratio));
    gradients->value_of_node[branch->node] = value;
    grower->forest->nodes[tree->root + branch->node] =
        (TreeNode){.value = value, .left = (uint16_t)branch->node};
    tree->depth = size_max(tree->depth, branch->depth);
    for (const RowSpan *span = branch->spans; span < branch->spans + SPANS; span++) {
        for (size_t i = 0; i < span->count; i++) {
            gradients->node_of_row[span->rows[i]] = (uint16_t)branch->node;
        }
    }
}

/* Writes the split to node `index`, and reserves nodes for its children. Returns the left one. */
static size_t record_split(Grower *grower, const Split *split, size_t index) {
    Forest *forest = grower->forest;
    size_t root = get_current_tree(grower)->root;
    TreeNode *node = &forest->nodes[root + index];
    *node = (TreeNode){split->threshold,
                       get_tree_input(split->feature->index, split->missing_goes_right),
                       (uint16_t)(forest->node_count - root), 0};
    forest->node_count += 2;
    if (!split->feature->cuts) {
        size_t levels = split->feature->bin_count;
        uint8_t *set = memset(forest->sets + forest->set_bytes, 0, level_set_bytes(levels));
        node->set = (uint32_t)forest->set_bytes;
        forest->set_bytes += level_set_bytes(levels);
        for (size_t level = 0; level <= levels; level++) {
            if (level == 0 ? split->missing_goes_right : grower->finder.goes_right[level - 1]) {
                set_add(set, level);
            }
        }
    }
    return node->left;
}

/* Stably partitions `span` by the last split, and returns the number of rows that go left. */
static size_t partition_rows(const Grower *grower, BinnedFeature feature, RowSpan span) {
    const uint8_t *goes_right = grower->finder.goes_right;
    uint32_t *restrict right_rows = grower->scratch_rows;
    size_t right_count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < span.count; i++) {
        uint32_t row = span.rows[i];
        size_t is_right = goes_right[feature_get_bin(&feature, row)];
        span.rows[i - right_count] = right_rows[right_count] = row;
        right_count += is_right;
    }
    memcpy(span.rows + span.count - right_count, right_rows, right_count * sizeof *right_rows);
    return span.count - right_count;
}

/* Replaces partition_rows for a split whose children are both leaves. */
static void assign_leaves(const Grower *grower, BinnedFeature feature, RowSpan span, size_t left) {
    const uint8_t *goes_right = grower->finder.goes_right;
    uint16_t *restrict node_of_row = grower->gradients->node_of_row;
#pragma GCC unroll 4
    for (size_t i = 0; i < span.count; i++) {
        uint32_t row = span.rows[i];
        node_of_row[row] = (uint16_t)(left + goes_right[feature_get_bin(&feature, row)]);
    }
}

VECTORIZED static void subtract_words(uint64_t *restrict whole, const uint64_t *restrict part,
                                      size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        whole[i] -= part[i];
    }
}

/* Random splits need only the words' cells, and use the others as scratch. */
static void build_histogram(const Grower *grower, RowSpan rows, uint64_t *histogram) {
    if (grower->finder.is_random) {
        histogram_build_words(grower->gradients, rows, histogram);
    } else {
        histogram_build(grower->gradients, rows, grower->gathered, histogram, grower->job);
    }
}

/* `histogram` is the branch's, if it may split; later ones are scratch. */
static void grow_branch(Grower *grower, const Branch *branch, uint64_t *histogram) {
    const Gradients *gradients = grower->gradients;
    Sums total = branch->sums;
    Split split = {};
    if (may_split(grower, branch) && job_continues(grower->job)) {
        split = find_split(&grower->finder, histogram, total, branch->spans[FITTED],
                           random_at(grower->split_seed, branch->node));
    }
    if (!split.feature) {
        make_leaf(grower, branch);
        return;
    }
    size_t left = record_split(grower, &split, branch->node);
    Sums right = subtract_sums(total, split.left);
    Branch children[2] = {{.sums = split.left, .node = left, .depth = branch->depth + 1},
                          {.sums = right, .node = left + 1, .depth = branch->depth + 1}};
    bool right_is_smaller = right.rows < split.left.rows;
    const Branch *smaller = &children[right_is_smaller], *larger = &children[!right_is_smaller];
    size_t words = grower->finder.is_random && gradients->bins->word_count == 0
                       ? 0
                       : gradients->bins->cell_count * gradients->words;
    if (may_split(grower, larger)) {
        for (size_t i = 0; i < SPANS; i++) {
            RowSpan span = branch->spans[i];
            size_t left_count = partition_rows(grower, *split.feature, span);
            children[0].spans[i] = (RowSpan){span.rows, left_count};
            children[1].spans[i] = (RowSpan){span.rows + left_count, span.count - left_count};
        }
        if (words > 0) {
            build_histogram(grower, smaller->spans[FITTED], histogram + words);
            subtract_words(histogram, histogram + words, words);
        }
    } else {
        assign_leaves(grower, *split.feature, branch->spans[FITTED], left);
        assign_leaves(grower, *split.feature, branch->spans[LEFT_OUT], left);
    }
    grow_branch(grower, smaller, histogram + words);
    grow_branch(grower, larger, histogram);
}

void grow_tree(Grower *grower, const double *parameters, uint64_t seed) {
    Gradients *gradients = grower->gradients;
    Forest *forest = grower->forest;
    /* Keeps the divisor at or above the quantization step of the second derivatives. */
    double min_l2 = gradients->words == 1 ? 0x1p-60 : 1, max_l2 = 1e100;
    grower->parameters = parameters;
    grower->finder.min_rows = parameters[MIN_ROWS];
    grower->finder.l2 = fmin(max_l2, fmax(min_l2, parameters[L2] * gradients->hessian_scale));
    draw_features(grower, random_at(seed, 2 * forest->tree_count));
    Branch root = draw_rows(grower, random_at(seed, 2 * forest->tree_count + 1));
    forest->trees[forest->tree_count++] = (Tree){.root = forest->node_count++};
    grower->split_seed = random_at(~seed, forest->tree_count);
    root.sums = sum_rows(gradients, root.spans[FITTED]);
    build_histogram(grower, root.spans[FITTED], grower->histograms);
    grow_branch(grower, &root, grower->histograms);
    gradients->has_pending_tree = true;
}
