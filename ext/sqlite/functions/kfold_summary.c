/* Functions for the kfold shell's summary of a search's best point: kfold_has_coefficients, and
 * kfold_warnings for a saved search that predates search_notes. */
#include "model/kind.h"
#include "search/warnings.h"
#include "sqlite/functions/functions.h"

static Datum has_coefficients(Call *call) {
    const Model *model = find_argument(call, "model") ? read_model(call) : nullptr;
    return model ? datum_integer(model->kind->coefficient != nullptr) : (Datum){};
}

const SqlFunction KFOLD_HAS_COEFFICIENTS = {.name = "kfold_has_coefficients",
                                            .arguments = {"model"},
                                            .required = 1,
                                            .compute = has_coefficients};

static double read_number(const Call *call, const char *name, double if_null) {
    sqlite3_value *value = find_argument(call, name);
    return value ? sqlite3_value_double(value) : if_null;
}

static const char *read_optional_text(Call *call, const char *name) {
    return find_argument(call, name) ? read_text_argument(call, name, "text") : nullptr;
}

/* The arguments are the members of a BestPoint. */
static Datum list_warnings(Call *call) {
    Arena *arena = &call->arena;
    const char *loss = read_text_argument(call, "loss_name", "text");
    const Family *family = loss ? family_find_by_loss(loss) : nullptr;
    if (!family) {
        (void)FAIL(&call->error, "loss_name must be a loss in cv_learners, such as 'mse'");
        return (Datum){};
    }
    const char *model = read_optional_text(call, "model");
    BestPoint best = {.loss = read_number(call, "loss", NAN),
                      .standard_error = read_number(call, "se", 0),
                      .baseline_loss = read_number(call, "baseline", NAN),
                      .family = family,
                      .is_tuned_on_test_set = read_number(call, "is_tuned", 0) != 0,
                      .edge = read_optional_text(call, "edge"),
                      .edge_is_min = read_number(call, "edge_is_min", 0) != 0,
                      .counter = read_optional_text(call, "counter"),
                      .model = model ? json_parse(arena, model, "the model", nullptr) : nullptr};
    Notes notes = {.arena = arena};
    notes_add(&notes, describe_weak_fit(&best, arena));
    add_warnings(&best, &notes);
    return datum_text(notes_join(&notes));
}

const SqlFunction KFOLD_WARNINGS = {
    .name = "kfold_warnings",
    .arguments = {"loss_name", "loss", "se", "baseline", "is_tuned", "edge", "edge_is_min",
                  "counter", "model"},
    .required = 9,
    .compute = list_warnings,
};
