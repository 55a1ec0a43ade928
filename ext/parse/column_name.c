#include "parse/column_name.h"

#include <string.h>

#include "util/numeric.h"
#include "util/text.h"

const char *trim_column_name(const char *name, size_t *length) {
    name += get_bom_length(name);
    *length = strlen(name);
    trim_spaces(&name, length);
    return name;
}

/* Returns the offset of the last word, which may begin at a capital. */
static size_t find_last_word(const char *name, size_t length) {
    size_t start = length - (length > 0);
    while (start > 0 && is_letter(name[start - 1]) &&
           !(name[start] < 'a' && name[start - 1] >= 'a')) {
        start--;
    }
    return start;
}

/* order_id, customerID and schoolid, but not amount_paid or uric acid. */
static bool ends_in_id(const char *name, size_t length) {
    static const char *const words[] = {"aid",     "paid",    "unpaid", "prepaid", "medicaid",
                                        "bid",     "acid",    "valid",  "invalid", "solid",
                                        "grid",    "humid",   "liquid", "fluid",   "lipid",
                                        "rapid",   "hybrid",  "covid",  "mid",     "void",
                                        "thyroid", "steroid", "opioid", "android", "centroid"};
    if (length < 2 || !equals_ignoring_case(name + length - 2, 2, "id")) {
        return false;
    }
    size_t start = find_last_word(name, length);
    bool is_paid = length - start >= 4 && equals_ignoring_case(name + length - 4, 4, "paid");
    return !is_paid &&
           !equals_any_ignoring_case(name + start, length - start, words, COUNT_OF(words));
}

bool has_identifier_name(const char *name) {
    /* The prefixes that pandas, R and the sqlite3 shell generate for an unnamed column. */
    static const char *const unnamed[] = {"",          "?",           "?_",        "...",
                                          "unnamed: ", "unnamed: 0.", "unnamed..", "_"};
    static const char *const names[] = {"index",     "idx",        "row",      "rownum",
                                        "row_num",   "row_number", "rownames", "rowname",
                                        "row.names", "row_names",  "row names"};
    size_t length;
    name = trim_column_name(name, &length);
    size_t stem = length;
    while (stem > 0 && is_digit(name[stem - 1])) {
        stem--;
    }
    bool is_a_number = stem == 0 && length > 0; /* such as a year */
    bool starts_with_id =
        length > 3 && equals_ignoring_case(name, 2, "id") && strchr("_ .", name[2]);
    return (equals_any_ignoring_case(name, stem, unnamed, COUNT_OF(unnamed)) && !is_a_number) ||
           equals_any_ignoring_case(name, length, names, COUNT_OF(names)) || starts_with_id ||
           ends_in_id(name, length);
}

/* Whether any word of `name`, or its singular, is in `words`. A word ends at a non-letter, or
 * before an uppercase letter that follows a lowercase one. */
static bool contains_word(const char *name, const char *const *words, size_t count) {
    size_t length = strlen(name);
    for (size_t start = 0, end = 1; start < length; start = end++) {
        while (end < length && is_letter(name[start]) && is_letter(name[end]) &&
               !(name[end] < 'a' && name[end - 1] >= 'a')) {
            end++;
        }
        size_t singular = end - start - (to_lower(name[end - 1]) == 's');
        if (equals_any_ignoring_case(name + start, singular, words, count)) {
            return true;
        }
    }
    return false;
}

bool has_serial_name(const char *name) {
    static const char *const words[] = {"no",  "nr",     "nbr",     "code", "key",
                                        "ref", "serial", "account", "acct"};
    size_t length;
    name = trim_column_name(name, &length);
    length -= length > 0 && name[length - 1] == '.';
    size_t start = find_last_word(name, length);
    return equals_any_ignoring_case(name + start, length - start, words, COUNT_OF(words)) ||
           has_suffix(name, "#") || has_suffix(name, "num") || has_suffix(name, "number");
}

bool has_time_name(const char *name) {
    static const char *const words[] = {
        "time", "trend", "period", "step",   "date",   "age",      "year",  "quarter",  "month",
        "week", "day",   "hour",   "minute", "second", "timestep", "epoch", "timestamp"};
    size_t length;
    const char *bare = trim_column_name(name, &length);
    return contains_word(name, words, COUNT_OF(words)) || equals_ignoring_case(bare, length, "t");
}

bool has_birth_name(const char *name) {
    static const char *const words[] = {
        "age",        "birth",     "birthdate",  "birthday",     "dateofbirth", "dob",
        "bday",       "born",      "built",      "founded",      "established", "manufactured",
        "nacimiento", "naissance", "nascimento", "geburtsdatum", "geburtstag"};
    return contains_word(name, words, COUNT_OF(words));
}
