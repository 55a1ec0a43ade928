-- Fit the logarithm of the target, and join the held-out predictions back to their rows.
.load build/ext/kfold
.import --csv data/seals.csv seals
.mode box

CREATE TABLE fit AS SELECT model FROM cv_ridge('seals', 'ln(age)') WHERE best;

.print The five worst predictions, in the units of age:
SELECT seals.rowid AS seal, age, weight, round(exp(p.predicted), 1) AS predicted_age
FROM fit, cv_predict(fit.model, 'seals') p
JOIN seals ON seals.rowid = p.row_id
ORDER BY abs(p.residual) DESC
LIMIT 5;

.print The error over all of them, in the same units:
SELECT count(*) AS n, round(mae(exp(observed), exp(predicted)), 2) AS mae
FROM fit, cv_predict(fit.model, 'seals');
