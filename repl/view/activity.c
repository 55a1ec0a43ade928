#include "view/activity.h"

#include <math.h>

#include "sqlite/kfold.h"
#include "system/system.h"
#include "util/numeric.h"
#include "util/platform.h"
#include "view/output.h"

constexpr int STEPS_BETWEEN_POLLS = 10000;
constexpr int BAR_WIDTH = 30;
constexpr int RUNNER_WIDTH = 5;
constexpr double BAR_DELAY_SECONDS = 0.5;
constexpr double SECONDS_BETWEEN_FRAMES = 0.1;

static Output screen;
static double started, next_frame, search_progress;
static bool is_shown;

static void on_search_progress(size_t folds_done, size_t folds) {
    search_progress =
        folds_done > 0 && folds_done < folds ? (double)folds_done / (double)folds : -1;
    (void)activity_advance(search_progress);
}

void activity_init() {
    interrupt_catch();
    output_attach(&screen, stderr);
    kfold_observer.progress = on_search_progress;
}

static int on_statement_progress([[maybe_unused]] void *unused) {
    return !activity_advance(search_progress);
}

void activity_watch(sqlite3 *db, bool watches) {
    sqlite3_progress_handler(db, STEPS_BETWEEN_POLLS, watches ? on_statement_progress : nullptr,
                             nullptr);
}

void activity_begin() {
    started = get_monotonic_time();
    next_frame = started + BAR_DELAY_SECONDS;
    search_progress = -1;
}

static void draw_bar(double fraction, double seconds) {
    size_t width = size_min(BAR_WIDTH, output_get_width(&screen) - 15);
    size_t filled = fraction < 0 ? RUNNER_WIDTH : (size_t)(fmin(fraction, 1) * (double)width);
    size_t before =
        fraction < 0 ? (size_t)(seconds / SECONDS_BETWEEN_FRAMES) % (width - filled + 1) : 0;
    put(stderr, "\r");
    put_repeated(stderr, "░", before);
    put_repeated(stderr, "█", filled);
    put_repeated(stderr, "░", width - filled - before);
    if (fraction >= 0) {
        put_format(stderr, " %3.0f%%", 100 * fraction);
    }
    put_format(stderr, " %.1f s\x1b[K", seconds);
    is_shown = true;
}

bool activity_advance(double fraction) {
    double now = screen.is_terminal ? get_monotonic_time() : -INFINITY;
    if (now >= next_frame) {
        next_frame = now + SECONDS_BETWEEN_FRAMES;
        draw_bar(fraction, now - started);
    }
    return !interrupt_is_pending();
}

void activity_disable_bar() {
    next_frame = INFINITY;
}

void activity_hide() {
    put(stderr, is_shown ? "\r\x1b[K" : "");
    is_shown = false;
    next_frame = fmax(next_frame, get_monotonic_time() + BAR_DELAY_SECONDS);
}

bool activity_take_interrupt() {
    bool was_interrupted = interrupt_is_pending();
    interrupt_clear();
    return was_interrupted;
}
