/* The weights come from greedy selection with replacement (Caruana et al., 2004): each round adds
 * the member that most improves the average so far, and the best round's average is used. */
#include "search/blend.h"

#include <string.h>

#include "learn/ensemble/ensemble.h"
#include "model/write.h"
#include "search/grid.h"

constexpr int ROUNDS = 30;
constexpr int MAX_BLOCKS = 10;
constexpr int BATCH_ROWS = 48;

/* The tested rows are divided into blocks of whole folds, or a single fold into equal parts. Each
 * block has its own weights. */
typedef struct {
    Fit fit;
    const Blend *blend;
    size_t repeat, block_count;
    RowList tested;
    size_t block_starts[MAX_BLOCKS + 1]; /* positions among the tested rows */
    double *weights;                     /* blocks x members */
} BlendFit;

/* Evenly spaced tested rows, laid out as one tile with no features. Its `fit` has a point for each
 * member, so the family's add_tile scores every choice of a round at once. */
typedef struct {
    const Blend *blend;
    Job *job;
    Dataset data;
    Fit fit;
    Tile tile;
    double *values;   /* rows x outputs x stride: the members' outputs */
    double *sums;     /* rows x outputs: of the members that have been selected */
    double *averages; /* BATCH_ROWS x outputs x stride */
    Score *score;
} BlendSample;

static size_t count_sampled_rows(const Problem *problem, const FoldAssignment *assignment) {
    constexpr int MAX_VALUES = 50000;
    constexpr int MIN_ROWS = 5000;
    return size_min(get_tested_rows(assignment).count,
                    size_max(MIN_ROWS, MAX_VALUES / output_count(&problem->data->classes)));
}

static Cost estimate_cost(const Problem *problem, const FoldAssignment *assignment) {
    const Blend *blend = (const Blend *)problem->learner;
    size_t stride = padded_to_lanes(blend->member_count);
    size_t width = output_count(&problem->data->classes) * (stride + 1) + 4;
    return (Cost){.shared_bytes = blend->bytes + (double)(count_sampled_rows(problem, assignment) *
                                                          width * sizeof(double))};
}

static bool load_sample(BlendSample *sample, const BlendFit *result, size_t rows, Arena *arena) {
    const Blend *blend = sample->blend = result->blend;
    const Table *table = result->fit.data->table;
    sample->job = table->job;
    sample->data = (Dataset){.classes = result->fit.data->classes, .terms.width = 2};
    sample->fit = fit_new(&sample->data, blend->member_count, arena);
    sample->fit.class_fractions = result->fit.class_fractions;
    size_t outputs = output_count(&sample->data.classes), stride = sample->fit.stride;
    Tile *tile = &sample->tile;
    *tile = (Tile){.data = &sample->data,
                   .count = rows,
                   .dense = NEW(arena, double, 2 * rows),
                   .weight = NEW(arena, double, rows),
                   .exposure = NEW(arena, double, rows)};
    sample->values = NEW(arena, double, (rows * outputs * stride));
    sample->sums = NEW(arena, double, (rows * outputs));
    sample->averages = NEW(arena, double, (BATCH_ROWS * outputs * stride));
    sample->score = scores_new(1, blend->member_count, arena);
    for (size_t i = 0; !arena->failed && i < rows && job_continues_at(table->job, i); i++) {
        size_t position = i * result->tested.count / rows;
        tile->dense[2 * i + 1] =
            table_get_number(table, table->target, result->tested.rows[position]);
        tile->weight[i] = table_get_weight(table, result->tested.rows[position]);
        for (size_t j = 0; j < outputs * blend->member_count; j++) {
            sample->values[(i * outputs + j % outputs) * stride + j / outputs] =
                blend->members[j / outputs]
                    .outputs[result->repeat][position * outputs + j % outputs];
        }
    }
    return !arena->failed && job_continues(table->job);
}

/* Scores rows `begin` up to `end`, with each member in turn as selection number `round`. */
static void score_rows(BlendSample *sample, size_t begin, size_t end, size_t round) {
    size_t outputs = output_count(&sample->data.classes), stride = sample->fit.stride;
    double scale = 1 / (double)round;
    for (; begin < end && job_continues(sample->job); begin += BATCH_ROWS) {
        Tile batch = sample->tile;
        batch.count = size_min(BATCH_ROWS, end - begin);
        batch.dense += 2 * begin;
        batch.weight += begin;
        for (size_t i = 0, source = begin * outputs; i < batch.count * outputs; i++, source++) {
#pragma omp simd
            for (size_t member = 0; member < stride; member++) {
                sample->averages[i * stride + member] =
                    scale * (sample->sums[source] + sample->values[source * stride + member]);
            }
        }
        sample->blend->learner.family->add_tile(sample->score, &sample->fit, &batch,
                                                (RunningVariance){}, sample->averages);
    }
}

/* Fits `weights` on the sample, except its rows `begin` up to `end`. They are equal if that leaves
 * no row. */
static void fit_weights(BlendSample *sample, size_t begin, size_t end, double *weights) {
    const Blend *blend = sample->blend;
    size_t rows = sample->tile.count, value_count = rows * output_count(&sample->data.classes);
    size_t selected[ROUNDS] = {}, best_round = 0;
    double min_loss = INFINITY;
    Score *score = sample->score;
    score->observed.weight = 1;
    memset(sample->sums, 0, value_count * sizeof *sample->sums);
    for (size_t round = 0; round < ROUNDS && end - begin < rows && job_continues(sample->job);
         round++) {
        memset(score->sums, 0, SUM_COUNT * score->stride * sizeof *score->sums);
        score_rows(sample, 0, begin, round + 1);
        score_rows(sample, end, rows, round + 1);
        double round_loss = INFINITY, metrics[MAX_METRICS];
        for (size_t member = 0; member < blend->member_count; member++) {
            blend->learner.family->metrics(score, member, metrics);
            selected[round] = metrics[blend->metric] < round_loss ? member : selected[round];
            round_loss = fmin(round_loss, metrics[blend->metric]);
        }
        for (size_t i = 0; i < value_count; i++) {
            sample->sums[i] += sample->values[i * score->stride + selected[round]];
        }
        best_round = round_loss < min_loss ? round + 1 : best_round;
        min_loss = fmin(min_loss, round_loss);
    }
    for (size_t member = 0; member < blend->member_count; member++) {
        double count = 0;
        for (size_t round = 0; round < best_round; round++) {
            count += selected[round] == member;
        }
        weights[member] = best_round ? count / (double)best_round : 1 / (double)blend->member_count;
    }
}

static void predict_rows(const Fit *fit, RowList rows, double *predictions) {
    const BlendFit *result = (const BlendFit *)fit;
    const Blend *blend = result->blend;
    size_t outputs = output_count(&fit->data->classes), block = 0;
    size_t position = (size_t)(rows.rows - result->tested.rows);
    memset(predictions, 0, rows.count * fit_width(fit) * sizeof *predictions);
    for (size_t i = 0; i < rows.count; i++, position++) {
        while (result->block_starts[block + 1] <= position) {
            block++;
        }
        for (size_t member = 0; member < blend->member_count; member++) {
            double weight = result->weights[block * blend->member_count + member];
            const double *values = blend->members[member].outputs[result->repeat];
            for (size_t output = 0; weight > 0 && output < outputs; output++) {
                predictions[(i * outputs + output) * fit->stride] +=
                    weight * values[position * outputs + output];
            }
        }
    }
}

static void divide_into_blocks(BlendFit *result, const FoldAssignment *assignment) {
    size_t folds = assignment->fold_count, rows = result->tested.count;
    bool divides_fold = folds == 1;
    size_t max_count = divides_fold && assignment->is_in_time_order ? 2 : MAX_BLOCKS;
    size_t count = result->block_count = size_min(max_count, divides_fold ? rows : folds);
    for (size_t block = 0; block < count; block++) {
        result->block_starts[block] = divides_fold
                                          ? block * rows / count
                                          : assignment->folds[block * folds / count].test_begin -
                                                assignment->folds[0].test_begin;
    }
    result->block_starts[count] = rows;
}

/* Fits all the weights of the next repeat. In time order a block's come from earlier blocks alone;
 * the first block uses the later ones. The fit has no training mean, so the search's baseline
 * scores are invalid. */
static void *prepare(const Problem *problem, const FoldAssignment *assignment, size_t,
                     Arena *arena) {
    Blend *blend = (Blend *)problem->learner;
    size_t members = blend->member_count, rows = count_sampled_rows(problem, assignment);
    BlendFit *result = NEW(arena, BlendFit, 1);
    BlendSample sample;
    if (!result) {
        return nullptr;
    }
    *result = (BlendFit){.fit = fit_new(problem->data, 1, arena),
                         .blend = blend,
                         .repeat = blend->repeat_count++,
                         .tested = get_tested_rows(assignment),
                         .weights = NEW(arena, double, (MAX_BLOCKS + 1) * members)};
    result->fit.centre = NEW(arena, double, problem->data->terms.width);
    result->fit.class_fractions = NEW(arena, double, MAX_CLASSES);
    result->fit.predict_rows = predict_rows;
    divide_into_blocks(result, assignment);
    if (!load_sample(&sample, result, rows, arena)) {
        return nullptr;
    }
    for (size_t block = 0; block < result->block_count; block++) {
        size_t begin = divide_up(result->block_starts[block] * rows, result->tested.count);
        size_t end = divide_up(result->block_starts[block + 1] * rows, result->tested.count);
        fit_weights(&sample, begin, assignment->is_in_time_order && block > 0 ? rows : end,
                    result->weights + block * members);
    }
    double *overall = result->weights + MAX_BLOCKS * members;
    fit_weights(&sample, 0, 0, overall);
    for (size_t member = 0; member < members; member++) {
        blend->members[member].weight += overall[member];
    }
    return result;
}

static void *new_solver(const void *prepared, size_t, Arena *) {
    return (void *)prepared;
}

static const Fit *fit(void *solver, FitTask) {
    return solver;
}

Blend *blend_new(const Family *family, size_t capacity, Arena *arena) {
    Blend *blend = NEW(arena, Blend, 1);
    if (blend) {
        blend->learner = (Learner){.name = ENSEMBLE_TEMPLATE.name,
                                   .family = family,
                                   .cost = estimate_cost,
                                   .prepare = prepare,
                                   .new_solver = new_solver,
                                   .fit = fit};
        blend->members = NEW(arena, BlendMember, capacity);
    }
    return arena->failed ? nullptr : blend;
}

const BlendMember *blend_round_weights(Blend *blend) {
    constexpr double UNITS = 1000;
    BlendMember *heaviest = blend->members;
    double sum = 0, assigned = 0;
    for (BlendMember *member = heaviest; member < blend->members + blend->member_count; member++) {
        sum += member->weight / (double)blend->repeat_count;
        member->weight = (round(UNITS * sum) - assigned) / UNITS;
        assigned = round(UNITS * sum);
        heaviest = member->weight > heaviest->weight ? member : heaviest;
    }
    return heaviest;
}

json_t *blend_write_params(const Blend *blend) {
    json_t *params = json_object();
    for (size_t i = 0; i < blend->member_count; i++) {
        if (blend->members[i].weight > 0) {
            params = json_add_member(params, blend->members[i].name,
                                     json_real(blend->members[i].weight));
        }
    }
    return params;
}

static json_t *describe_inputs(const Fit *fit, size_t) {
    static const double zeros[MAX_CLASSES] = {};
    return json_pack("{si ss so so}", "format", FORMAT_OF_ENSEMBLES, "kind", "ensemble", "base",
                     describe_outputs(fit, zeros, 1), "features",
                     describe_features(fit, nullptr, nullptr));
}

bool blend_add_model(Blend *blend, const Search *search, json_t *arguments, Arena *arena) {
    const Learner *learner = search->problem->learner;
    const Fit *refit = search->refit_of[search->best];
    Fit inputs = *refit;
    inputs.describe = describe_inputs;
    blend->shared_model =
        json_adopt(arena, model_write(&inputs, 0, blend->learner.name, json_object(), arguments));
    json_t *model = json_pack("{ss so sO}", "learner", learner->name, "params",
                              point_to_json(learner, &search->problem->points[search->best]),
                              "options", json_object_get(arguments, "options"));
    blend->members[blend->member_count].model = json_adopt(
        arena,
        json_merge_members(model, refit->describe(refit, search->best - refit->points.first)));
    return !arena->failed;
}

json_t *blend_write_model(const Blend *blend, const Search *search, json_t *arguments) {
    json_t *members = json_array();
    for (const BlendMember *member = blend->members; member < blend->members + blend->member_count;
         member++) {
        if (member->weight == 0) {
            continue;
        }
        (void)json_object_del(member->model, "format");
        if (json_equal(json_object_get(member->model, "features"),
                       json_object_get(blend->shared_model, "features"))) {
            (void)json_object_del(member->model, "features");
        }
        json_t *head = json_pack("{ss sf}", "name", member->name, "weight", member->weight);
        members = json_append_item(members, json_merge_members(head, json_incref(member->model)));
    }
    json_t *model = json_merge_members(
        json_incref(blend->shared_model),
        json_pack("{so sO ss so}", "params", blend_write_params(blend), "search", arguments, "link",
                  blend->learner.family->link->name, "members", members));
    return search->sample
               ? json_add_member(model, "errors", error_sample_to_json(search->sample, 0))
               : model;
}
