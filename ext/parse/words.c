#include "parse/words.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#include "util/numeric.h"

#define WORD(kind, meaning, spellings) {spellings, kind, meaning, false}
#define CURRENCY(spellings) WORD(WORD_UNIT, UNIT_CURRENCY, spellings)
#define MEASURE(spellings) WORD(WORD_UNIT, UNIT_MEASURE, spellings)

/* The other languages are Portuguese, Spanish, French and German, with and without accents. */
#define MONTH(number, english, foreign)                                                            \
    WORD(WORD_MONTH, number, english), {                                                           \
        foreign, WORD_MONTH, number, true                                                          \
    }

/* The spellings of one unit are one entry, so a column may mix them. */
// clang-format off
static const Word WORDS[] = {
    WORD(WORD_MARKER, MARKER_ONLY, "na|n/a|n.a.|n/d|nan|nat|null|\\n|?|.|..|..."),
    WORD(WORD_MARKER, MARKER_ONLY,
         "#n/a|#div/0!|#value!|#ref!|#name?|#null!|#num!|#spill!|#calc!|#error!"),
    WORD(WORD_MARKER, MARKER_OR_CLASS, "-|none"),
    WORD(WORD_INFINITY, 0, "inf|+inf|-inf|infinity|+infinity|-infinity"),

    /* The single bytes are Windows-1252 symbols, which the sqlite3 shell imports unchanged. */
    CURRENCY("$"), CURRENCY("€|EUR|\x80"), CURRENCY("£|GBP|\xa3"), CURRENCY("¥"),
    CURRENCY("US$|USD"), CURRENCY("R$|BRL"), CURRENCY("CA$|C$|CAD"), CURRENCY("AU$|A$|AUD"),
    CURRENCY("NZ$|NZD"), CURRENCY("HK$|HKD"), CURRENCY("S$|SGD"), CURRENCY("MX$|MXN"),
    CURRENCY("₹|INR"), CURRENCY("₩|KRW"), CURRENCY("zł|PLN"), CURRENCY("Kč|CZK"),
    CURRENCY("CHF|Fr."), CURRENCY("Rs|Rs."), CURRENCY("kr|kr."), CURRENCY("Rp"),
    CURRENCY("₽"), CURRENCY("₺"), CURRENCY("₪"), CURRENCY("₫"), CURRENCY("₱"), CURRENCY("₦"),
    CURRENCY("฿"), CURRENCY("JPY"), CURRENCY("CNY"), CURRENCY("SEK"), CURRENCY("NOK"),
    CURRENCY("DKK"), CURRENCY("ZAR"), CURRENCY("AED"),
    WORD(WORD_UNIT, UNIT_FRACTION, "%"), WORD(WORD_UNIT, UNIT_FRACTION, "‰"),
    MEASURE("kg|Kg|KG|kgs"), MEASURE("g"), MEASURE("mg"), MEASURE("lb|lbs"), MEASURE("oz"),
    MEASURE("km|Km|KM|kms"), MEASURE("m"), MEASURE("cm"), MEASURE("mm"), MEASURE("ft"),
    MEASURE("in"), MEASURE("mi|mile|miles"), MEASURE("m²|m2|sqm"), MEASURE("m³|m3"),
    MEASURE("sqft|sq ft|ft²"), MEASURE("ha"), MEASURE("l|L"), MEASURE("ml|mL"), MEASURE("cc|CC"),
    MEASURE("ms"), MEASURE("sec|secs|seconds"), MEASURE("min|mins|minutes"),
    MEASURE("h|hr|hrs|hour|hours"), MEASURE("day|days"), MEASURE("week|weeks"),
    MEASURE("month|months"), MEASURE("year|years|yr|yrs"), MEASURE("°C|ºC"), MEASURE("°F|ºF"),
    MEASURE("°"), MEASURE("km/h|kph"), MEASURE("mph"), MEASURE("m/s"), MEASURE("mpg"),
    MEASURE("l/100km"), MEASURE("km/l|kmpl"),
    MEASURE("W"), MEASURE("kW"), MEASURE("kWh"), MEASURE("hp|bhp"),
    MEASURE("kcal"), MEASURE("hPa"), MEASURE("kB|KB"), MEASURE("MB"), MEASURE("GB"), MEASURE("TB"),
    WORD(WORD_MAGNITUDE, 3, "k|thousand"), WORD(WORD_MAGNITUDE, 6, "m|mn|mio|million"),
    WORD(WORD_MAGNITUDE, 9, "b|bn|mrd|billion"), WORD(WORD_MAGNITUDE, 12, "t|tn|trillion"),
    WORD(WORD_MAGNITUDE, 5, "lakh|lakhs|lac|lacs"), WORD(WORD_MAGNITUDE, 7, "crore|crores|cr"),
    WORD(WORD_MAGNITUDE, 0, "mil"),
    WORD(WORD_BOUND, 0,
         "less than|fewer than|more than|greater than|under|over|below|above|up to|at least|"
         "at most|about|approx|approx.|or more|or less|or fewer|or older|and over|and above|"
         "and under|plus|from|starting at|around|circa|ca.|or over|or above|or under|and older|and up"),

    MONTH(1, "january|jan", "janeiro|enero|ene|janvier|janv|januar|jänner|janner"),
    MONTH(2, "february|feb", "fevereiro|fev|febrero|février|fevrier|févr|fevr|fév|februar"),
    MONTH(3, "march|mar", "março|marco|marzo|mars|märz|marz|maerz|mär|mrz"),
    MONTH(4, "april|apr", "abril|abr|avril|avr"),
    MONTH(5, "may", "maio|mai|mayo"),
    MONTH(6, "june|jun", "junho|junio|juin|juni"),
    MONTH(7, "july|jul", "julho|julio|juillet|juil|juli"),
    MONTH(8, "august|aug", "agosto|ago|août|aout"),
    MONTH(9, "september|sep|sept", "setembro|set|septiembre|setiembre|septembre"),
    MONTH(10, "october|oct", "outubro|out|octubre|octobre|oktober|okt"),
    MONTH(11, "november|nov", "novembro|noviembre|novembre"),
    MONTH(12, "december|dec", "dezembro|dez|diciembre|dic|décembre|decembre|déc|dezember"),
    WORD(WORD_WEEKDAY, 0,
         "monday|mon|tuesday|tue|tues|wednesday|wed|thursday|thu|thur|thurs|friday|fri|saturday|"
         "sat|sunday|sun"),
    WORD(WORD_FILLER, 0, "st|nd|rd|th|er|º|of|de|del|at|年|月|日"),
    /* CST and IST are absent, as each names several zones. */
    WORD(WORD_ZONE, 0, "z|utc|gmt"), WORD(WORD_ZONE, -240, "edt"), WORD(WORD_ZONE, -300, "est|cdt"),
    WORD(WORD_ZONE, -360, "mdt"), WORD(WORD_ZONE, -420, "mst|pdt"), WORD(WORD_ZONE, -480, "pst"),
    WORD(WORD_ZONE, 60, "cet|bst"), WORD(WORD_ZONE, 120, "cest|eet"), WORD(WORD_ZONE, 180, "eest"),
    WORD(WORD_ZONE, 540, "jst|kst"), WORD(WORD_ZONE, 600, "aest"), WORD(WORD_ZONE, 660, "aedt"),
};
// clang-format on

/* A spelling's bytes and kind, packed so that equality takes two comparisons. */
typedef struct {
    uint64_t low, high;
} WordKey;

constexpr int MAX_SPELLING_LENGTH = 15;
constexpr int SLOT_COUNT = 2048;

static struct {
    WordKey key;
    const Word *word;
} slots[SLOT_COUNT];

/* By kind and first byte, a bit for each last byte of a spelling. It rejects most text before a key
 * is made. Bytes are taken modulo 32, which ignores case. */
static uint32_t last_bytes[WORD_ZONE + 1][32];

static atomic_bool is_indexed;

/* In UTF-8 the Latin-1 uppercase letters are C3 80 to C3 9E, and adding 32 gives the lowercase.
 * Combining accents start with CC. */
static inline WordKey make_key(WordKind kind, const char *text, size_t length) {
    WordKey key = {(uint64_t)kind + 1, 0};
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (kind != WORD_UNIT && byte == 0xcc) {
            i++;
            continue;
        }
        if (kind != WORD_UNIT) {
            bool is_accented_capital = byte >= 0x80 && byte <= 0x9e && i && text[i - 1] == '\xc3';
            byte = is_accented_capital ? byte + 32 : (unsigned char)to_lower(text[i]);
        }
        key.high = key.high << 8 | key.low >> 56;
        key.low = key.low << 8 | byte;
    }
    return key;
}

/* Returns the slot that holds `key`, or else the empty slot for it. */
static inline size_t find_slot(WordKey key) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = (key.low + key.high * golden_ratio) * golden_ratio;
    size_t slot = hash / (UINT64_MAX / SLOT_COUNT + 1); /* its highest bits */
    while (slots[slot].word &&
           (slots[slot].key.low != key.low || slots[slot].key.high != key.high)) {
        slot = (slot + 1) % SLOT_COUNT;
    }
    return slot;
}

static void index_words() {
    for (const Word *word = WORDS; word < WORDS + COUNT_OF(WORDS); word++) {
        const char *text = nullptr;
        size_t length = 0;
        while (word_next_spelling(word, &text, &length)) {
            WordKey key = make_key(word->kind, text, length);
            size_t slot = find_slot(key);
            slots[slot].key = key;
            slots[slot].word = word;
            last_bytes[word->kind][*text & 31] |= 1U << (text[length - 1] & 31);
        }
    }
    is_indexed = true;
}

const Word *word_find(WordKind kind, const char *text, size_t length) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_indexed) {
        (void)pthread_once(&once, index_words);
    }
    bool may_match = length > 0 && length <= MAX_SPELLING_LENGTH &&
                     last_bytes[kind][*text & 31] >> (text[length - 1] & 31) & 1;
    return may_match ? slots[find_slot(make_key(kind, text, length))].word : nullptr;
}

Excerpt word_get_name(const Word *word) {
    return excerpt(word->spellings, strcspn(word->spellings, "|"));
}

const Word *word_next(WordKind kind, const Word *previous) {
    for (const Word *word = previous ? previous + 1 : WORDS; word < WORDS + COUNT_OF(WORDS);
         word++) {
        if (word->kind == kind) {
            return word;
        }
    }
    return nullptr;
}

bool word_next_spelling(const Word *word, const char **text, size_t *length) {
    if (*text && (*text)[*length] == '\0') {
        return false;
    }
    *text = *text ? *text + *length + 1 : word->spellings;
    *length = strcspn(*text, "|");
    return true;
}
