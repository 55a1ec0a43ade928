/* The data of one call, on which any number of searches can run. An implementation supplies rows
 * (search/row_source.h) or each fold's moments (remote/aggregated_table.h).
 *
 * The steps, in order: request_declare, `read`, `infer_roles`, `choose_rows`, `protect_split`; then
 * for each search `open_splitter`, `check_problem` and `add_moments`. A method that fails records
 * the error in the table's arena. */
#pragma once

#include "search/request.h"
#include "split/splitter.h"

typedef struct DataSource DataSource;

typedef struct {
    /* Assigns a role to each undecided column. An invalid column gets ROLE_ERROR. */
    bool (*infer_roles)(DataSource *source, MissingPolicy missing);
    /* Lists the rows that `missing` leaves, given the current roles, in the stored order. */
    bool (*choose_rows)(const DataSource *source, MissingPolicy missing, RowList *rows);
    /* Sets source->splitter to the first repeat of the request's split of source->rows. */
    bool (*open_splitter)(DataSource *source, Arena *arena);
    /* Fails if the problem's learner cannot be fitted on this source, or scored by `metric`. */
    bool (*check_problem)(const DataSource *source, const Problem *problem, const char *metric);
    /* Whether a comparison includes `learner` by default. */
    bool (*is_default_learner)(const DataSource *source, const Learner *learner);
    /* Returns the arguments to store in a model of `request`, owned by the table's arena. */
    json_t *(*write_arguments)(const DataSource *source, const Request *request);

    /* The following may be NULL. */
    /* Changes the request's split if source->rows are dependent. */
    bool (*protect_split)(DataSource *source);
    /* Fails if a standalone search with these exclusions would use different rows. */
    bool (*check_exclusions)(const DataSource *source);
    /* Sets data->sums, which are valid until the next call. */
    bool (*add_moments)(DataSource *source, Dataset *data);
} DataSourceMethods;

struct DataSource {
    const DataSourceMethods *methods;
    /* Loads the declared columns, infers their types, and resolves TARGET_AS_FOUND. */
    bool (*read)(DataSource *source);
    Request *request; /* of the call; it determines the split of every search */
    Table *table;
    RowList rows;
    Splitter splitter;
    size_t search_count; /* that the call runs, for the job's progress; 0 to report none */
};

/* Declares the request's columns, reads them and infers their roles. A column with ROLE_ERROR is
 * not a failure here. */
bool data_source_load(DataSource *source, TargetKind target_kind);

/* Sets source->rows for the current roles, and protects the split. */
bool data_source_select_rows(DataSource *source);

/* If the recorded error is due to the input, clears it and returns its message. Otherwise returns
 * NULL, and the call must stop. */
const char *data_source_take_input_error(const DataSource *source);
