-- How each coefficient grows as the penalty falls. Standardised ones can be compared.
.load build/ext/kfold
.import --csv data/seals.csv seals
.mode box

SELECT lambda, round(df, 2) AS df,
       round(max(standardized) FILTER (WHERE term = 'weight'), 2) AS weight,
       round(max(standardized) FILTER (WHERE term = 'heart'), 2) AS heart,
       round(max(standardized) FILTER (WHERE term = 'liver'), 2) AS liver,
       round(max(standardized) FILTER (WHERE term = 'stomach'), 2) AS stomach,
       round(max(standardized) FILTER (WHERE term = 'kidney'), 2) AS kidney
FROM cv_ridge('seals', 'age', 10, grid_log(1e4, 1e-2, 7)) cv, model_coef(cv.model)
GROUP BY lambda
ORDER BY lambda DESC;
