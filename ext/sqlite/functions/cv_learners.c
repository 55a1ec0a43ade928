/* cv_learners: a row for each parameter of each learner. */
#include "sqlite/functions/functions.h"

static void add_rows(Call *call) {
    static const char *const scales[] = {
        [SCALE_LOG] = "log", [SCALE_LINEAR] = "linear", [SCALE_INTEGER] = "integer"};
    for (size_t i = 0; i < LEARNER_COUNT; i++) {
        const Learner *learner = LEARNERS[i];
        const Family *family = learner->family;
        for (size_t j = 0; j < learner->parameter_count; j++) {
            const Parameter *parameter = &learner->parameters[j];
            ADD_CELLS(call, datum_text(learner->name), datum_text(family->predicts),
                      datum_text(parameter->name), datum_real(parameter->min),
                      datum_real(parameter->max), datum_text(scales[parameter->scale]),
                      datum_text(parameter->description), datum_text(learner->title),
                      datum_text(learner->summary), datum_text(family->metric_names[LOSS_METRIC]),
                      datum_text(family->link->name), datum_integer(learner->is_staged));
        }
    }
}

const SqlFunction CV_LEARNERS = {
    .name = "cv_learners",
    .columns = "learner TEXT, predicts TEXT, parameter TEXT, least REAL, most REAL, scale TEXT, "
               "description TEXT, title TEXT HIDDEN, summary TEXT HIDDEN, loss TEXT HIDDEN, "
               "link TEXT HIDDEN, is_staged INTEGER HIDDEN",
    .add_rows = add_rows,
};
