-- Do the organs tell more than the weight alone? The same rows, split and seed give the same folds,
-- so the two can be compared fold by fold.
.load build/ext/kfold
.import --csv data/seals.csv seals
.mode box

CREATE TABLE by_fold AS
WITH sets(name, options) AS (VALUES ('weight', '{"features":["weight"]}'), ('all', '{}'))
SELECT name, s.fold, s.rmse
FROM sets, cv_ridge('seals', 'age', 10, NULL, sets.options) cv, cv_scores(cv.scores) s
WHERE cv.best;

SELECT count(*) AS folds, round(avg(a.rmse), 2) AS rmse_weight, round(avg(b.rmse), 2) AS rmse_all,
       sum(b.rmse < a.rmse) AS folds_won_by_all
FROM by_fold a JOIN by_fold b USING (fold)
WHERE a.name = 'weight' AND b.name = 'all';
