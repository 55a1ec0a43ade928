-- Forecasting: each fold is trained on the past and tested on what came next.
.load build/ext/kfold
.mode box

-- Two years of made-up daily sales, with a trend, a weekly rhythm and an irregular part.
CREATE TABLE sales AS
SELECT date('2023-01-01', value || ' days') AS day,
       100 + value / 10.0 + 15 * (value % 7 IN (0, 6)) + 5 * sin(value * value) AS units
FROM generate_series(0, 729);

-- To forecast a week ahead, a feature may use only what is known a week before.
CREATE VIEW features AS
SELECT day, units, strftime('%w', day) AS weekday, lag(units, 7) OVER (ORDER BY day) AS week_before
FROM sales;

-- The gap keeps the last 6 days before each test block out of training, for the same reason.
CREATE TABLE search AS
SELECT lambda, rmse, sqrt(baseline_mse) AS baseline_rmse, scores, model
FROM cv_ridge('features', 'units', '{"k":5,"time":"day","gap":6}', NULL,
              '{"categorical":["weekday"]}')
WHERE best;

SELECT round(rmse, 2) AS rmse, round(baseline_rmse, 2) AS baseline_rmse FROM search;

.print The error in each period:
SELECT fold, min(row_id) AS first_day, max(row_id) AS last_day,
       round(rmse(observed, predicted), 2) AS rmse
FROM search, cv_predict(search.model, 'features', NULL, '{"key":"day"}')
GROUP BY fold;
