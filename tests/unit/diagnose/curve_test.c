/* The shapes of series. */
#include "analyzer/base/thresholds.h"
#include "analyzer/diagnose/curve.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { COUNT = 121 };

/* `curve` gives MiB for a share of the work. */
static Rise read_run(double (*curve)(double), bool doubles, double run_s)
{
    TrendPoint points[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        double place = (double)i / (COUNT - 1);
        uint64_t bytes = (uint64_t)(curve(place) * MIB);
        points[i] = (TrendPoint){place, bytes, bytes, (uint64_t)(place * run_s * 1e9)};
    }
    return curve_read(points, COUNT, doubles);
}

static Rise read_curve(double (*curve)(double), bool doubles)
{
    return read_run(curve, doubles, 1);
}

static Rise check_shape(double (*curve)(double), Shape shape)
{
    Rise rise = read_curve(curve, false);
    assert_int_equal(rise.shape, shape);
    return rise;
}

#define CURVE(name, formula)                                                                                 \
    static double name(double t)                                                                             \
    {                                                                                                        \
        return formula;                                                                                      \
    }

CURVE(ramp, 100 * t)
CURVE(late_ramp, 50 + 100 * fmax(t - 0.6, 0))
CURVE(last_ramp, 70 + 200 * fmax(t - 0.85, 0))
CURVE(final_ramp, 70 + 1000 * fmax(t - 0.94, 0))
CURVE(final_step, t > 0.97 ? 130 : 70)
CURVE(final_tooth, 70 + 1000 * fmax(fmod(t, 0.3334) - 0.27, 0))
CURVE(stairs, 10 * floor(t * 4.9))
CURVE(doubling, exp2(floor(log2(1 + 120 * t))))
CURVE(early_doubling, doubling(fmin(t * 2, 1)))
CURVE(moving_vector, 100 * t * (1 + (round(t * (COUNT - 1)) == 70)))
CURVE(teeth, 100 * fmod(round(t * (COUNT - 1)), 31) / 31)
CURVE(leaking_teeth, teeth(t) + 40 * t)
CURVE(start_up, 100 * fmin(t * 20, 1))
CURVE(one_step, t > 0.7 ? 100 : 10)
CURVE(two_steps, 10 + 40 * (t > 0.3) + 40 * (t > 0.8))
CURVE(two_fills, 100 * (fmin(t, 0.36) + fmax(t - 0.94, 0) * 4 + 0.5 * fmin(fmax(t - 0.5, 0), 0.05)))
CURVE(late_fill, 100 * fmin(t, 0.8))
CURVE(load_then_ramp, 100 * fmin(fmax(t - 0.12, 0) * 10, 1) + 60 * t)
CURVE(steep_creep, 100 * (1 - exp(-9 * fmax(t - 0.08, 0))))
CURVE(creep, 100 * (1 - exp(-5 * t)))

static void steady_growth_of_any_gait_is_rising(void **state G_GNUC_UNUSED)
{
    assert_int_equal(check_shape(ramp, SHAPE_RISING).growth_bytes, 100 * MIB);
    assert_int_equal(check_shape(moving_vector, SHAPE_RISING).growth_bytes, 100 * MIB);
    check_shape(late_ramp, SHAPE_RISING);
    assert_in_range(check_shape(last_ramp, SHAPE_RISING).growth_bytes, 27 * MIB, 30 * MIB);
    check_shape(load_then_ramp, SHAPE_RISING);
    check_shape(stairs, SHAPE_RISING);
    assert_int_equal(read_curve(doubling, true).shape, SHAPE_RISING);
    assert_int_not_equal(read_curve(early_doubling, true).shape, SHAPE_RISING);
}

static void a_sawtooth_is_judged_by_its_troughs(void **state G_GNUC_UNUSED)
{
    assert_true(check_shape(teeth, SHAPE_FLAT).growth_bytes < 4 * MIB);
    assert_in_range(check_shape(leaking_teeth, SHAPE_RISING).growth_bytes, 20 * MIB, 40 * MIB);
}

/*
 * A collector changes its pace: three deep teeth, and then small ones on a higher floor, of which one is
 * tall.
 */
static double changing_teeth(double t)
{
    double step = round(t * (COUNT - 1));
    return step < 37 ? 10 * fmod(step, 12) : 70 + fmod(step, 6) * (step > 114 ? 16 : 8);
}

static void small_teeth_on_a_level_floor_are_no_growth(void **state G_GNUC_UNUSED)
{
    assert_int_not_equal(read_curve(changing_teeth, false).shape, SHAPE_RISING);
}

static void start_up_and_single_events_are_flat(void **state G_GNUC_UNUSED)
{
    check_shape(start_up, SHAPE_FLAT);
    check_shape(one_step, SHAPE_FLAT);
    check_shape(two_steps, SHAPE_FLAT);
}

static void growth_that_stops_or_fades_has_levelled(void **state G_GNUC_UNUSED)
{
    check_shape(late_fill, SHAPE_LEVELLED);
    check_shape(creep, SHAPE_LEVELLED);
    check_shape(steep_creep, SHAPE_LEVELLED);
    check_shape(two_fills, SHAPE_FLAT);
}

static void noise_about_a_level_is_no_growth(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned false_alarms = 0;
    for (int trial = 0; trial < 500; trial++) {
        TrendPoint readings[COUNT];
        double swing = 0;
        for (size_t i = 0; i < COUNT; i++) {
            swing = swing * 0.7 + g_rand_double_range(random, -10, 10);
            uint64_t bytes = (uint64_t)((100 + swing) * MIB);
            readings[i] = (TrendPoint){(double)i / (COUNT - 1), bytes, bytes, 0};
        }
        false_alarms += curve_read(readings, COUNT, false).shape == SHAPE_RISING;
    }
    assert_in_range(false_alarms, 0, 5);
}

static void a_few_uneven_readings_show_growth_but_one_fill_is_none(void **state G_GNUC_UNUSED)
{
    static const double places[] = {0, 0.08, 0.16, 0.28, 0.42, 0.63, 1};
    TrendPoint growing[G_N_ELEMENTS(places)];
    TrendPoint filled[G_N_ELEMENTS(places)];
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        uint64_t bytes = (uint64_t)(ramp(places[i]) * MIB);
        growing[i] = (TrendPoint){places[i], bytes, bytes, 0};
        filled[i] = places[i] < 1 ? (TrendPoint){places[i] / 4, i * MIB, i * MIB, 0} : growing[i];
    }
    assert_int_equal(curve_read(growing, G_N_ELEMENTS(places), false).shape, SHAPE_RISING);
    assert_int_not_equal(curve_read(filled, G_N_ELEMENTS(places), false).shape, SHAPE_RISING);
}

static void a_ramp_at_the_very_end_is_growth_only_if_it_lasts(void **state G_GNUC_UNUSED)
{
    assert_int_equal(read_run(final_ramp, false, 200).shape, SHAPE_FLAT);
    Rise rise = read_run(final_ramp, false, 1200);
    assert_int_equal(rise.shape, SHAPE_RISING);
    assert_in_range(rise.growth_bytes, 55 * MIB, 61 * MIB);
    assert_int_equal(read_run(final_step, false, 1200).shape, SHAPE_FLAT);
    assert_int_equal(read_run(final_tooth, false, 1200).shape, SHAPE_FLAT);
}

CURVE(crumb_at_the_end, 98 * fmin(floor(t * 20), 10) / 10 + 1.99 * (t > 0.55) + 0.02 * (t > 0.99))

static void a_crumb_that_completes_a_step_does_not_prolong_the_growth(void **state G_GNUC_UNUSED)
{
    assert_in_range(read_curve(crumb_at_the_end, false).to_index, COUNT / 2, COUNT * 6 / 10);
}

CURVE(fill_then_last_step, 100 * fmin(t * 2, 1) + 4 * (t >= 1))

static void a_small_step_at_the_end_does_not_date_a_plateau(void **state G_GNUC_UNUSED)
{
    assert_in_range(check_shape(fill_then_last_step, SHAPE_LEVELLED).level_index, COUNT * 4 / 10, COUNT / 2);
}

static void a_single_reading_is_flat(void **state G_GNUC_UNUSED)
{
    assert_int_equal(curve_read(&(TrendPoint){0, MIB, 0, 0}, 1, false).shape, SHAPE_FLAT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_growth_of_any_gait_is_rising),
        cmocka_unit_test(a_sawtooth_is_judged_by_its_troughs),
        cmocka_unit_test(small_teeth_on_a_level_floor_are_no_growth),
        cmocka_unit_test(start_up_and_single_events_are_flat),
        cmocka_unit_test(growth_that_stops_or_fades_has_levelled),
        cmocka_unit_test(noise_about_a_level_is_no_growth),
        cmocka_unit_test(a_few_uneven_readings_show_growth_but_one_fill_is_none),
        cmocka_unit_test(a_ramp_at_the_very_end_is_growth_only_if_it_lasts),
        cmocka_unit_test(a_crumb_that_completes_a_step_does_not_prolong_the_growth),
        cmocka_unit_test(a_small_step_at_the_end_does_not_date_a_plateau),
        cmocka_unit_test(a_single_reading_is_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
