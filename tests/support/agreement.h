/* Checks that predictors agree. */
#pragma once

/* With the model in the table `fit`: model_predict, model_predict_row, and the expression of
 * model_sql on a connection without kfold give the same for every row of `table`, to 1e-11. */
void assert_predictions_agree(const char *table);

/* Likewise for three or more classes, where each returns the most probable. */
void assert_classes_agree(const char *table);
