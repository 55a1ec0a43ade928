#include "support/sample.h"

const char *const SPLITS[] = {
    "5",
    "2",
    "'loo'",
    "0.3",
    "'{\"k\":3,\"repeats\":2}'",
    "'{\"test\":0.2,\"repeats\":3}'",
    "'band'",
    "'{\"column\":\"flag\",\"test_value\":1}'",
    "'{\"k\":3,\"group\":\"band\"}'",
    "'{\"test\":0.3,\"group\":\"band\"}'",
    "'{\"k\":4,\"stratify\":\"y\"}'",
    "'{\"test\":0.3,\"stratify\":\"flag\"}'",
    "'{\"k\":3,\"time\":\"band\"}'",
    "'{\"k\":2,\"time\":\"band\",\"gap\":1}'",
    "'{\"test\":0.25,\"time\":\"band\"}'",
};
const size_t SPLIT_COUNT = LENGTH(SPLITS);

static Sample current;
static int levels[MAX_ROW_COUNT][MAX_CATEGORIES]; /* 0 is missing */

static void draw_number(int column, Noise *noise) {
    double missing_rate = noise_uniform(noise) < 0.4 ? 0.5 * noise_uniform(noise) : 0;
    double scale = current.standardize ? pow(10, noise_between(noise, -3, 3)) : 1 + column % 5;
    double centre = scale * (noise_uniform(noise) < 0.2 ? 1e4 : noise_normal(noise));
    double effect = noise_normal(noise);
    bool varies_once = noise_uniform(noise) < 0.1 && column > 0;
    for (int i = 0; i < current.rows; i++) {
        double value = varies_once ? i == 1 : noise_normal(noise) + current.y[i] / 4;
        current.y[i] += effect * value / current.numbers;
        current.x[i][column] =
            i > 1 && noise_uniform(noise) < missing_rate ? NAN : centre + scale * value;
    }
}

static void draw_category(int column, Noise *noise) {
    int max = noise_between(noise, 2, MAX_LEVEL_COUNT - 1), min = noise_between(noise, 0, 1);
    bool is_seen[MAX_LEVEL_COUNT] = {};
    int seen = 0;
    for (int i = 0; i < current.rows; i++) {
        /* Skewed, so that some levels are rare; the first rows rule out a constant or an id. */
        double skewed = pow(noise_uniform(noise), 3);
        int level = i < 3 ? 1 + i % 2 : min + (int)(skewed * (max - min + 1));
        levels[i][column] = level;
        current.y[i] += sin(level) / 2;
        seen += !is_seen[level];
        is_seen[level] = true;
    }
    current.first_term[column] = current.terms;
    for (int level = 0, index = 0; level < MAX_LEVEL_COUNT; level++) {
        if (is_seen[level] && (index++ > 0 || seen > 2)) {
            for (int i = 0; i < current.rows; i++) {
                current.x[i][current.terms] = levels[i][column] == level;
            }
            current.terms++;
        }
    }
    current.first_term[column + 1] = current.terms;
}

static void bind_number(sqlite3_stmt *insert, int index, double value, bool as_text) {
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.17g", value);
    if (as_text) {
        sqlite3_bind_text(insert, index, isnan(value) ? "NA" : digits, -1, SQLITE_TRANSIENT);
    } else {
        sqlite3_bind_double(insert, index, value); /* NaN becomes NULL */
    }
}

static void store(bool as_text) {
    const char *columns = "y, w, band, flag", *values = "?, ?, ?, ?";
    for (int i = 0; i < current.numbers + current.categories; i++) {
        columns = i < current.numbers ? format("%s, x%d", columns, i)
                                      : format("%s, c%d", columns, i - current.numbers);
        values = format("%s, ?", values);
    }
    query("DROP TABLE IF EXISTS t; CREATE TABLE t(%s)", columns);
    sqlite3_stmt *insert;
    sqlite3_prepare_v2(db, format("INSERT INTO t VALUES (%s)", values), -1, &insert, nullptr);
    for (int i = 0; i < current.rows; i++) {
        int index = 1;
        bind_number(insert, index++, current.y[i], as_text);
        bind_number(insert, index++, current.w[i], as_text);
        bind_number(insert, index++, current.band[i], as_text);
        bind_number(insert, index++, i % 3 == 2, as_text);
        for (int column = 0; column < current.numbers; column++) {
            bind_number(insert, index++, current.x[i][column], as_text);
        }
        for (int column = 0; column < current.categories; column++) {
            static const char *const names[MAX_LEVEL_COUNT] = {nullptr, "a", "b", "c",
                                                               "d",     "e", "f"};
            sqlite3_bind_text(insert, index++, names[levels[i][column]], -1, SQLITE_STATIC);
        }
        assert_int_equal(sqlite3_step(insert), SQLITE_DONE);
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
}

const Sample *sample_create(uint64_t seed) {
    Noise noise = {seed};
    bool is_wide = seed % 4 == 1, is_long = seed % 8 == 2;
    current.rows = is_long ? noise_between(&noise, 300, MAX_ROW_COUNT)
                           : noise_between(&noise, 16, is_wide ? 30 : 70);
    current.terms = current.numbers =
        is_wide ? noise_between(&noise, 25, MAX_NUMBERS) : noise_between(&noise, 1, 6);
    current.categories = noise_between(&noise, 0, is_long ? 1 : MAX_CATEGORIES);
    current.standardize = noise_uniform(&noise) < 0.75;
    current.is_weighted = noise_uniform(&noise) < 0.5;
    for (int i = 0; i < current.rows; i++) {
        current.y[i] = noise_normal(&noise);
        current.w[i] = current.is_weighted ? exp(noise_normal(&noise)) : 1;
        current.band[i] = i < 12 ? 11 - i : noise_between(&noise, 0, 11);
    }
    for (int column = 0; column < current.numbers; column++) {
        draw_number(column, &noise);
    }
    for (int column = 0; column < current.categories; column++) {
        draw_category(column, &noise);
    }
    store(noise_uniform(&noise) < 0.3);
    return &current;
}

const char *sample_format_options(const Sample *sample, const char *more) {
    return format("'{\"exclude\":[\"w\",\"band\",\"flag\"],\"standardize\":%s%s%s%s}'",
                  sample->standardize ? "true" : "false",
                  sample->is_weighted ? ",\"weights\":\"w\"" : "", *more ? "," : "", more);
}

int sample_get_folds(const Sample *sample, const char *split, int repeat, int *fold) {
    char *next = (char *)query("SELECT fold FROM cv_folds('t', 'y', %s, %s) WHERE repeat = %d",
                               split, sample_format_options(sample, ""), repeat);
    int count = 0;
    for (int i = 0; i < sample->rows; i++) {
        fold[i] = (int)strtol(next, &next, 10);
        count = fold[i] > count ? fold[i] : count;
    }
    return count;
}

void sample_mark_training(const Sample *sample, const char *split, const int *fold, int tested,
                          bool *trains) {
    int first_band = INT32_MAX, gap = strstr(split, "gap") != nullptr;
    for (int i = 0; i < sample->rows; i++) {
        if (fold[i] == tested && sample->band[i] < first_band) {
            first_band = sample->band[i];
        }
    }
    for (int i = 0; i < sample->rows; i++) {
        trains[i] = strstr(split, "time") ? sample->band[i] < first_band - gap : fold[i] != tested;
    }
}

/* The weighted mean of the non-missing values, and the 1/n SD after mean imputation. */
static void compute_mean_and_sd(const double *values, size_t stride, const double *fraction,
                                int rows, double *mean, double *sd) {
    long double present = 0, sum = 0, squares = 0;
    double min = INFINITY, max = -INFINITY;
    for (int i = 0; i < rows; i++) {
        double value = values[i * stride];
        if (fraction[i] > 0 && !isnan(value)) {
            present += fraction[i];
            sum += (long double)fraction[i] * value;
            min = fmin(min, value);
            max = fmax(max, value);
        }
    }
    *mean = (double)(sum / present);
    for (int i = 0; i < rows; i++) {
        double deviation = values[i * stride] - *mean;
        squares += isnan(deviation) ? 0 : fraction[i] * deviation * deviation;
    }
    *sd = min < max ? sqrt((double)squares) : 0;
}

/* Whether the term is the first of exactly two levels in the training rows. */
static bool is_reference_level(const Sample *sample, const bool *trains, int term) {
    for (int category = 0; category < sample->categories; category++) {
        int seen_count = 0, first_seen = -1;
        for (int j = sample->first_term[category + 1] - 1; j >= sample->first_term[category]; j--) {
            bool is_seen = false;
            for (int i = 0; i < sample->rows; i++) {
                is_seen |= trains[i] && sample->x[i][j] == 1;
            }
            seen_count += is_seen;
            first_seen = is_seen ? j : first_seen;
        }
        if (seen_count == 2 && first_seen == term) {
            return true;
        }
    }
    return false;
}

const Design *sample_build_design(const Sample *sample, const bool *trains) {
    static Design design;
    double weight = 0;
    for (int i = 0; i < sample->rows; i++) {
        weight += trains[i] ? sample->w[i] : 0;
    }
    for (int i = 0; i < sample->rows; i++) {
        design.fraction[i] = trains[i] ? sample->w[i] / weight : 0;
    }
    compute_mean_and_sd(sample->y, 1, design.fraction, sample->rows, &design.y_mean, &design.y_sd);
    for (int term = 0; term < sample->terms; term++) {
        double mean, sd;
        compute_mean_and_sd(&sample->x[0][term], MAX_TERMS, design.fraction, sample->rows, &mean,
                            &sd);
        design.scale[term] = sample->standardize ? sd : 1;
        sd = is_reference_level(sample, trains, term) ? 0 : sd;
        for (int i = 0; i < sample->rows; i++) {
            double value = sample->x[i][term];
            design.z[i][term] = sd == 0 || isnan(value) ? 0 : (value - mean) / design.scale[term];
        }
    }
    return &design;
}
