/* A log that is folded at any points gives the figures of the whole log. */
#include "analyzer/fold/fold.h"
#include "analyzer/load/loader.h"
#include "analyzer/log/checkpoint_store.h"
#include "analyzer/log/heap_scans.h"
#include "tests/unit/fold/random_log.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

#include <cmocka.h>

enum { SEEDS = 40 };

typedef struct {
    char *paths[2];
    int fd;
    uint64_t size_bytes;
} Log;

static Log write_log(uint32_t seed)
{
    LogBuilder builder = random_log_make(seed);
    Log log = {.size_bytes = builder.bytes->len};
    log.fd = g_file_open_tmp(NULL, log.paths, NULL);
    assert_int_equal(write(log.fd, builder.bytes->data, log.size_bytes), log.size_bytes);
    g_byte_array_unref(builder.bytes);
    return log;
}

static void remove_log(Log *log)
{
    close(log->fd);
    g_unlink(log->paths[0]);
    g_free(log->paths[0]);
}

static CheckpointStore *open_store(const Log *log)
{
    StoreOutcome outcome = STORE_BUSY;
    CheckpointStore *store = checkpoint_store_open(log->paths[0], 0, 1 << 20, &outcome);
    assert_int_equal(outcome, STORE_OPENED);
    return store;
}

static void fold(const Log *log, uint64_t end_offset, uint64_t history_bytes)
{
    g_autoptr(CheckpointStore) store = open_store(log);
    g_autoptr(LogFile) file = log_file_open_to_fold(log->paths[0]);
    g_autoptr(Checkpoint) checkpoint = fold_log(file, &(FoldPlan){end_offset, history_bytes, NULL});
    assert_non_null(checkpoint);
    assert_int_equal(checkpoint_store_commit(store, checkpoint), 0);
}

G_GNUC_PRINTF(2, 3) static void say(GPtrArray *facts, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(facts, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* Which figures must be the same. The others are lost for a thread that shares its number, or in a range. */
typedef enum { COMPARE_SUMS, COMPARE_PEAKS, COMPARE_ALL } Comparison;

static void say_figures(GPtrArray *facts, const char *name, const Figures *figures, Comparison comparison)
{
    if (!figures->calls && !figures->live_bytes)
        return;
    say(facts, "%s: %" PRIu64 " calls, %" PRIu64 " B; live %" PRIu64 ", %" PRIu64 " B", name, figures->calls,
        figures->bytes, figures->live_blocks, figures->live_bytes);
    if (comparison >= COMPARE_PEAKS)
        say(facts, "%s: peak %" PRIu64 ", %" PRIu64 " B; %" PRIu64 " ticks", name, figures->peak_blocks,
            figures->peak_bytes, figures->lifetime_ticks);
    if (comparison == COMPARE_ALL)
        say(facts, "%s: %" PRIu64 " short-lived", name, figures->short_lived_calls);
}

static void say_bins(GPtrArray *facts, const char *name, const char *of, const Histogram *histogram)
{
    for (uint32_t i = 0; i < histogram->length; i++)
        if (histogram->bins[i].count)
            say(facts, "%s: %s %u: %" PRIu64 ", %" PRIu64, name, of, histogram->first + i,
                histogram->bins[i].count, histogram->bins[i].sum);
}

static void say_row(GPtrArray *facts, const Row *row, Comparison comparison)
{
    const char *name = row->kind == GROUP_TAG ? row->label ?: "no tag"
                       : row->location        ? row->location->function
                                              : "?";
    say_figures(facts, name, &row->self, comparison);
    if (row->self.calls || row->self.live_bytes)
        say(facts, "%s: gain %" PRId64, name, row_gain_bytes(row));
    if (comparison == COMPARE_SUMS || !row->self.calls)
        return;
    say_bins(facts, name, "sizes", &row->details.sizes);
    say_bins(facts, name, "lifetimes", &row->details.lifetimes);
    say(facts, "%s: %" PRIu64 " aligned, %" PRIu64 " reallocs", name, row->details.aligned_calls,
        details_growth_of(&row->details, GROWTH_BY_REALLOC)->steps);
}

static void say_process(GPtrArray *facts, const ProfileProcess *process, GArray *known,
                        const StackTable *stacks)
{
    say(facts, "peak of %" PRIu64 " B at %" PRIu64 "; RSS %" PRIu64 "; ends at %" PRIu64, process->peak_bytes,
        process->peak_ns, process->peak_rss_bytes, process->end_ns);
    for (guint i = 0; i < process->mapped_stacks->len; i++) {
        const MappedStack *mapped = &g_array_index(process->mapped_stacks, MappedStack, i);
        say(facts, "%" PRIx64 " maps %" PRIu64 ", %" PRIu64 " B",
            stack_fingerprint(stacks, mapped->stack, known), mapped->calls, mapped->bytes);
    }
    for (guint i = 0; process->failed_lines && i < process->failed_lines->len; i++) {
        const FailedLine *line = &g_array_index(process->failed_lines, FailedLine, i);
        say(facts, "%" PRIu64 " failures of up to %" PRIu64 " B", line->calls, line->largest_bytes);
    }
    Cell sum = {0};
    for (guint i = 0; i < process->history->cells->len; i++)
        cell_add(&sum, history_cell(process->history, i));
    say(facts, "cells: %" PRIu64 " calls, %" PRIu64 " B, %" PRId64, sum.calls, sum.bytes,
        sum.live_change_bytes);
}

static int compare_texts(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static GPtrArray *describe(const View *view, Comparison comparison)
{
    const Profile *profile = view->profile;
    GPtrArray *facts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    assert_true(profile->is_complete);
    say_figures(facts, "all", &profile->totals, comparison);
    for (uint32_t i = 0; i < profile->stack_count; i++) {
        g_autofree char *name = g_strdup_printf(
            "%" PRIx64, stack_fingerprint(profile->stack_table, profile->stacks[i].stack, known));
        say_figures(facts, name, &profile->stacks[i].figures, comparison);
    }
    for (RowId id = 1; id < profile->line_count; id++)
        say_row(facts, &profile->lines[id], comparison);
    for (RowId id = 1; id < view->group_count; id++)
        say_row(facts, &view->groups[id], comparison);
    for (uint32_t i = 0; i < MIN(profile->thread_count, PAST_LAST_THREAD); i++)
        say(facts, "thread %u, %s: %" PRIu64, profile->threads[i].tid, profile->threads[i].name,
            profile->threads[i].calls);
    if (comparison != COMPARE_SUMS)
        say_process(facts, profile_lead(profile), known, profile->stack_table);
    g_ptr_array_sort(facts, compare_texts);
    return facts;
}

typedef struct {
    GPtrArray *facts;
    ProfileProcess process; /* without its lists */
    uint32_t thread_count;
} Result;

static Result load(const Log *log, TimeRange range, CellKind cells, Comparison comparison)
{
    g_autoptr(LogSet) logs = log_set_choose((const char *const *)log->paths, false, NULL);
    LoadOptions options = {
        .symbols.sysroot = "/nonexistent", .range = range, .cells = cells, .selection.group = GROUP_TAG};
    g_autoptr(Loader) loader = loader_new(logs, &options, NULL);
    while (!loader_read(loader, G_USEC_PER_SEC))
        continue;
    Builder *builder = NULL;
    const View *view = loader_result(loader, &builder, NULL);
    assert_non_null(view);
    Result result = {describe(view, comparison), *profile_lead(view->profile), view->profile->thread_count};
    builder_free(builder);
    return result;
}

static void assert_same(Result whole, Result folded)
{
    for (guint i = 0; i < MIN(whole.facts->len, folded.facts->len); i++)
        assert_string_equal(whole.facts->pdata[i], folded.facts->pdata[i]);
    assert_int_equal(whole.facts->len, folded.facts->len);
    assert_true(whole.facts->len > 20);
    g_ptr_array_unref(folded.facts);
}

static void random_folds_leave_every_total_and_line(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        Log log = write_log(seed);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        CellKind cells = seed % 3 ? CELLS_OF_CHANGES : CELLS_OF_LIFETIMES;
        Comparison comparison = seed % 4 == 1 ? COMPARE_PEAKS : COMPARE_ALL;
        Result whole = load(&log, RANGE_WHOLE, cells, comparison);
        assert_true((whole.thread_count > PAST_LAST_THREAD) == (comparison == COMPARE_PEAKS));
        for (uint64_t offset = 0; offset < log.size_bytes;) {
            offset += (uint64_t)g_rand_int_range(random, 2000, (gint32)log.size_bytes / 2);
            fold(&log, offset, g_rand_boolean(random) ? 1 : 1 << 20);
            Result folded = load(&log, RANGE_WHOLE, cells, comparison);
            assert_true(folded.process.folded_ns > 0);
            assert_same(whole, folded);
        }
        g_autoptr(CheckpointStore) store = open_store(&log);
        assert_int_equal(checkpoint_store_compact(store), 0);
        assert_same(whole, load(&log, RANGE_WHOLE, cells, comparison));
        g_ptr_array_unref(whole.facts);
        remove_log(&log);
    }
}

/* A waypoint at a reading lies between two ticks, so the whole log can be cut at the same place. */
static void a_range_in_the_past_is_exact_from_the_waypoint_before_it(void **state)
{
    (void)state;
    unsigned compared_count = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed += 2) {
        Log whole = write_log(seed);
        Log log = write_log(seed);
        fold(&log, log.size_bytes / 4 * 3, 1 << 20);
        TimeRange range = RANGE_WHOLE;
        range.from.time_ns = (uint64_t)(20 + seed * 2) * 1000000;
        Result folded = load(&log, range, CELLS_OF_CHANGES, COMPARE_SUMS);
        assert_in_range(folded.process.start_ns, 1, range.from.time_ns);
        range.from.time_ns = folded.process.start_ns;
        if (range.from.time_ns % 2) {
            Result exact = load(&whole, range, CELLS_OF_CHANGES, COMPARE_SUMS);
            assert_same(exact, folded);
            folded.facts = exact.facts;
            compared_count++;
        }
        g_ptr_array_unref(folded.facts);
        remove_log(&whole);
        remove_log(&log);
    }
    assert_true(compared_count >= 3);
}

static uint64_t count_events(LogFile *file)
{
    g_autoptr(StackTable) stacks = stack_table_new();
    g_autoptr(LogReader) reader = log_reader_new(file, 0, stacks);
    uint64_t count = 0;
    for (Batch batch; log_reader_next(reader, &batch);)
        count += batch.kind == BATCH_EVENTS ? batch.event_count : 0;
    return count;
}

/* The log is smaller than the unit in which space is given back, so the test punches the hole. */
static void a_reader_that_is_outrun_says_so_and_sees_no_damage(void **state)
{
    (void)state;
    Log log = write_log(0);
    g_autoptr(LogFile) early = log_file_open(log.paths[0], NULL);
    uint64_t count = count_events(early);
    fold(&log, log.size_bytes, 1);
    assert_int_equal(fallocate(log.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 8192, 8192), 0);
    assert_in_range(count_events(early), 1, count - 1);
    assert_true(log_file_is_outrun(early));
    assert_int_equal(log_file_info(early)->losses->len, 0);
    remove_log(&log);
}

static void a_damaged_checkpoint_makes_the_log_incomplete(void **state)
{
    (void)state;
    Log log = write_log(0);
    fold(&log, log.size_bytes / 2, 1);
    assert_int_equal(pwrite(log.fd, "wrong", 5, lseek(log.fd, 0, SEEK_END) - 100), 5);
    g_autoptr(LogFile) file = log_file_open(log.paths[0], NULL);
    assert_true(count_events(file) > 0);
    assert_true(log_file_info(file)->is_damaged);
    remove_log(&log);
}

static void damage_is_remembered_after_it_has_been_folded_away(void **state)
{
    (void)state;
    Log log = write_log(0);
    assert_int_equal(pwrite(log.fd, "wrong", 5, 4000), 5);
    fold(&log, log.size_bytes / 2, 1);
    fold(&log, log.size_bytes, 1);
    g_autoptr(CheckpointStore) store = open_store(&log);
    assert_int_equal(checkpoint_store_compact(store), 0);
    g_autoptr(LogFile) file = log_file_open(log.paths[0], NULL);
    assert_true(log_file_info(file)->is_damaged);
    remove_log(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_folds_leave_every_total_and_line),
        cmocka_unit_test(a_range_in_the_past_is_exact_from_the_waypoint_before_it),
        cmocka_unit_test(a_reader_that_is_outrun_says_so_and_sees_no_damage),
        cmocka_unit_test(a_damaged_checkpoint_makes_the_log_incomplete),
        cmocka_unit_test(damage_is_remembered_after_it_has_been_folded_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
