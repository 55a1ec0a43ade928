-- The seals from start to end: the folds, the error of each, their mean, and the final model.
.load build/ext/kfold
.import --csv data/seals.csv seals
.mode box

.print Which seals each fold holds out:
SELECT fold, group_concat(row_id, ' ') AS seals FROM cv_folds('seals', 'age', 10) GROUP BY fold;

CREATE TABLE search AS
SELECT *, scores, model FROM cv_ridge('seals', 'age', 10, grid_log(1e10, 1e-2, 100));

.print The error of each fold at the best penalty:
SELECT s.fold, s.n, round(s.rmse, 3) AS rmse FROM search, cv_scores(search.scores) s WHERE best;

.print Their mean, with a 95% interval:
SELECT round(lambda, 3) AS lambda, round(rmse_mean, 3) AS rmse_mean, round(rmse_lo, 3) AS rmse_lo,
       round(rmse_hi, 3) AS rmse_hi
FROM search WHERE best;

.print The model, refitted on all 30 seals:
SELECT term, round(estimate, 5) AS estimate FROM search, model_coef(search.model) WHERE best;
