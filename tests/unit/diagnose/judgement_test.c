/* Each rule on a built history, and that a change of pace or scale leaves its verdict alone. */
#include "analyzer/base/thresholds.h"
#include "analyzer/diagnose/judgement.h"
#include "analyzer/diagnose/work.h"

#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { STEPS = 120, STEP_NS = 10000000, BLOCK_BYTES = 4096, CALLS_PER_STEP = 1000, TRIALS = 60 };
enum { SMALL_ROW = 1, ROW, INTERVAL_BYTES = 512 << 10 };

/* One line's MiB at a share of the work. */
typedef double Amount(double t);

/* These complete a history with what the amount alone does not say. */
typedef void PointDetail(RssPoint *point, LineLevel *line, uint64_t bytes);
typedef void ProcessDetail(ProfileProcess *process, Row *row);

typedef struct {
    const char *name;
    Amount *amount;
    RssPart part; /* that the amount lies in */
    bool never_waits;
    Cause verdict;
    PointDetail *point_detail; /* either may be NULL */
    ProcessDetail *process_detail;
    double replaced_share; /* see sample_point() */
} Story;

/* What must not matter. */
typedef struct {
    double time_scale;
    double size_scale;
    int stall_step; /* 0 for none */
    double stall_steps;
    int idle_steps;    /* at the end */
    bool tears_down;   /* before those it frees all, and after them it exits */
    double kept_share; /* what it does not free then after all */
    int busy_steps;    /* the last of the work, in which it no longer waits */
    int reading_steps; /* how far apart the readings are, if not 0 */
    bool is_sampled;
    GRand *sampling; /* if it is not NULL, the line's figures come from samples */
} Distortion;

static RssPoint *make_point(const Story *story, uint64_t bytes, uint64_t calls)
{
    RssPoint *point = rss_point_new();
    LineLevel line = {.row = ROW, .calls = calls};
    LinePages pages = {.row = ROW, .allocator = ALLOCATOR_GLIBC, .blocks = 1000};
    point->calls = calls;
    point->parts[PART_FILES] = 2 * MIB;
    point->parts[story->part] += bytes;
    point->high_rss_bytes = point->rss_bytes = bytes + 2 * MIB;
    if (story->part == PART_LIVE) {
        point->live_bytes = point->low_bytes = point->high_bytes = bytes;
        line.live_bytes = line.low_bytes = line.resident_bytes = bytes;
        point->live_blocks = line.live_blocks = bytes / BLOCK_BYTES;
    }
    line.mapped_bytes = story->part == PART_MAPPINGS ? bytes : 0;
    pages.pinned_bytes = story->part == PART_PINNED ? bytes : 0;
    pages.padding_bytes = story->part == PART_PADDING ? bytes : 0;
    line.stack_bytes = story->part == PART_STACKS ? bytes : 0;
    if (story->point_detail)
        story->point_detail(point, &line, bytes);
    pages.releasable_bytes = point->parts[PART_RELEASABLE];
    g_array_append_val(point->lines, line);
    if (point->parts[PART_REMAINDER])
        return point;
    point->census = g_new0(PageCensus, 1);
    point->census->lines = g_array_append_val(g_array_new(FALSE, FALSE, sizeof pages), pages);
    EmptyPages empty = {ROW, FREED_MIDDLING, true, .bytes = pages.releasable_bytes};
    point->census->empty_pages = g_array_append_val(g_array_new(FALSE, FALSE, sizeof empty), empty);
    point->census->stretches = g_array_new(FALSE, FALSE, sizeof(PageStretch));
    return point;
}

/* How many samples fall into some bytes. */
static uint64_t draw_samples(GRand *random, uint64_t bytes)
{
    uint64_t count = 0;
    for (double left = (double)bytes / INTERVAL_BYTES; (left += log(1 - g_rand_double(random))) > 0;)
        count++;
    return count;
}

/*
 * Puts estimates in the place of a live amount. At each step the story's `replaced_share` of it is made anew.
 */
static void sample_point(const Story *story, GRand *random, RssPoint *point, const RssPoint *before)
{
    LineLevel *line = &g_array_index(point->lines, LineLevel, 0);
    LineLevel was = before ? rss_point_line(before, ROW) : (LineLevel){0};
    uint64_t heap_bytes = point->parts[PART_LIVE];
    uint64_t kept_bytes = amount_scaled(before ? before->rss_bytes - 2 * MIB : 0, 1 - story->replaced_share);
    uint64_t ended_bytes = 0;
    for (uint64_t i = 0; i < was.live_bytes / INTERVAL_BYTES; i++)
        ended_bytes += g_rand_double(random) < story->replaced_share ? INTERVAL_BYTES : 0;
    uint64_t new_bytes = draw_samples(random, heap_bytes - kept_bytes) * INTERVAL_BYTES;
    point->high_bytes = point->live_bytes = line->live_bytes = was.live_bytes - ended_bytes + new_bytes;
    point->low_bytes = line->low_bytes = MIN(was.live_bytes, line->live_bytes);
    point->live_blocks = line->live_blocks = line->live_bytes / BLOCK_BYTES;
    line->calls = was.calls + new_bytes / BLOCK_BYTES;
    line->lifetime_ticks = was.lifetime_ticks + (ended_bytes ? ended_bytes / BLOCK_BYTES * STEP_NS / TICK_NS *
                                                                   (uint64_t)(1 / story->replaced_share)
                                                             : 0);
    point->bytes = line->calls * BLOCK_BYTES;
    point->parts[PART_LIVE] = line->resident_bytes = MIN(line->live_bytes, heap_bytes);
    point->parts[PART_REMAINDER] = heap_bytes - line->resident_bytes;
    point->census->is_sampled = true;
}

static GPtrArray *make_points(const Story *story, const Distortion *distortion)
{
    GPtrArray *points = rss_points_new();
    double step_ns = STEP_NS * distortion->time_scale;
    double time_ns = 0;
    for (int i = 0; i <= STEPS + distortion->tears_down + distortion->idle_steps; i++) {
        int done = MIN(i, STEPS);
        uint64_t bytes = (uint64_t)(story->amount((double)done / STEPS) * distortion->size_scale * MIB);
        bool is_freed = distortion->tears_down && i > STEPS;
        RssPoint *point = make_point(story, is_freed ? amount_scaled(bytes, distortion->kept_share) : bytes,
                                     (uint64_t)done * CALLS_PER_STEP);
        time_ns += step_ns * (i && i == distortion->stall_step ? 1 + distortion->stall_steps : 1);
        point->time_ns = (uint64_t)time_ns;
        point->low_ns = is_freed && i == STEPS + 1 ? point->time_ns - (uint64_t)step_ns / 2 : 0;
        point->facts.cpu_ns = amount_known((uint64_t)(step_ns * done * (story->never_waits ? 1 : 0.1)));
        uint64_t waiting_steps = story->never_waits ? 0 : MIN(done, STEPS - distortion->busy_steps);
        point->facts.wait_count =
            amount_known(10 * waiting_steps + (uint64_t)MAX(i - STEPS - distortion->tears_down, 0));
        if (distortion->sampling)
            sample_point(story, distortion->sampling, point,
                         i ? rss_point_at(points, points->len - 1) : NULL);
        g_ptr_array_add(points, point);
    }
    for (guint i = points->len - 1; distortion->reading_steps && i-- > 0;)
        if (i % (guint)distortion->reading_steps)
            g_ptr_array_remove_index(points, i);
    return points;
}

static Cause judge(const Story *story, const Distortion *distortion)
{
    g_autoptr(GPtrArray) points = make_points(story, distortion);
    const RssPoint *last = rss_point_at(points, points->len - 1);
    ProfileProcess process = {.allocator = "glibc 2.36",
                              .allocator_settings = "",
                              .is_running = !distortion->tears_down,
                              .end = distortion->tears_down ? LOG_END_EXIT : LOG_END_NONE,
                              .end_ns = last->time_ns,
                              .rss_points = points};
    Row lines[] = {{.id = ROW_NONE},
                   {.id = SMALL_ROW},
                   {.id = ROW, .self = {.calls = last->calls, .live_bytes = last->live_bytes}}};
    if (story->process_detail)
        story->process_detail(&process, &lines[ROW]);
    Profile alone = {.is_complete = true,
                     .sample_interval_bytes = distortion->is_sampled ? INTERVAL_BYTES : 0,
                     .end_ns = last->time_ns,
                     .lines = lines,
                     .line_count = G_N_ELEMENTS(lines),
                     .processes = &process,
                     .process_count = 1};
    g_autoptr(GArray) rows = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(RowId)), &lines[ROW].id, 1);
    Judgement *judgement = process_judge.judge(&alone, rows);
    Cause verdict = judgement->verdict;
    process_judge.release(judgement);
    return verdict;
}

#define AMOUNT(name, formula)                                                                                \
    static double name(double t G_GNUC_UNUSED)                                                               \
    {                                                                                                        \
        return formula;                                                                                      \
    }

AMOUNT(steady, 100)
AMOUNT(little, 5)
AMOUNT(fills_slowly, 100 * fmin(t, 0.6))
AMOUNT(ramp, 100 * t)
AMOUNT(late_ramp, 70 + 200 * fmax(t - 0.84, 0))
AMOUNT(stairs, 20 * floor(t * 5.9))
AMOUNT(fills, 300 * fmin(t, 0.33))
AMOUNT(two_fills, 100 * (fmin(t, 0.4) + 4 * fmax(t - 0.93, 0)))
AMOUNT(stops_late, 100 * fmin(t, 0.8))
AMOUNT(creeps, 100 + 3 * t)
AMOUNT(fades, 100 * (1 - exp(-20 * fmax(t - 0.08, 0))))
AMOUNT(loads, 2000 * fmin(t, 0.05))
AMOUNT(teeth, 100 * fmod(round(t * STEPS), 24) / 24)
AMOUNT(raised_teeth, 20 + teeth(t))
AMOUNT(brief_peak, 5 + 100 * (t > 0.4 && t < 0.45))
AMOUNT(long_peak, 5 + 100 * (t > 0.2 && t < 0.75))

static void as_static_data(RssPoint *point, LineLevel *line G_GNUC_UNUSED, uint64_t bytes)
{
    point->static_data.bytes = amount_known(bytes);
}

/* Lines that are too small to be listed fill the rest between the two fills. */
static void with_small_lines(RssPoint *point, LineLevel *line G_GNUC_UNUSED, uint64_t bytes)
{
    double t = (double)point->calls / (STEPS * CALLS_PER_STEP);
    uint64_t added_bytes = t > 0.4 ? amount_scaled(bytes, (fmin(t, 0.93) - 0.4) * 50 / two_fills(t)) : 0;
    point->low_bytes = point->high_bytes = point->live_bytes = point->parts[PART_LIVE] += added_bytes;
    point->high_rss_bytes = point->rss_bytes += added_bytes;
}

/* RSS stays at the height of the teeth, and only their tops have a census. */
static void with_unsorted_troughs(RssPoint *point, LineLevel *line G_GNUC_UNUSED, uint64_t bytes)
{
    double t = (double)point->calls / (STEPS * CALLS_PER_STEP);
    point->parts[PART_REMAINDER] = amount_scaled(bytes, raised_teeth(23.0 / STEPS) / raised_teeth(t) - 1);
    point->high_rss_bytes = point->rss_bytes += point->parts[PART_REMAINDER];
}

static void as_locked(RssPoint *point G_GNUC_UNUSED, LineLevel *line, uint64_t bytes)
{
    line->locked_bytes = bytes;
}

static void with_memory_files(RssPoint *point, LineLevel *line G_GNUC_UNUSED, uint64_t bytes)
{
    point->facts.memory_file_bytes = amount_known(bytes);
}

static void in_python(ProfileProcess *process G_GNUC_UNUSED, Row *row)
{
    static const Location location = {.module_path = "/usr/bin/python3.11", .function = "map"};
    row->location = &location;
}

static void attached(ProfileProcess *process, Row *row G_GNUC_UNUSED)
{
    process->has_older_heap = true;
}

static void with_copies(ProfileProcess *process, Row *row G_GNUC_UNUSED)
{
    static ForkCopies copies;
    copies.bytes = rss_point_at(process->rss_points, STEPS)->rss_bytes;
    process->copies = &copies;
}

static void with_failure(ProfileProcess *process, Row *row G_GNUC_UNUSED)
{
    process->is_running = false;
    process->end = LOG_END_SIGNAL;
    process->end_code = SIGABRT;
    static LastFailure failure;
    failure = (LastFailure){.size_bytes = MIB, .time_ns = process->end_ns, .line = ROW};
    process->last_failure = &failure;
}

static void churn(ProfileProcess *process, Row *row, double cpu_share)
{
    uint64_t cpu_ns = rss_point_at(process->rss_points, STEPS)->facts.cpu_ns.value;
    row->self.short_lived_calls = amount_scaled(cpu_ns / FASTEST_PAIR_NS, cpu_share);
    row->self.calls += row->self.short_lived_calls;
}

static void with_much_churn(ProfileProcess *process, Row *row)
{
    churn(process, row, 0.5);
}

static void with_little_churn(ProfileProcess *process, Row *row)
{
    churn(process, row, 0.02);
}

static const Story stories[] = {
    {"a steady heap", steady, PART_LIVE, false, .verdict = CAUSE_HEALTHY},
    {"a leak", ramp, PART_LIVE, false, .verdict = CAUSE_LEAK},
    {"a leak that starts late", late_ramp, PART_LIVE, false, .verdict = CAUSE_LEAK},
    {"a leak in steps", stairs, PART_LIVE, false, .verdict = CAUSE_LEAK},
    {"a leak whose chief line rests for a time", two_fills, PART_LIVE, false, CAUSE_LEAK,
     .point_detail = with_small_lines},
    {"a cache that fills", fills, PART_LIVE, false, .verdict = CAUSE_PLATEAU},
    {"a cache with random keys", fades, PART_LIVE, false, .verdict = CAUSE_PLATEAU},
    {"a load", loads, PART_LIVE, true, .verdict = CAUSE_HEALTHY},
    {"a sawtooth", teeth, PART_LIVE, false, .verdict = CAUSE_HEALTHY},
    {"a brief peak", brief_peak, PART_LIVE, false, .verdict = CAUSE_SPIKE},
    {"a long peak", long_peak, PART_LIVE, false, .verdict = CAUSE_SPIKE},
    {"steady mappings", steady, PART_MAPPINGS, false, .verdict = CAUSE_HEALTHY},
    {"mappings that pile up", ramp, PART_MAPPINGS, false, .verdict = CAUSE_NON_HEAP},
    {"gaps", steady, PART_PINNED, false, .verdict = CAUSE_FRAGMENTATION},
    {"empty pages", steady, PART_RELEASABLE, false, .verdict = CAUSE_RETENTION},
    {"padding", steady, PART_PADDING, false, .verdict = CAUSE_BLOAT},
    {"copies after a fork", steady, PART_LIVE, false, CAUSE_BLOAT, .process_detail = with_copies},
    {"copies beside empty pages", steady, PART_RELEASABLE, false, CAUSE_RETENTION,
     .process_detail = with_copies},
    {"a pool that is nearly all in use", creeps, PART_MAPPINGS, false, .verdict = CAUSE_HEALTHY},
    {"locked mappings", steady, PART_MAPPINGS, false, CAUSE_NON_HEAP, .point_detail = as_locked},
    {"stacks", steady, PART_STACKS, false, .verdict = CAUSE_NON_HEAP},
    {"static data", ramp, PART_FILES, false, CAUSE_NON_HEAP, .point_detail = as_static_data},
    {"memory files", steady, PART_LIVE, false, CAUSE_NON_HEAP, .point_detail = with_memory_files},
    {"a steady Python heap", steady, PART_MAPPINGS, false, CAUSE_HEALTHY, .process_detail = in_python},
    {"a growing Python heap", ramp, PART_MAPPINGS, false, CAUSE_LEAK, .process_detail = in_python},
    {"a heap that is older than the log", steady, PART_OLDER, false, CAUSE_UNKNOWN,
     .process_detail = attached},
    {"a leak that ends in a failed call", ramp, PART_LIVE, false, CAUSE_FAILURE,
     .process_detail = with_failure},
    {"much churn", steady, PART_LIVE, true, CAUSE_CHURN, .process_detail = with_much_churn},
    {"little churn", steady, PART_LIVE, true, CAUSE_HEALTHY, .process_detail = with_little_churn},
    {"churn beside gaps", steady, PART_PINNED, true, CAUSE_FRAGMENTATION, .process_detail = with_much_churn},
};

static void check_stories(const Distortion *distortion)
{
    for (const Story *story = stories; story < stories + G_N_ELEMENTS(stories); story++) {
        Cause verdict = judge(story, distortion);
        if (verdict != story->verdict)
            fail_msg("%s is %s, with time x%g, size x%g, a stall of %g at %d and %d idle steps", story->name,
                     cause_name(verdict), distortion->time_scale, distortion->size_scale,
                     distortion->stall_steps, distortion->stall_step, distortion->idle_steps);
    }
}

static void each_history_gets_its_verdict(void **state G_GNUC_UNUSED)
{
    check_stories(&(Distortion){.time_scale = 1, .size_scale = 1});
}

static void a_trough_between_two_censuses_is_no_riddle_unless_it_lasts(void **state G_GNUC_UNUSED)
{
    const Story story = {"", raised_teeth, PART_LIVE, .point_detail = with_unsorted_troughs};
    assert_int_equal(judge(&story, &(Distortion){.time_scale = 1, .size_scale = 1}), CAUSE_HEALTHY);
    assert_int_equal(judge(&story, &(Distortion){.time_scale = 1, .size_scale = 1, .idle_steps = 3 * STEPS}),
                     CAUSE_UNKNOWN);
}

static void pace_and_scale_change_no_verdict(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(14);
    for (int i = 0; i < TRIALS; i++)
        check_stories(&(Distortion){
            exp2(g_rand_double_range(random, 0, 18)), exp2(g_rand_double_range(random, 0, 10)),
            g_rand_int_range(random, 0, STEPS), g_rand_double_range(random, 0, 5 * STEPS),
            g_rand_boolean(random) ? g_rand_int_range(random, 0, 3 * STEPS) : 0, .tears_down = false});
}

static void a_teardown_is_one_however_long_the_idle_time_after_it(void **state G_GNUC_UNUSED)
{
    for (int idle_steps = 0; idle_steps <= 4 * STEPS; idle_steps = idle_steps * 2 + 1) {
        Distortion ending = {.time_scale = 1, .size_scale = 1, .idle_steps = idle_steps, .tears_down = true};
        for (const Story *story = stories; story < stories + G_N_ELEMENTS(stories); story++) {
            Cause verdict = judge(story, &ending);
            /* A steady job between long idle times is a peak. */
            bool may_be_peak =
                (story->verdict == CAUSE_HEALTHY || story->verdict == CAUSE_CHURN) && idle_steps >= STEPS;
            if (verdict != story->verdict && !(may_be_peak && verdict == CAUSE_SPIKE))
                fail_msg("%s is %s after %d idle steps", story->name, cause_name(verdict), idle_steps);
        }
    }
}

static void in_a_heap_that_never_shrinks(RssPoint *point, LineLevel *line G_GNUC_UNUSED, uint64_t bytes)
{
    point->parts[PART_RELEASABLE] = 100 * MIB - bytes;
    point->high_rss_bytes = point->rss_bytes += point->parts[PART_RELEASABLE];
}

static void a_brief_last_idle_time_counts_only_if_much_is_still_held(void **state G_GNUC_UNUSED)
{
    Story story = {"", steady, PART_LIVE, .point_detail = in_a_heap_that_never_shrinks};
    Distortion ending = {.time_scale = 10, .size_scale = 1, .idle_steps = 5, .tears_down = true};
    assert_int_equal(judge(&story, &ending), CAUSE_HEALTHY);
    ending.kept_share = 0.5;
    assert_int_equal(judge(&story, &ending), CAUSE_RETENTION);
}

static void larger_once_all_is_freed(RssPoint *point, LineLevel *line G_GNUC_UNUSED, uint64_t bytes)
{
    point->parts[PART_REMAINDER] = bytes ? 0 : 140 * MIB;
    point->high_rss_bytes = point->rss_bytes += point->parts[PART_REMAINDER];
}

static void growth_that_hides_in_the_teardown_is_not_called_healthy(void **state G_GNUC_UNUSED)
{
    Story story = {"", steady, .part = PART_LIVE};
    Distortion ending = {.time_scale = 1, .size_scale = 1, .tears_down = true};
    assert_int_equal(judge(&story, &ending), CAUSE_HEALTHY);
    story.point_detail = larger_once_all_is_freed;
    assert_int_equal(judge(&story, &ending), CAUSE_UNKNOWN);
}

static void having_held_it_all(ProfileProcess *process, Row *row)
{
    process->peak_ns = process->end_ns;
    process->peak_bytes = row->self.peak_bytes = 140 * MIB;
}

static void
a_high_after_the_last_reading_is_a_spike_only_if_it_had_no_time_to_pass(void **state G_GNUC_UNUSED)
{
    Story story = {"", little, PART_LIVE, .point_detail = larger_once_all_is_freed,
                   .process_detail = having_held_it_all};
    Distortion ending = {.time_scale = 1, .size_scale = 1, .stall_step = STEPS + 1, .tears_down = true};
    assert_int_equal(judge(&story, &ending), CAUSE_SPIKE);
    ending.stall_steps = 50;
    assert_int_equal(judge(&story, &ending), CAUSE_UNKNOWN);
}

/* All along, 40 MiB go to lines that are too small to be listed, and to one that is just large enough. */
static void with_spread_growth(RssPoint *point, LineLevel *line G_GNUC_UNUSED, uint64_t bytes G_GNUC_UNUSED)
{
    uint64_t small_bytes = point->calls * MIB / STEPS / CALLS_PER_STEP;
    LineLevel small = {SMALL_ROW, .live_bytes = small_bytes, .low_bytes = small_bytes,
                       .resident_bytes = small_bytes};
    g_array_append_val(point->lines, small);
    point->low_bytes = point->high_bytes = point->live_bytes = point->parts[PART_LIVE] += 40 * small_bytes;
    point->high_rss_bytes = point->rss_bytes += 40 * small_bytes;
}

static void growth_is_not_spread_if_a_line_that_has_stopped_has_most_of_it(void **state G_GNUC_UNUSED)
{
    Story story = {"", fills_slowly, PART_LIVE, .point_detail = with_spread_growth};
    assert_int_equal(judge(&story, &(Distortion){.time_scale = 1, .size_scale = 1}), CAUSE_PLATEAU);
    assert_int_equal(judge(&story, &(Distortion){.time_scale = 1, .size_scale = 0.5}), CAUSE_LEAK);
}

/* The usual interval, with many readings and with few. `unknown` is never wrong, but must not be the rule. */
static void samples_give_the_right_verdict_or_none(void **state G_GNUC_UNUSED)
{
    static const struct {
        Story story;
        double size_scale;
        int least_right;
    } cases[] = {
        {{"a steady heap", steady, .verdict = CAUSE_HEALTHY, .replaced_share = 0.05}, 0.3, TRIALS * 3 / 4},
        {{"a cache that fills", fills, .verdict = CAUSE_PLATEAU, .replaced_share = 0.05}, 0.3, TRIALS},
        {{"a cache that fills late", stops_late, .verdict = CAUSE_PLATEAU, .replaced_share = 0.01},
         0.4,
         TRIALS},
        {{"a leak", ramp, .verdict = CAUSE_LEAK}, 0.15, TRIALS},
        {{"a small leak", ramp, .verdict = CAUSE_LEAK}, 0.08, TRIALS * 9 / 10},
        {{"a leak of a few samples", ramp, .verdict = CAUSE_LEAK}, 0.03, 0},
        {{"a leak in a working set", creeps, .verdict = CAUSE_LEAK, .replaced_share = 0.05}, 1, 0},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(17);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int right_count = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            Cause verdict =
                judge(&cases[i].story, &(Distortion){1, cases[i].size_scale, .reading_steps = trial % 2 * 6,
                                                     .is_sampled = true, .sampling = random});
            if (verdict != cases[i].story.verdict && verdict != CAUSE_UNKNOWN)
                fail_msg("%s is %s in trial %d", cases[i].story.name, cause_name(verdict), trial);
            right_count += verdict != CAUSE_UNKNOWN;
        }
        assert_in_range(right_count, cases[i].least_right, TRIALS);
    }
}

/* Another line makes all the calls and keeps nothing, so it lends no noise to the few samples that stay. */
static void with_few_survivors(RssPoint *point, LineLevel *line, uint64_t bytes)
{
    point->bytes = point->calls * BLOCK_BYTES;
    point->live_bytes = point->low_bytes = point->high_bytes = line->live_bytes = bytes ? 2 * MIB : 0;
    point->live_blocks = line->live_blocks = line->calls = line->live_bytes / BLOCK_BYTES;
    point->parts[PART_REMAINDER] = 100 * MIB - bytes;
    point->high_rss_bytes = point->rss_bytes += point->parts[PART_REMAINDER];
}

static void the_end_of_a_few_samples_is_a_teardown(void **state G_GNUC_UNUSED)
{
    Story story = {"", steady, PART_PINNED, .point_detail = with_few_survivors};
    Distortion ending = {.time_scale = 1, .size_scale = 1, .tears_down = true, .is_sampled = true};
    assert_int_equal(judge(&story, &ending), CAUSE_FRAGMENTATION);
}

static void a_busy_shutdown_is_no_plateau(void **state G_GNUC_UNUSED)
{
    Story story = {"", stops_late, .part = PART_LIVE};
    Distortion ending = {.time_scale = 1, .size_scale = 1, .tears_down = true};
    assert_int_equal(judge(&story, &ending), CAUSE_PLATEAU);
    ending.busy_steps = STEPS / 5;
    assert_int_equal(judge(&story, &ending), CAUSE_LEAK);
}

static void growth_that_ends_in_idleness_is_a_load_only_without_waiting(void **state G_GNUC_UNUSED)
{
    Distortion idle = {.time_scale = 1, .size_scale = 1, .idle_steps = STEPS};
    assert_int_equal(judge(&(Story){"", ramp, PART_LIVE, .never_waits = true}, &idle), CAUSE_HEALTHY);
    assert_int_equal(judge(&(Story){"", ramp, PART_LIVE, .never_waits = false}, &idle), CAUSE_LEAK);
}

AMOUNT(slows_down, 400 * fmin(t, 0.2) + 100 * t)
AMOUNT(stops_before_the_end, 20 * floor(fmin(t, 0.87) * 9.2))

static void a_load_may_slow_down_and_may_leave_some_work_to_do(void **state G_GNUC_UNUSED)
{
    Distortion idle = {.time_scale = 1, .size_scale = 1, .idle_steps = STEPS};
    Distortion busy = {.time_scale = 1, .size_scale = 1};
    Amount *const amounts[] = {slows_down, stops_before_the_end};
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++) {
        assert_int_equal(judge(&(Story){"", amounts[i], PART_LIVE, .never_waits = true}, &idle),
                         CAUSE_HEALTHY);
        assert_int_equal(judge(&(Story){"", amounts[i], PART_LIVE, .never_waits = true}, &busy), CAUSE_LEAK);
        assert_int_equal(judge(&(Story){"", amounts[i], PART_LIVE, .never_waits = false}, &idle), CAUSE_LEAK);
    }
}

static void was_seen_awake(ProfileProcess *process, Row *row G_GNUC_UNUSED)
{
    process->scans.awake_until_ns = process->end_ns;
}

AMOUNT(has_a_slow_stretch, 100 * fmin(t, 0.1) + 60 * fmin(t, 0.6) + 400 * fmax(t - 0.6, 0))

/* These get a tenth of a core, so the few idle steps are long beside their work. */
static void a_load_that_was_seen_awake_is_one_however_often_it_waited(void **state G_GNUC_UNUSED)
{
    Distortion idle = {.time_scale = 1, .size_scale = 1, .idle_steps = STEPS / 20};
    Amount *const amounts[] = {ramp, has_a_slow_stretch};
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++) {
        Story story = {"", amounts[i], PART_LIVE, .never_waits = false};
        assert_int_equal(judge(&story, &idle), CAUSE_LEAK);
        story.process_detail = was_seen_awake;
        assert_int_equal(judge(&story, &idle), CAUSE_HEALTHY);
    }
}

static void a_long_last_interval_is_part_of_a_load_unless_it_has_waits(void **state G_GNUC_UNUSED)
{
    RssPoint history[] = {
        {.facts = {.cpu_ns = amount_known(0), .wait_count = amount_known(300)}},
        {.time_ns = 100,
         .is_from_outside = true,
         .facts = {.cpu_ns = amount_known(20), .wait_count = amount_known(300)}},
        {.time_ns = 900, .facts = {.cpu_ns = amount_known(21), .wait_count = amount_known(303)}}};
    GPtrArray points = {(void *[]){&history[0], &history[1], &history[2]}, G_N_ELEMENTS(history)};
    assert_true(work_goes_on_until(&points, 1));
    history[2].facts.wait_count.value = 400;
    assert_false(work_goes_on_until(&points, 1));
    history[1].facts.cpu_ns.value = 90;
    assert_true(work_goes_on_until(&points, 1));
}

/* It gets a quarter of a core, and in every other interval waits often, for `waiting_ns` in all. */
static bool is_busy_on_a_full_machine(uint64_t waiting_ns)
{
    enum { COUNT = 20, CPU_NS = 100 };
    RssPoint history[COUNT];
    void *points[COUNT];
    for (uint64_t i = 0; i < COUNT; i++) {
        history[i] =
            (RssPoint){.time_ns = i * 4 * CPU_NS + i / 2 * waiting_ns,
                       .facts = {.cpu_ns = amount_known(i * CPU_NS), .wait_count = amount_known(i / 2 * 50)}};
        points[i] = &history[i];
    }
    return work_has_no_waiting(&(GPtrArray){points, COUNT}, COUNT - 1, 0);
}

static void waits_that_take_no_time_are_no_waiting_for_work(void **state G_GNUC_UNUSED)
{
    assert_true(is_busy_on_a_full_machine(10));
    assert_false(is_busy_on_a_full_machine(2000));
}

static void time_without_a_wait_counts_only_on_the_processor(void **state G_GNUC_UNUSED)
{
    RssPoint before = {.facts = {.cpu_ns = amount_known(0), .wait_count = amount_known(5)}};
    RssPoint after = {.time_ns = 100, .facts = {.cpu_ns = amount_known(30), .wait_count = amount_known(5)}};
    assert_int_equal(work_own_ns(&before, &after), 30);
    RssPoint last = {.time_ns = 500, .facts = {.cpu_ns = amount_known(60), .wait_count = amount_known(9)}};
    assert_int_equal(work_lost_ns(&(GPtrArray){(void *[]){&before, &after, &last}, 3}), 140);
    RssPoint far = {.time_ns = UINT64_MAX - 1, .facts = after.facts};
    RssPoint end = {.time_ns = UINT64_MAX, .facts = last.facts};
    assert_int_equal(work_lost_ns(&(GPtrArray){(void *[]){&before, &far, &end}, 3}), (uint64_t)1 << 63);
    after.is_from_outside = true;
    assert_int_equal(work_own_ns(&before, &after), 100);
    after.is_from_outside = false;
    after.facts.wait_count.value++;
    assert_int_equal(work_own_ns(&before, &after), 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_history_gets_its_verdict),
        cmocka_unit_test(a_trough_between_two_censuses_is_no_riddle_unless_it_lasts),
        cmocka_unit_test(pace_and_scale_change_no_verdict),
        cmocka_unit_test(a_teardown_is_one_however_long_the_idle_time_after_it),
        cmocka_unit_test(a_brief_last_idle_time_counts_only_if_much_is_still_held),
        cmocka_unit_test(time_without_a_wait_counts_only_on_the_processor),
        cmocka_unit_test(growth_that_hides_in_the_teardown_is_not_called_healthy),
        cmocka_unit_test(a_high_after_the_last_reading_is_a_spike_only_if_it_had_no_time_to_pass),
        cmocka_unit_test(growth_is_not_spread_if_a_line_that_has_stopped_has_most_of_it),
        cmocka_unit_test(samples_give_the_right_verdict_or_none),
        cmocka_unit_test(the_end_of_a_few_samples_is_a_teardown),
        cmocka_unit_test(a_busy_shutdown_is_no_plateau),
        cmocka_unit_test(a_load_that_was_seen_awake_is_one_however_often_it_waited),
        cmocka_unit_test(a_load_may_slow_down_and_may_leave_some_work_to_do),
        cmocka_unit_test(a_long_last_interval_is_part_of_a_load_unless_it_has_waits),
        cmocka_unit_test(waits_that_take_no_time_are_no_waiting_for_work),
        cmocka_unit_test(growth_that_ends_in_idleness_is_a_load_only_without_waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
