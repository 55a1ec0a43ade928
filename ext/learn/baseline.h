/* Learners that ignore the features, and predict the training rows' mean or their class fractions.
 * They have no parameters and store no model, so they are not in the registry. */
#pragma once

#include "learn/learner.h"

const Learner *baseline_get_learner(const Family *family);
