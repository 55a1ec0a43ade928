#include "view/chart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "parse/calendar.h"
#include "util/numeric.h"

Chart *chart_new(const char *title, size_t rows, size_t columns, Arena *arena) {
    Chart *chart = NEW(arena, Chart, 1);
    Panel *panels = NEW(arena, Panel, rows * columns);
    if (arena->failed) {
        return nullptr;
    }
    for (size_t i = 0; i < rows * columns; i++) {
        panels[i] = (Panel){.arena = arena, .x.label = "", .y.label = ""};
    }
    *chart = (Chart){.title = title, .rows = rows, .columns = columns, .panels = panels};
    return chart;
}

void panel_add(Panel *panel, Mark mark) {
    if (panel->arena->failed) {
        return;
    }
    Mark *marks =
        arena_grow(panel->arena, panel->marks, panel->mark_count, &panel->capacity, sizeof(Mark));
    if (marks) {
        panel->marks = marks;
        marks[panel->mark_count++] = mark;
    }
}

typedef struct {
    double low, high;
    bool has_zero, has_cells;
} Extent;

static void extend(Extent *extent, const Axis *axis, const double *values, size_t count) {
    for (size_t i = 0; values && i < count; i++) {
        if (axis->is_log && values[i] <= 0) {
            extent->has_zero = true;
        } else if (isfinite(values[i])) {
            extent->low = fmin(extent->low, values[i]);
            extent->high = fmax(extent->high, values[i]);
        }
    }
}

static void finalize_axis(Axis *axis, Extent extent) {
    if (axis->names) {
        axis->low = (double)axis->name_count - 0.5;
        axis->high = -0.5;
        return;
    }
    if (axis->low != axis->high) {
        return;
    }
    if (extent.low > extent.high) {
        extent.low = extent.high = 1;
    }
    if (axis->is_log) {
        double span = fmax(log(extent.high) - log(extent.low), 1),
               margin = extent.has_cells ? 1 : exp(span / 50);
        axis->zero = extent.has_zero ? extent.low / exp(span / 8) : 0;
        axis->low = (extent.has_zero ? axis->zero / exp(span / 16) : extent.low) / margin;
        axis->high = extent.high * margin;
        return;
    }
    double span = fmax(extent.high - extent.low, 1e-9 * fmax(fabs(extent.high), fabs(extent.low)));
    double margin = span == 0 ? 1 : extent.has_cells ? 0 : span / 25;
    axis->low = extent.low - margin;
    axis->high = extent.high + margin;
}

Chart *chart_finalize(Chart *chart) {
    if (chart->panels->arena->error->kind != ERROR_NONE) {
        return nullptr;
    }
    for (Panel *panel = chart->panels; panel < chart->panels + chart->rows * chart->columns;
         panel++) {
        Extent x = {.low = INFINITY, .high = -INFINITY}, y = x;
        for (const Mark *mark = panel->marks; mark < panel->marks + panel->mark_count; mark++) {
            x.has_cells |= mark->kind == MARK_CELLS;
            extend(&x, &panel->x, mark->x, mark->count);
            extend(&x, &panel->x, mark->x_end, mark->count);
            extend(&y, &panel->y, mark->y, mark->count);
            extend(&y, &panel->y, mark->y_end, mark->count);
        }
        finalize_axis(&panel->x, x);
        finalize_axis(&panel->y, y);
    }
    return chart;
}

double axis_normalize(const Axis *axis, double value) {
    if (!axis->is_log) {
        return (value - axis->low) / (axis->high - axis->low);
    }
    return (log(value <= 0 ? axis->zero : value) - log(axis->low)) /
           (log(axis->high) - log(axis->low));
}

static const char *format_power_of_ten(int exponent, Arena *arena) {
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    int size = abs(exponent);
    return arena_format(arena, "10%s%s%s%s", exponent < 0 ? "⁻" : "",
                        size > 99 ? raised[size / 100] : "", size > 9 ? raised[size / 10 % 10] : "",
                        raised[size % 10]);
}

static size_t compute_log_ticks(const Axis *axis, size_t max, Tick *ticks, Arena *arena) {
    size_t count = 0;
    double low = axis->low;
    if (axis->zero > 0) {
        ticks[count++] = (Tick){0, "0"};
        low = axis->zero * pow(axis->high / axis->zero, 0.1);
    }
    int first = (int)ceil(log10(low)), last = (int)floor(log10(axis->high));
    int step = (last - first) / (int)size_max(max - count, 1) + 1;
    bool is_plain = first >= -3 && last <= 4,
         has_steps_between = is_plain && 3 * (last - first + 1) <= (int)max;
    for (int exponent = first - 1; exponent <= last; exponent++) {
        static const double multiples[] = {1, 2, 5};
        for (size_t i = 0; i < (has_steps_between ? 3 : 1) && exponent % step == 0; i++) {
            double value = multiples[i] * pow(10, exponent);
            if (value >= low && value <= axis->high && count < MAX_TICKS) {
                ticks[count++] = (Tick){value, is_plain ? arena_format(arena, "%g", value)
                                                        : format_power_of_ten(exponent, arena)};
            }
        }
    }
    return count;
}

static size_t compute_linear_ticks(const Axis *axis, size_t max, Tick *ticks, Arena *arena) {
    double min_step = (axis->high - axis->low) / (double)max,
           power = pow(10, floor(log10(min_step)));
    double step = power * (min_step <= power       ? 1
                           : min_step <= 2 * power ? 2
                           : min_step <= 5 * power ? 5
                                                   : 10);
    double size = fmax(fabs(axis->low), fabs(axis->high));
    int decimals = (int)fmax(0, ceil(-log10(step) - 1e-9));
    /* Abbreviates large round values: 250k, 1.5M. */
    double unit = step >= 1e8 ? 1e9 : step >= 1e5 && size >= 1e6 ? 1e6 : step >= 1e4 ? 1e3 : 1;
    const char *suffix = unit == 1e9 ? "bn" : unit == 1e6 ? "M" : "k";
    size_t count = 0;
    for (; count < MAX_TICKS; count++) {
        double value = (ceil(axis->low / step) + (double)count) * step + 0.0;
        if (!(value <= axis->high + step * 1e-9)) {
            break;
        }
        ticks[count] = (Tick){
            value, size >= 1e13 || size < 1e-4 ? arena_format(arena, "%.10g", value)
                   : unit > 1 && value != 0 ? arena_format(arena, "%.10g%s", value / unit, suffix)
                                            : arena_format(arena, "%.*f", decimals, value)};
    }
    return count;
}

static double get_month_start(int months_since_year_0) {
    return days_since_1970((Day){months_since_year_0 / 12, months_since_year_0 % 12 + 1, 1}, 0);
}

/* Ticks at month starts, or at days if the axis is too short. */
static size_t compute_date_ticks(const Axis *axis, size_t max, Tick *ticks, Arena *arena) {
    static const int month_steps[] = {1, 2, 3, 6, 12, 24, 60, 120, 240, 600};
    static const char *const months[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                         "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    constexpr int END_MONTH = 10000 * 12;
    double span = axis->high - axis->low, min_step = span / (double)size_max(max * 2 / 3, 2);
    size_t choice = 0, count = 0;
    while (choice + 1 < COUNT_OF(month_steps) && month_steps[choice] * 31 < min_step) {
        choice++;
    }
    bool is_daily = span < 70;
    for (int month = 0; month < END_MONTH && get_month_start(month) <= axis->high;
         month += is_daily ? 1 : month_steps[choice]) {
        double first = get_month_start(month);
        int days = is_daily ? (int)(get_month_start(month + 1) - first) : 1;
        for (int day = (int)fmin(fmax(ceil(axis->low - first), 0), days);
             day < days && first + day <= axis->high && count < MAX_TICKS; day++) {
            if (!is_daily) {
                ticks[count++] =
                    (Tick){first, arena_format(arena, "%s %d", months[month % 12], month / 12)};
            } else if (fmod(first + day, ceil(min_step)) == 0) {
                ticks[count++] =
                    (Tick){first + day, arena_format(arena, "%04d-%02d-%02d", month / 12,
                                                     month % 12 + 1, day + 1)};
            }
        }
    }
    return count;
}

size_t axis_compute_ticks(const Axis *axis, size_t max, Tick ticks[MAX_TICKS], Arena *arena) {
    size_t count = 0;
    for (; axis->names && count < size_min(axis->name_count, MAX_TICKS); count++) {
        ticks[count] = (Tick){(double)count, axis->names[count]};
    }
    if (axis->ticks) {
        size_t step = (axis->tick_count - 1) / size_min(size_max(max, 1), MAX_TICKS) + 1;
        for (size_t i = 0; i < axis->tick_count; i += step) {
            ticks[count++] = axis->ticks[i];
        }
        return arena->failed ? 0 : count;
    }
    if (axis->is_date) {
        count = compute_date_ticks(axis, max, ticks, arena);
    }
    if (!axis->names && axis->is_log) {
        count = compute_log_ticks(axis, max, ticks, arena);
    }
    if (!axis->names && count < (axis->is_date ? 1 : 2)) {
        count = compute_linear_ticks(axis, size_max(max, 2), ticks, arena);
    }
    return arena->failed ? 0 : count;
}

int reserve_label_row(LabelRows *rows, int requested) {
    int nearest = -1;
    for (int row = 0; row < rows->count && row < MAX_LABEL_ROWS; row++) {
        if (!rows->is_taken[row] &&
            (nearest < 0 || abs(row - requested) < abs(nearest - requested))) {
            nearest = row;
        }
    }
    if (nearest >= 0) {
        rows->is_taken[nearest] = true;
    }
    return nearest;
}

void shade_to_rgb(double shade, int rgb[3]) {
    static const double stops[][3] = {
        {250, 230, 70}, {110, 200, 110}, {35, 145, 140}, {55, 85, 140}, {60, 20, 90}};
    double index = fmin(fmax(shade, 0), 1) * 4;
    size_t below = size_min((size_t)index, 3);
    for (size_t i = 0; i < 3; i++) {
        rgb[i] = (int)(stops[below][i] +
                       (index - (double)below) * (stops[below + 1][i] - stops[below][i]));
    }
}
