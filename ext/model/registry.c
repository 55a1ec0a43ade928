#include "model/kind.h"

extern const ModelKind LINEAR_MODEL, LOGISTIC_MODEL, POISSON_MODEL, RBF_MODEL, TREES_MODEL,
    MLP_MODEL;

const ModelKind *const MODEL_KINDS[] = {&LINEAR_MODEL, &LOGISTIC_MODEL, &POISSON_MODEL, &RBF_MODEL,
                                        &TREES_MODEL,  &MLP_MODEL,      nullptr};
