"""words.py TABLE.db: prints the seconds for one CountVectorizer pass and one Ridge fit per fold.

The vocabulary is limited as kfold's is. Reading the table is not timed. See words.c.
"""

import sqlite3
import sys
import time

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_score

y, texts, folds = zip(*sqlite3.connect(sys.argv[1]).execute("SELECT y, words, fold FROM t"))
started = time.perf_counter()
x = CountVectorizer(max_features=500, binary=True, dtype=np.float64).fit_transform(texts)
cross_val_score(Ridge(), x, np.array(y), cv=PredefinedSplit(folds))
print(time.perf_counter() - started)
