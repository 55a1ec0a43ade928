/* Trains a Network's members on minibatches, in single precision. */
#pragma once

#include "model/network.h"
#include "objective/objective.h"

constexpr int MAX_BATCH_ROWS = 512;

typedef struct {
    size_t rows, stride;
    float *inputs;             /* (inputs + 1) x stride; the last is the constant 1 */
    double *targets, *weights; /* by row; the loss is the weighted sum over the rows */
} Batch;

typedef struct {
    NetworkShape shape;
    const Objective *objective;
    const double *base; /* by output */
    /* A member's parameters are its weights, and then a gate that multiplies each input. */
    size_t parameter_count;
    float *parameters, *moments, *squares, *averages; /* by member */
    float *gradients;                                 /* of one member */
    float *gated, *transposed; /* the first layer times its gates; a later layer's weights */
    float *sums[LAYER_COUNT];  /* a hidden layer's are replaced by the activation's derivatives */
    float *activations[OUTPUT_LAYER], *deltas[2];
    double *outputs; /* by output and row, followed by scratch */
} Trainer;

/* `shape` and `rows` are the maximum sizes. */
bool trainer_init(Trainer *trainer, NetworkShape shape, size_t rows, Arena *arena);
double trainer_bytes(NetworkShape shape, size_t rows);

/* Draws the initial weights. The output layer is 0, so the members start at `base`. */
void trainer_reset(Trainer *trainer, NetworkShape shape, uint64_t seed);

/* Sets `gradients` by backpropagation. */
void trainer_compute_gradients(Trainer *trainer, size_t member, const Batch *batch);

typedef struct {
    double rate, decay, l1; /* the L1 penalty is on the gates */
} StepSettings;

/* Updates every member and its running average. `step` counts from 1. */
void trainer_take_step(Trainer *trainer, const Batch *batch, size_t step, StepSettings settings);
