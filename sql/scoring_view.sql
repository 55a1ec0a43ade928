-- A view that scores rows in plain SQL, for programs that do not load kfold.
.load build/ext/kfold
.import --csv data/seals.csv seals
.mode box

-- SQL cannot run text, so the shell writes the statement to a file and reads it back.
.mode list
.headers off
.output build/scoring_view.sql
SELECT 'CREATE VIEW scored AS SELECT rowid AS seal, age, ' || model_sql(model)
       || ' AS predicted_age FROM seals;'
FROM cv_ridge('seals', 'age', 10, grid_log(1e10, 1e-2, 100))
WHERE best;
.output
.read build/scoring_view.sql
.mode box

INSERT INTO seals (weight, heart, liver, stomach, kidney) VALUES (60, 330, 2200, 850, NULL);
SELECT seal, age, round(predicted_age, 1) AS predicted_age FROM scored WHERE seal > 28;
