/* The cases that are more than one query against another. Each keeps its files in `directory`. */
#pragma once

/* .import, against the stock shell's. */
void bench_import(const char *directory);

/* A search of more rows than its memory holds, in the stock shell. */
void bench_spill(const char *directory);

/* A column of words: its scaling, its memory, and scikit-learn's CountVectorizer. */
void bench_words(const char *directory);

/* The longest that an interrupt would wait, in calls on a large table. */
void bench_interrupts(const char *directory);

/* The searches whose names contain `expected`, against glmnet, scikit-learn and NumPy. */
void bench_peers(const char *directory, const char *expected);
