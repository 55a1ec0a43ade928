/* A stored model with the RBF kernel. A row is a point, whose coordinates are its terms times their
 * factors, and each support vector adds its weight times exp(-gamma distance^2). */
#include <string.h>

#include "model/kind.h"
#include "util/exp_log.h"

/* Most of a level's coordinates are 0. For such a sparse term, (x - v)^2 is taken as v^2, which is
 * summed beforehand, plus x (x - 2 v), which is needed only where the row's x is not 0. */
typedef struct {
    double gamma;
    double *factors; /* by term */
    size_t vector_count;
    double *vectors; /* by rows: every vector's weight, and then every one's coordinate by term */
    bool *is_sparse; /* by term */
    double *sparse_squares;        /* by vector */
    double *coordinates, *squares; /* of the row being predicted: by term; by vector */
} Rbf;

static bool read_vectors(const json_t *vectors, size_t length, Rbf *rbf, Job *job, Arena *arena) {
    size_t count = json_array_size(vectors);
    bool ok = json_is_array(vectors);
    for (size_t i = 0; i < count; i++) {
        ok &= json_array_size(json_array_get(vectors, i)) == length;
    }
    rbf->vector_count = count;
    rbf->vectors = NEW(arena, double, (ok ? count * length : 0));
    for (size_t i = 0; ok && !arena->failed && i < count * length && job_continues_at(job, i);
         i++) {
        const json_t *number = json_array_get(json_array_get(vectors, i / length), i % length);
        rbf->vectors[i % length * count + i / length] = json_number_value(number);
        ok = json_is_number(number);
    }
    return !arena->failed && job_continues(job) && (ok || model_reject_member(arena, "vectors"));
}

static const double *get_coordinates(const Rbf *rbf, size_t term) {
    return rbf->vectors + (1 + term) * rbf->vector_count;
}

static bool find_sparse_terms(Rbf *rbf, size_t terms, Arena *arena) {
    rbf->is_sparse = NEW(arena, bool, terms);
    rbf->sparse_squares = NEW(arena, double, rbf->vector_count);
    rbf->squares = NEW(arena, double, rbf->vector_count);
    for (size_t term = 0; term < terms && !arena->failed; term++) {
        const double *values = get_coordinates(rbf, term);
        size_t zeros = 0;
        for (size_t i = 0; i < rbf->vector_count; i++) {
            zeros += values[i] == 0;
        }
        rbf->is_sparse[term] = zeros > rbf->vector_count / 2;
        for (size_t i = 0; rbf->is_sparse[term] && i < rbf->vector_count; i++) {
            rbf->sparse_squares[i] += values[i] * values[i];
        }
    }
    return !arena->failed;
}

static bool read_rbf(Model *model, const json_t *json, Job *job, Arena *arena) {
    Rbf *rbf = model->fitted = NEW(arena, Rbf, 1);
    if (!rbf) {
        return false;
    }
    rbf->coordinates = NEW(arena, double, model->transformer.term_count);
    rbf->factors = model_read_term_numbers(model, "factor", 1, arena);
    return rbf->factors && model_read_number(json, "gamma", &rbf->gamma, arena) &&
           read_vectors(json_object_get(json, "vectors"), 1 + model->transformer.term_count, rbf,
                        job, arena) &&
           find_sparse_terms(rbf, model->transformer.term_count, arena);
}

ALWAYS_INLINE void set_coordinate(const void *rbf, size_t term, double value, double *coordinates) {
    coordinates[term] = ((const Rbf *)rbf)->factors[term] * value;
}

VECTORIZED static double sum_kernels(const Rbf *rbf, size_t terms) {
    size_t count = rbf->vector_count;
    double *squares = memcpy(rbf->squares, rbf->sparse_squares, count * sizeof(double)), sum = 0;
    for (size_t term = 0; term < terms; term++) {
        const double x = rbf->coordinates[term], *v = get_coordinates(rbf, term);
        const bool is_sparse = rbf->is_sparse[term];
        if (is_sparse && x == 0) {
            continue;
        }
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            squares[i] += is_sparse ? x * (x - 2 * v[i]) : (x - v[i]) * (x - v[i]);
        }
    }
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        sum += rbf->vectors[i] * bounded_exp(-rbf->gamma * double_max(0, squares[i]));
    }
    return sum;
}

static void apply(const Model *model, double *outputs) {
    const Rbf *rbf = model->fitted;
    memset(rbf->coordinates, 0, model->transformer.term_count * sizeof(double));
    transformer_visit_terms(&model->transformer, model->row, set_coordinate, rbf, rbf->coordinates);
    outputs[0] += sum_kernels(rbf, model->transformer.term_count);
}

const ModelKind RBF_MODEL = {
    .name = "rbf",
    .link = &IDENTITY_LINK,
    .read = read_rbf,
    .apply = apply,
    TERM_NOTES,
    .rejection = "an SVR model with the RBF kernel has no coefficients or formula; use "
                 "model_predict, or search with {\"kernel\":\"linear\"}"};
