/* Detects a totals row, which a spreadsheet's export leaves above or below the other rows. An
 * import notes a possible one; a search rejects a likely one. */
#pragma once

#include <math.h>
#include <stddef.h>

/* A column's nonzero values, other than the candidate total. */
typedef struct {
    double sum, max_magnitude;
    size_t count;
} Addends;

/* How far one column supports a totals row. Two TOTAL_LIKELY columns equal one TOTAL_CERTAIN. */
typedef enum { TOTAL_NONE, TOTAL_POSSIBLE, TOTAL_LIKELY, TOTAL_CERTAIN } TotalEvidence;

/* Only `addends.sum` is needed to distinguish TOTAL_NONE from the rest. */
static inline TotalEvidence assess_total(double total, Addends addends) {
    /* Among fewer addends, one value is too often the sum of the others by chance. */
    constexpr int MIN_LIKELY_ADDENDS = 8;
    constexpr int MIN_CERTAIN_ADDENDS = 20;
    constexpr double MAX_CERTAIN_FRACTION = 0.4;
    constexpr double TOLERANCE = 1e-4; /* the addends may have been rounded after summation */
    double fraction = addends.max_magnitude / fabs(total);
    if (!(fabs(addends.sum / total - 1) <= TOLERANCE)) {
        return TOTAL_NONE;
    }
    bool could_be_doubling = fabs(2 * fraction - 1) <= TOLERANCE;
    if (addends.count < MIN_LIKELY_ADDENDS || could_be_doubling || fraction >= 1) {
        return TOTAL_POSSIBLE;
    }
    bool is_certain = addends.count >= MIN_CERTAIN_ADDENDS && fraction <= MAX_CERTAIN_FRACTION;
    return is_certain ? TOTAL_CERTAIN : TOTAL_LIKELY;
}
