/* A model as an SQL expression that needs no extension. */
#pragma once

#include "dialect/sql.h"
#include "model/model.h"

/* The expression equals model_predict_row, and is NULL where that rejects a value or overflows.
 * `arena` owns the text. */
const char *model_export(const Model *model, const Dialect *dialect, Arena *arena);

/* For an ensemble's put_output: writes a use of one output of a member. */
void put_member_reference(Sql *sql, const Model *ensemble, size_t member, size_t output);

/* Writes a number, which is minus infinity if it is missing; or the index of a level, which is -1
 * if it is unseen. With `is_centred`, a number has its mean subtracted. */
void put_feature_code(Sql *sql, const Feature *feature, bool is_centred);
