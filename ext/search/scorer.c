#include "search/scorer.h"

#include <string.h>

#include "search/block_scores.h"
#include "util/numeric.h"

/* Small enough that the predictions for a typical grid fit in the L1 cache. */
constexpr int SCORED_ROWS = 48;

static size_t count_outputs(const Problem *problem) {
    return output_count(&problem->data->classes);
}

double scorer_bytes(const Problem *problem, ScorerSize size) {
    size_t per_row = count_outputs(problem) * padded_to_lanes(size.points) + size.scratch_per_row;
    size_t per_ranked_row = (size.ranked_outputs * size.points + 3) * sizeof(double);
    return tile_bytes(problem->data, SCORED_ROWS) + 2 * score_bytes(size.points) +
           (double)(SCORED_ROWS * per_row * sizeof(double)) +
           (double)size.ranked_rows * (double)(per_ranked_row + 2 * sizeof(SortItem));
}

bool scorer_init(Scorer *scorer, const Problem *problem, ScorerSize size, Arena *arena) {
    size_t width = count_outputs(problem) * padded_to_lanes(size.points), rows = size.ranked_rows;
    *scorer = (Scorer){.problem = problem,
                       .size = size,
                       .predictions = NEW(arena, double, (SCORED_ROWS * width)),
                       .scratch = NEW(arena, double, (SCORED_ROWS * size.scratch_per_row)),
                       .scores = scores_new(2, size.points, arena),
                       .ranked = arena_allocate_bulk(arena, rows * size.ranked_outputs *
                                                                size.points * sizeof(double)),
                       .targets = NEW(arena, double, rows),
                       .weights = NEW(arena, double, rows),
                       .row_scratch = NEW(arena, double, rows),
                       .items = NEW(arena, SortItem, 2 * rows)};
    return dataset_has_rows(problem->data)
               ? tile_init(&scorer->tile, problem->data, SCORED_ROWS, arena)
               : moments_work_init(&scorer->work, &problem->data->terms, arena);
}

/* One pass over the rows to be scored. It keeps some of the outputs for ranking. */
typedef struct {
    const Fit *fit;
    RowList rows;
    size_t first_output, ranked_outputs;
    PredictionOutputs saved;
} Pass;

static void save_for_ranking(Scorer *scorer, const Pass *pass, size_t first_row) {
    const Tile *tile = &scorer->tile;
    const Fit *fit = pass->fit;
    size_t width = fit_width(fit);
    double *ranked = scorer->ranked + first_row;
    for (size_t i = 0; i < tile->count; i++) {
        scorer->targets[first_row + i] = tile_get_target(tile, i);
        scorer->weights[first_row + i] = tile->weight[i];
    }
    for (size_t output = 0; output < pass->ranked_outputs; output++) {
        const double *values = scorer->predictions + (pass->first_output + output) * fit->stride;
        for (size_t point = 0; point < fit->points.count; point++, ranked += pass->rows.count) {
            for (size_t i = 0; i < tile->count; i++) {
                ranked[i] = values[i * width + point];
            }
        }
    }
}

static void save_outputs(const Scorer *scorer, const Pass *pass, size_t first_row) {
    const Fit *fit = pass->fit;
    size_t outputs = count_outputs(scorer->problem);
    double centre = fit->centre[target_index(&fit->data->terms)];
    for (size_t i = 0; i < scorer->tile.count; i++) {
        for (size_t output = 0; output < outputs; output++) {
            pass->saved.outputs[pass->rows.rows[first_row + i] * outputs + output] =
                centre + scorer->predictions[(i * outputs + output) * fit->stride];
        }
    }
}

/* Adds the loaded tile to `score`. A block receives the increase in the sums, so `score` is
 * bit-identical with or without blocks. */
static void score_tile(Scorer *scorer, const Pass *pass, size_t first_row, Score *score) {
    const Fit *fit = pass->fit;
    const Terms *terms = &fit->data->terms;
    const Tile *tile = &scorer->tile;
    Score *block = pass->saved.blocks && pass->first_output == 0
                       ? pass->saved.blocks + first_row / SCORED_ROWS % BLOCKS_PER_FOLD
                       : nullptr;
    RunningVariance observed = compute_variance(tile->dense + target_index(terms), terms->width,
                                                tile->weight, tile->count);
    if (block) {
        add_sums_to_block(block, score, fit->points, -1);
    }
    scorer->problem->learner->family->add_tile(score, fit, tile, observed, scorer->predictions);
    variance_merge(&score->observed, observed);
    if (block) {
        add_sums_to_block(block, score, fit->points, 1);
    }
    if (block && fit->points.first == 0) {
        variance_merge(&block->observed, observed);
    }
}

static void run_pass(Scorer *scorer, const Pass *pass, Score *score) {
    const Fit *fit = pass->fit;
    Tile *tile = &scorer->tile;
    RowList rows = pass->rows;
    *score = (Score){.rows = rows.count, .stride = fit->stride, .sums = score->sums};
    memset(score->sums, 0, SUM_COUNT * score->stride * sizeof(double));
    for (size_t done = 0;
         job_continues(scorer->problem->job) && tile_next(tile, &rows, fit->centre);
         done += tile->count) {
        RowList loaded = row_range(pass->rows, done, done + tile->count);
        if (fit->predict_rows) {
            fit->predict_rows(fit, loaded, scorer->predictions);
        } else {
            fit->predict(fit, tile, scorer->scratch, scorer->predictions);
        }
        if (pass->saved.outputs) {
            save_outputs(scorer, pass, done);
        }
        if (pass->saved.sample) {
            error_sample_record(pass->saved.sample, fit, loaded, scorer->predictions);
        }
        if (pass->saved.predictions) {
            saved_predictions_record(pass->saved.predictions, fit, loaded, scorer->predictions);
        }
        score_tile(scorer, pass, done, score);
        if (pass->ranked_outputs > 0) {
            save_for_ranking(scorer, pass, done);
        }
    }
}

static void rank_outputs(Scorer *scorer, const Pass *pass) {
    const Problem *problem = scorer->problem;
    size_t points = pass->fit->points.count;
    for (size_t i = 0; i < pass->ranked_outputs && job_continues(problem->job); i++) {
        Ranking ranking = {.output = pass->first_output + i,
                           .outputs = count_outputs(problem),
                           .points = points,
                           .values = scorer->ranked + i * points * pass->rows.count,
                           .targets = scorer->targets,
                           .weights = scorer->weights,
                           .scratch = scorer->row_scratch,
                           .items = scorer->items,
                           .job = problem->job};
        problem->learner->family->add_ranking(scorer->scores, &ranking);
    }
}

const Score *scorer_run(Scorer *scorer, const Fit *fit, RowList rows, bool ranks,
                        PredictionOutputs saved) {
    size_t outputs = count_outputs(scorer->problem), per_pass = scorer->size.ranked_outputs;
    Pass pass = {.fit = fit, .rows = rows, .saved = saved};
    do {
        pass.ranked_outputs = ranks ? size_min(per_pass, outputs - pass.first_output) : 0;
        run_pass(scorer, &pass, &scorer->scores[pass.first_output > 0]);
        rank_outputs(scorer, &pass);
        pass.first_output += per_pass;
    } while (ranks && pass.first_output < outputs);
    /* Each fold has its own centre. The first row's target is a common reference, and unlike 0 is
     * close enough to avoid cancellation. */
    const Table *table = fit->data->table;
    scorer->scores->observed.mean +=
        fit->centre[target_index(&fit->data->terms)] -
        table_get_number(table, table->target, fit->data->rows.rows[0]);
    return scorer->scores;
}

const Score *scorer_run_fold(Scorer *scorer, const Fit *fit, const FoldAssignment *assignment,
                             size_t fold, PredictionOutputs saved) {
    if (dataset_has_rows(fit->data)) {
        saved.blocks = saved.blocks ? saved.blocks + fold * BLOCKS_PER_FOLD : nullptr;
        return scorer_run(scorer, fit, test_rows(assignment, fold), scorer->size.ranked_rows > 0,
                          saved);
    }
    const FoldSums *sums = fit->data->sums;
    score_moments(scorer->scores, fit, fold < sums->fold_count ? &sums->folds[fold] : &sums->all,
                  &scorer->work);
    return scorer->scores;
}

double score_bytes(size_t points) {
    return (double)(sizeof(Score) + SUM_COUNT * padded_to_lanes(points) * sizeof(double));
}

Score *scores_new(size_t count, size_t points, Arena *arena) {
    size_t stride = padded_to_lanes(points);
    Score *scores = NEW(arena, Score, count);
    double *sums = NEW(arena, double, (count * SUM_COUNT * stride));
    if (!scores || !sums) {
        return nullptr;
    }
    for (size_t i = 0; i < count; i++) {
        scores[i] = (Score){.stride = stride, .sums = sums + i * SUM_COUNT * stride};
    }
    return scores;
}

void score_merge(Score *score, const Score *other) {
    score->rows += other->rows;
    for (size_t metric = 0; metric < MAX_METRICS; metric++) {
        score->baselines[metric] += other->baselines[metric];
    }
    variance_merge(&score->observed, other->observed);
    for (size_t i = 0; i < SUM_COUNT * score->stride; i++) {
        score->sums[i] += other->sums[i];
    }
}

void score_copy_points(Score *score, size_t first, const Score *part, size_t count) {
    for (size_t sum = 0; sum < SUM_COUNT; sum++) {
        memcpy(score->sums + sum * score->stride + first, part->sums + sum * part->stride,
               count * sizeof(double));
    }
    if (first == 0) {
        score->rows = part->rows;
        score->observed = part->observed;
        memcpy(score->baselines, part->baselines, sizeof score->baselines);
    }
}
