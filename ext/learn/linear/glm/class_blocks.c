/* The multinomial Hessian in dense blocks of classes.
 *
 * The exact Hessian has (classes x terms)^2 entries, so the entries between different blocks are
 * omitted. With few classes and terms there is one block. Each block's intercepts are eliminated.
 */
#include <string.h>

#include "learn/linear/glm/hessian.h"
#include "learn/linear/quadratic.h"
#include "util/linalg.h"

constexpr double RELATIVE_DAMPING = 1e-8;

/* The maximum order of a block, unless one class has more terms. An L1 penalty leaves few free
 * coefficients to factorise, so its blocks can be larger. */
constexpr int MAX_DENSE_SIDE = 512;
constexpr int MAX_SPARSE_SIDE = 2048;

typedef struct {
    size_t first, classes;
    double *hessian;    /* of the coefficients, by columns */
    double *intercepts; /* the Cholesky factor of the intercepts' Hessian */
    double *means;      /* classes x coefficients, column-major: intercepts^-1 crosses */
    double damping;     /* keeps a step finite where the Hessian is singular */
    Quadratic quadratic;
} ClassBlock;

typedef struct {
    Hessian hessian;
    Glm *glm;
    const Standardizer *standardizer;
    const float *probabilities;
    size_t classes, block_count;
    ClassBlock *blocks;
    Moments moments;
    double *crosses; /* laid out as a block's means */
} ClassBlocks;

static size_t count_block_classes(const Problem *problem) {
    size_t classes = problem->data->classes.count,
           max_side = has_l1(problem) ? MAX_SPARSE_SIDE : MAX_DENSE_SIDE;
    return divide_up(classes,
                     divide_up(classes, size_max(1, max_side / problem->data->terms.count)));
}

bool class_blocks_are_whole(const Problem *problem) {
    return count_block_classes(problem) == problem->data->classes.count;
}

double class_blocks_bytes(const Glm *glm) {
    const Dataset *data = glm->problem->data;
    size_t per_block = count_block_classes(glm->problem), side = per_block * data->terms.count;
    double block_bytes =
        quadratic_bytes(side) + sizeof(double) * (double)(side * (side + 2 * per_block));
    return moments_bytes(&data->terms) +
           (double)divide_up(data->classes.count, per_block) * block_bytes;
}

static void estimate_costs(ClassBlocks *blocks) {
    double classes = (double)blocks->blocks->classes, terms = (double)blocks->standardizer->count;
    double count = (double)blocks->block_count, side = classes * terms,
           dense_side = fmin(side, MAX_DENSE_SIDE);
    double passes = classes * (classes - 1) / 2 + (count > 1 ? classes : 0);
    double pass = glm_estimate_moments_cost(blocks->glm) + 40 * terms * terms;
    blocks->hessian.update_cost = count * (passes * pass + pow(dense_side, 3) / 3);
    blocks->hessian.solve_cost = 8 * count * side * dense_side;
}

/* Represents all classes outside a block. */
constexpr size_t OTHERS = SIZE_MAX;

static double get_probability(const ClassBlocks *blocks, const ClassBlock *block, const float *row,
                              size_t class) {
    if (class != OTHERS) {
        return row[block->first + class];
    }
    double sum = 0;
    for (size_t k = 0; k < blocks->classes; k++) {
        sum += k < block->first || k >= block->first + block->classes ? row[k] : 0;
    }
    return sum;
}

/* Adds `sign` times the moments, standardised, to the sub-block for classes a >= b. */
static void add_moments(ClassBlocks *blocks, ClassBlock *block, size_t a, size_t b, double sign) {
    const Standardizer *standardizer = blocks->standardizer;
    const Moments *moments = &blocks->moments;
    size_t count = standardizer->count, side = block->classes * count;
    double total = moments_get_sum(moments, get_constant_index(standardizer->terms)),
           unit = sign / standardizer->weight;
    block->intercepts[b * block->classes + a] += unit * total;
    for (size_t j = 0; j < count && job_continues_at(standardizer->job, j); j++) {
        size_t index = get_term_moment_index(standardizer->terms, standardizer->term_of[j]);
        double mean = standardizer->mean[standardizer->term_of[j]],
               factor = unit * standardizer->inverse_scale[j];
        double centred_sum = moments_get_sum(moments, index) - mean * total;
        blocks->crosses[(b * count + j) * block->classes + a] += factor * centred_sum;
        blocks->crosses[(a * count + j) * block->classes + b] += a != b ? factor * centred_sum : 0;
        double *column = block->hessian + (b * count + j) * side + a * count;
        for (size_t i = a == b ? j : 0; i < count; i++) {
            size_t other = get_term_moment_index(standardizer->terms, standardizer->term_of[i]);
            double product = moments_get_product(moments, other, index) -
                             mean * moments_get_sum(moments, other) -
                             standardizer->mean[standardizer->term_of[i]] * centred_sum;
            column[i] += factor * standardizer->inverse_scale[i] * product;
        }
    }
}

/* The Hessian is a sum over pairs of classes: the cross-products weighted by p_a p_b are added to
 * blocks (a, a) and (b, b), and subtracted from (a, b). So rounding cannot make it indefinite. */
static void add_pair(ClassBlocks *blocks, ClassBlock *block, size_t a, size_t b) {
    TrainingRows rows = blocks->glm->rows;
    Tile *tile = &blocks->glm->tile;
    const float *probabilities = blocks->probabilities;
    moments_clear(&blocks->moments);
    while (training_next(blocks->standardizer, &rows, tile)) {
        for (size_t i = 0; i < tile->count; i++, probabilities += blocks->classes) {
            tile->weight[i] *= get_probability(blocks, block, probabilities, a) *
                               get_probability(blocks, block, probabilities, b);
        }
        moments_add_tile(&blocks->moments, tile);
    }
    add_moments(blocks, block, a, a, 1);
    if (b != OTHERS) {
        add_moments(blocks, block, b, b, 1);
        add_moments(blocks, block, a, b, -1);
    }
}

/* The loss is invariant to a common shift of the intercepts. If one block has every class, that
 * null direction gets a positive eigenvalue; no step has a component along it. */
static void eliminate_intercepts(ClassBlocks *blocks, ClassBlock *block) {
    const double min_hessian = 1e-100;
    const Standardizer *standardizer = blocks->standardizer;
    size_t classes = block->classes, side = classes * standardizer->count;
    double mean = matrix_abs_trace(classes, block->intercepts) / (double)classes + min_hessian;
    for (size_t i = 0; i < classes * classes; i++) {
        block->intercepts[i] += (blocks->block_count == 1 ? mean / (double)classes : 0) +
                                (i % (classes + 1) == 0 ? 1e-12 * mean : 0);
    }
    memcpy(block->means, blocks->crosses, classes * side * sizeof(double));
    (void)symmetric_factor(LOWER_TRIANGLE, classes, block->intercepts);
    symmetric_solve(LOWER_TRIANGLE, classes, side, block->intercepts, block->means);
    matrix_multiply(UNTRANSPOSED, TRANSPOSED, side, side, classes, -1, block->means, classes,
                    blocks->crosses, classes, 1, block->hessian, side);
    /* Unstandardised terms may differ widely in scale, so the minimum SD sets the damping. */
    double min_sd = standardizer_get_column_sd(standardizer, standardizer->count - 1);
    block->damping = RELATIVE_DAMPING * mean * min_sd * min_sd;
    for (size_t i = 0; i < side; i++) {
        block->hessian[i * side + i] = fmax(0, block->hessian[i * side + i]);
    }
    quadratic_set(&block->quadratic, block->hessian, side, side);
}

static void update(Hessian *hessian) {
    ClassBlocks *blocks = (ClassBlocks *)hessian;
    Job *job = blocks->standardizer->job;
    estimate_costs(blocks);
    for (ClassBlock *block = blocks->blocks; block < blocks->blocks + blocks->block_count;
         block++) {
        size_t classes = block->classes, side = classes * blocks->standardizer->count;
        memset(block->hessian, 0, side * side * sizeof(double));
        memset(block->intercepts, 0, classes * classes * sizeof(double));
        memset(blocks->crosses, 0, classes * side * sizeof(double));
        for (size_t a = 0; a < classes; a++) {
            for (size_t b = 0; b < a && job_continues(job); b++) {
                add_pair(blocks, block, a, b);
            }
            if (blocks->block_count > 1) {
                add_pair(blocks, block, a, OTHERS);
            }
        }
        if (!job_continues(job)) {
            return;
        }
        eliminate_intercepts(blocks, block);
    }
}

static bool solve(Hessian *hessian, Penalty penalty, const double *b, bool is_proximal, double *v) {
    ClassBlocks *blocks = (ClassBlocks *)hessian;
    size_t count = blocks->standardizer->count;
    for (ClassBlock *block = blocks->blocks; block < blocks->blocks + blocks->block_count;
         block++) {
        size_t classes = block->classes, side = classes * count, first = block->first * count;
        double *intercepts = v + blocks->classes * count + block->first;
        matrix_apply(TRANSPOSED, classes, side, -1, block->means, classes, intercepts, 1, 1,
                     v + first);
        if (!job_continues(blocks->standardizer->job) ||
            !quadratic_find_step(&block->quadratic, penalty, fmax(penalty.l2, block->damping),
                                 b + first, is_proximal, v + first)) {
            return false;
        }
        symmetric_solve(LOWER_TRIANGLE, classes, 1, block->intercepts, intercepts);
        matrix_apply(UNTRANSPOSED, classes, side, -1, block->means, classes, v + first, 1, 1,
                     intercepts);
    }
    return true;
}

static double compute_df(Hessian *hessian, double l2, const double *mask) {
    return quadratic_compute_df(&((ClassBlocks *)hessian)->blocks->quadratic, l2, mask);
}

Hessian *class_blocks_create(Glm *glm, const float *probabilities, Arena *arena) {
    size_t terms = glm->problem->data->terms.count, classes = glm->problem->data->classes.count;
    size_t per_block = count_block_classes(glm->problem), count = divide_up(classes, per_block);
    ClassBlocks *blocks = NEW(arena, ClassBlocks, 1);
    if (!blocks) {
        return nullptr;
    }
    *blocks = (ClassBlocks){.hessian = {update, solve, compute_df, .is_exact = count == 1},
                            .glm = glm,
                            .standardizer = &glm->standardizer,
                            .probabilities = probabilities,
                            .classes = classes,
                            .block_count = count,
                            .blocks = NEW(arena, ClassBlock, count),
                            .crosses = NEW(arena, double, (per_block * per_block * terms))};
    for (size_t i = 0; i < count && !arena->failed; i++) {
        ClassBlock *block = &blocks->blocks[i];
        size_t block_classes = size_min(per_block, classes - i * per_block),
               side = block_classes * terms;
        *block = (ClassBlock){.first = i * per_block,
                              .classes = block_classes,
                              .hessian = arena_allocate_bulk(arena, side * side * sizeof(double)),
                              .intercepts = NEW(arena, double, (block_classes * block_classes)),
                              .means = NEW(arena, double, (block_classes * side))};
        (void)quadratic_init(&block->quadratic, side, glm->problem->job, arena);
    }
    (void)moments_init(&blocks->moments, glm->standardizer.terms, arena);
    return &blocks->hessian;
}
