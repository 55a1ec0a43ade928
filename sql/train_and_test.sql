-- A search's best score is flattering, because it was picked for being the best. cv_nested tunes on
-- the training rows alone and reports on rows that played no part.
.load build/ext/kfold
.import --csv data/seals.csv seals
.mode box

ALTER TABLE seals ADD COLUMN is_test;
UPDATE seals SET is_test = rowid % 5 = 0;

.print Tuned by 5 folds of the training rows, and scored on the test rows:
SELECT n, round(params ->> 'lambda', 2) AS lambda, round(rmse, 2) AS rmse
FROM cv_nested('ridge', 'seals', 'age', '{"column":"is_test","test_value":1}');

.print The same for each of 5 outer folds, which uses every row:
SELECT sum(n) AS n, round(sqrt(sum(n * mse) / sum(n)), 2) AS rmse
FROM cv_nested('ridge', 'seals', 'age', 5, NULL, '{"exclude":["is_test"]}');
