/* The kinds of feature. */
#include "features/calendar.h"
#include "features/category.h"
#include "features/words.h"

extern const FeatureKind NUMBER_FEATURE, DATE_FEATURE, TIME_FEATURE;

const FeatureKind *const FEATURE_KINDS[] = {&NUMBER_FEATURE,
                                            &DATE_FEATURE,
                                            &TIME_FEATURE,
                                            &CATEGORY_FEATURE,
                                            &POOLED_CATEGORY_FEATURE,
                                            &WORD_FEATURE,
                                            &ITEM_FEATURE,
                                            &CALENDAR_FEATURES[PART_HOUR],
                                            &CALENDAR_FEATURES[PART_WEEKDAY],
                                            &CALENDAR_FEATURES[PART_MONTH],
                                            &CALENDAR_FEATURES[PART_DAY_OF_MONTH],
                                            &CALENDAR_FEATURES[PART_DAY_OF_YEAR],
                                            nullptr};
