-- One search per group: the call's arguments may come from the outer row.
.load build/ext/kfold
.import --csv data/seals.csv seals
.mode box

-- .import stores text, so numbers must be cast before they are compared.
ALTER TABLE seals ADD COLUMN size;
UPDATE seals SET size = iif(CAST(weight AS REAL) < 50, 'small', 'large');

CREATE TABLE fits AS
SELECT g.size, cv.n, cv.rmse, cv.model
FROM (SELECT DISTINCT size FROM seals) g,
     cv_ridge('seals', 'age', 5, NULL, json_object('where', 'size = ' || quote(g.size))) cv
WHERE cv.best;

SELECT size, n, round(rmse, 2) AS rmse FROM fits ORDER BY size;

.print Each seal, predicted by the model of its group:
SELECT p.row_id AS seal, fits.size, round(p.predicted, 1) AS predicted_age
FROM fits, model_predict(fits.model, 'seals', json_object('where', 'size = ' || quote(fits.size))) p
ORDER BY seal
LIMIT 5;
