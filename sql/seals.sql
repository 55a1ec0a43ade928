-- How old is a seal, given its weight and its organs? Ridge regression, with 10 folds and 100
-- penalties. Run it from the top of the source tree: sqlite3 < sql/seals.sql
.load build/ext/kfold
.import --csv data/seals.csv seals
.mode box

.print What the search does with each column:
SELECT * FROM cv_columns('seals', 'age');

.print Every tenth penalty, the best, and the largest within one standard error of the best:
SELECT printf('%.6g', lambda) AS lambda, round(mse, 3) AS mse, round(mae, 3) AS mae,
       round(r2, 3) AS r2, best, best_1se
FROM cv_ridge('seals', 'age', 10, grid_log(1e10, 1e-2, 100))
WHERE rowid % 10 = 0 OR best OR best_1se;

.print The best:
SELECT lambda, mse, rmse, baseline_mse
FROM cv_ridge('seals', 'age', 10, grid_log(1e10, 1e-2, 100))
WHERE best;
