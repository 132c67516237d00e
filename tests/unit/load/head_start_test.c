/* A loader that reads a log as it grows gives the result of the finished log, or says that it cannot. */
#include "analyzer/load/loader.h"
#include "tests/unit/log/log_builder.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

#include <cmocka.h>

#define MS ((uint64_t)1000000)
#define MIB ((uint64_t)1 << 20)

typedef struct {
    LogBuilder log;
    char *paths[2];
    int writer_fd;
    uint32_t call_count;
    Loader *loader;
} Run;

static void add_reading(Run *run, ChunkKind kind, uint64_t time_ms, uint64_t rss_mib)
{
    ReadingPayload totals = {rss_mib * MIB, rss_mib * MIB, rss_mib * MIB,
                             .flags = kind == CHUNK_OUTSIDE_READING ? READING_FROM_OUTSIDE : 0};
    log_builder_add(&run->log,
                    (ChunkHeader){.kind = kind, .payload_bytes = sizeof totals, .time_ns = time_ms * MS},
                    &totals);
}

static void add_call(Run *run, uint64_t time_ms)
{
    RawEvent call = {raw_head(RAW_ALLOCATE, 0x10000 + run->call_count * 32),
                     raw_block_body(RAW_STACK_ROOT, 8)};
    log_builder_add_events(&run->log, 0, time_ms * MS,
                           (EventsHeader){.first_event = run->call_count++, .next_stack = 2, .tid = 100},
                           &call, 1);
}

static LogSet *write_log(const Run *run)
{
    assert_int_equal(pwrite(run->writer_fd, run->log.bytes->data, run->log.bytes->len, 0),
                     run->log.bytes->len);
    return log_set_choose((const char *const *)run->paths, false, NULL);
}

static void read_round(const Run *run)
{
    log_set_free(write_log(run));
    while (!loader_read(run->loader, G_USEC_PER_SEC))
        continue;
}

static void begin(Run *run)
{
    *run = (Run){.log = log_builder_start()};
    run->writer_fd = g_file_open_tmp(NULL, run->paths, NULL);
    assert_int_equal(fcntl(run->writer_fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK}), 0);
    g_autoptr(LogSet) logs = write_log(run);
    run->loader = loader_new(
        logs, &(LoadOptions){(const char *const *)run->paths, .is_head_start = true, .range = RANGE_WHOLE},
        NULL);
}

/* Its calls, and its points. NULL if the loader is spoilt. */
static char *describe_result(Loader *loader)
{
    while (!loader_read(loader, G_USEC_PER_SEC))
        continue;
    g_autoptr(Builder) builder = NULL;
    const View *view = loader_result(loader, &builder, NULL);
    assert_int_equal(!view, loader_is_spoilt(loader));
    if (!view)
        return NULL;
    const ProfileProcess *process = view->profile->processes;
    GString *text = g_string_new("");
    g_string_printf(text, "%ju calls", (uintmax_t)process->calls);
    for (guint i = 0; i < process->rss_points->len; i++) {
        const RssPoint *point = rss_point_at(process->rss_points, i);
        g_string_append_printf(text, ", %ju: %ju of %ju", (uintmax_t)point->time_ns,
                               (uintmax_t)point->live_bytes, (uintmax_t)point->rss_bytes);
    }
    return g_string_free(text, FALSE);
}

/* Returns whether the head start held. */
static bool finish(Run *run)
{
    log_set_free(write_log(run));
    close(run->writer_fd);
    g_autoptr(LogSet) logs = log_set_choose((const char *const *)run->paths, false, NULL);
    g_autoptr(Loader) afresh = loader_new(logs, &(LoadOptions){.range = RANGE_WHOLE}, NULL);
    loader_conclude(run->loader, logs);
    g_autofree char *expected = describe_result(afresh);
    g_autofree char *actual = describe_result(run->loader);
    if (actual)
        assert_string_equal(actual, expected);
    loader_free(run->loader);
    g_byte_array_unref(run->log.bytes);
    g_unlink(run->paths[0]);
    g_free(run->paths[0]);
    return actual;
}

/* Whether a reading from outside counts depends on how soon the recorder's next follows, if one does. */
static void rounds_at_any_moments_give_the_result_of_the_finished_log(void **state G_GNUC_UNUSED)
{
    for (guint32 seed = 0; seed < 20; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Run run;
        begin(&run);
        for (uint64_t time_ms = 1; time_ms < 3000; time_ms += (uint64_t)g_rand_int_range(random, 1, 60)) {
            int choice = g_rand_int_range(random, 0, 4);
            if (choice < 2)
                add_reading(&run, choice ? CHUNK_READING : CHUNK_OUTSIDE_READING, time_ms, time_ms / 10 + 1);
            else if (choice == 2)
                add_call(&run, time_ms);
            else
                read_round(&run);
        }
        assert_true(finish(&run));
    }
}

/* It has then read up to the reading at 20 ms. */
static void begin_and_read_ahead(Run *run)
{
    begin(run);
    add_call(run, 10);
    add_reading(run, CHUNK_READING, 20, 5);
    read_round(run);
    read_round(run);
    read_round(run);
}

static void a_fact_that_comes_too_late_spoils_it(void **state G_GNUC_UNUSED)
{
    Run run;
    for (uint64_t time_ms = 15; time_ms <= 25; time_ms += 10) {
        begin_and_read_ahead(&run);
        add_call(&run, time_ms);
        assert_int_equal(finish(&run), time_ms > 20);

        begin_and_read_ahead(&run);
        add_reading(&run, CHUNK_OUTSIDE_READING, time_ms, 9);
        assert_int_equal(finish(&run), time_ms > 20);
    }
    begin_and_read_ahead(&run);
    log_builder_add(&run.log, (ChunkHeader){.kind = CHUNK_PAUSED, .time_ns = 30 * MS}, "");
    assert_false(finish(&run));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounds_at_any_moments_give_the_result_of_the_finished_log),
        cmocka_unit_test(a_fact_that_comes_too_late_spoils_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
