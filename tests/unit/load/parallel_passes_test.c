/*
 * Long processes that are read at once give what they give one by one, which is how a followed log is read.
 */
#include "analyzer/load/loader.h"
#include "analyzer/profile/call_tree.h"
#include "tests/unit/log/log_builder.h"

#include <glib/gstdio.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

#include <cmocka.h>

enum { WORKERS = 5, CHUNKS = 9, CHUNK_EVENTS = 32 << 10, FRAMES = 40, PLACES = 1000 };

typedef struct {
    LogBuilder log;
    int events_per_stack;
    uint64_t offsets[WORKERS][CHUNKS];
} Run;

/* New stacks come all through, and some are those of other workers. */
static uint32_t make_events(const Run *run, GRand *random, RawEvent *events, uint32_t count,
                            uint32_t next_stack)
{
    for (; count < CHUNK_EVENTS; count++) {
        uint64_t address = 0x10000 + (uint64_t)g_rand_int_range(random, 0, PLACES) * 256;
        uint32_t stack = (uint32_t)g_rand_int_range(random, 0, (int)next_stack);
        int choice = g_rand_int_range(random, 0, run->events_per_stack);
        if (!choice)
            events[count] =
                (RawEvent){raw_head(RAW_NODE, (uint64_t)g_rand_int_range(random, 1, FRAMES)), stack};
        else if (choice % 2)
            events[count] =
                (RawEvent){raw_head(RAW_ALLOCATE, address), raw_block_body(stack, (uint64_t)choice % 200)};
        else
            events[count] = (RawEvent){raw_head(RAW_FREE, address), 0};
        next_stack += !choice;
    }
    return next_stack;
}

static void add_worker(Run *run, uint32_t worker, GRand *random)
{
    ProcessPayload process = {.pid = 101 + worker, .parent_pid = 100, .is_fork = true};
    log_builder_add(
        &run->log,
        (ChunkHeader){.kind = CHUNK_PROCESS, .process = worker + 1, .payload_bytes = sizeof process},
        &process);
    g_autofree RawEvent *events = g_new(RawEvent, CHUNK_EVENTS);
    EventsHeader start = {.next_stack = RAW_STACK_FIRST, .tid = process.pid};
    for (uint32_t chunk = 0; chunk < CHUNKS; chunk++, start.first_event += CHUNK_EVENTS) {
        for (uint32_t i = 0; i < FRAMES; i++)
            events[i] = (RawEvent){raw_head(RAW_FRAME, 0x1000 + i), (uint64_t)1 << 32 | i};
        uint32_t next_stack = make_events(run, random, events, FRAMES, start.next_stack);
        uint64_t offset =
            log_builder_add_events(&run->log, 0, (uint64_t)chunk << 20, start, events, CHUNK_EVENTS);
        ((ChunkHeader *)(void *)(run->log.bytes->data + offset))->process = worker + 1;
        run->offsets[worker][chunk] = offset;
        start.next_stack = next_stack;
    }
}

static Run *run_new(int events_per_stack)
{
    Run *run = g_new(Run, 1);
    run->events_per_stack = events_per_stack;
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    run->log = log_builder_start();
    for (uint32_t worker = 0; worker < WORKERS; worker++)
        add_worker(run, worker, random);
    log_builder_reseal(run->log.bytes->data, run->log.bytes->len);
    return run;
}

static int set_up(void **state)
{
    *state = run_new(2000);
    return 0;
}

static int tear_down(void **state)
{
    g_byte_array_unref(((Run *)*state)->log.bytes);
    g_free(*state);
    return 0;
}

static void describe_figures(GString *text, const Figures *figures)
{
    g_string_append_printf(text, " %ju %ju %ju %ju %ju %ju\n", (uintmax_t)figures->calls,
                           (uintmax_t)figures->bytes, (uintmax_t)figures->peak_bytes,
                           (uintmax_t)figures->live_bytes, (uintmax_t)figures->max_live_bytes,
                           (uintmax_t)figures->lifetime_ticks);
}

typedef struct {
    char *facts; /* which name no id */
    char *ids;
} Result;

static Result describe(const View *view)
{
    const Profile *profile = view->profile;
    GString *facts = g_string_new(profile->is_complete ? "complete\n" : "incomplete\n");
    GString *ids = g_string_new("");
    for (uint32_t i = 0; i < profile->process_count; i++)
        g_string_append_printf(facts, "%u: %ju\n", profile->processes[i].pid,
                               (uintmax_t)profile->processes[i].peak_bytes);
    for (const StackTotal *total = view->stacks; total < view->stacks + view->stack_count; total++) {
        g_string_append_printf(ids, "%u %u\n", total->stack, total->line);
        describe_figures(facts, &total->figures);
        describe_figures(facts, &view->lines[total->line].self);
    }
    CallTree *tree = call_tree_new(view, (TreeStyle){0}, NULL);
    call_tree_grow(tree, 200);
    for (guint i = 1; i < tree->nodes->len; i++)
        g_string_append_printf(facts, "%s under %u\n", call_tree_node(tree, i)->frame->function,
                               call_tree_node(tree, i)->parent->id);
    call_tree_free(tree);
    return (Result){g_string_free(facts, FALSE), g_string_free(ids, FALSE)};
}

static Result load(const char *const *paths, LoadOptions options, gint64 step_us)
{
    g_autoptr(LogSet) logs = log_set_choose(paths, false, NULL);
    g_autoptr(Loader) loader = loader_new(logs, &options, NULL);
    while (!loader_read(loader, step_us))
        continue;
    g_autoptr(Builder) builder = NULL;
    return describe(loader_result(loader, &builder, NULL));
}

static void assert_same_as_one_by_one(const Run *run, LoadOptions options, const char *start)
{
    char *paths[2] = {0};
    close(g_file_open_tmp(NULL, paths, NULL));
    assert_true(g_file_set_contents_full(paths[0], (const char *)run->log.bytes->data, run->log.bytes->len,
                                         G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    Result results[3] = {load((const char *const *)paths, options, G_USEC_PER_SEC),
                         load((const char *const *)paths, options, 200)};
    options.followed = (const char *const *)paths;
    results[2] = load(options.followed, options, G_USEC_PER_SEC);
    assert_true(g_str_has_prefix(results[0].facts, start));
    assert_string_equal(results[0].facts, results[2].facts);
    assert_string_equal(results[0].facts, results[1].facts);
    assert_string_equal(results[0].ids, results[1].ids);
    /* Only the numbering shows that they were read together. */
    assert_int_equal(g_str_equal(results[0].ids, results[2].ids), run->events_per_stack < 64);
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++) {
        g_free(results[i].facts);
        g_free(results[i].ids);
    }
    g_unlink(paths[0]);
    g_free(paths[0]);
}

static void the_result_is_that_of_one_by_one(void **state)
{
    assert_same_as_one_by_one(*state, (LoadOptions){.range = RANGE_WHOLE}, "complete");
}

static void so_it_is_with_a_filter_and_a_range(void **state)
{
    assert_same_as_one_by_one(*state,
                              (LoadOptions){.range = {{.time_ns = 1 << 20}, {.time_ns = 7 << 20}},
                                            .selection = {.focus = "0x101", .group = GROUP_STACK}},
                              "complete");
}

static void so_it_is_with_damage_that_a_thread_finds(void **state)
{
    Run *run = *state;
    run->log.bytes->data[run->offsets[2][4] + 500] ^= 1;
    assert_same_as_one_by_one(run, (LoadOptions){.range = RANGE_WHOLE}, "incomplete");
    run->log.bytes->data[run->offsets[2][4] + 500] ^= 1;
}

static void processes_with_ever_new_stacks_are_read_one_by_one(void **state G_GNUC_UNUSED)
{
    void *run = run_new(40);
    assert_same_as_one_by_one(run, (LoadOptions){.range = RANGE_WHOLE}, "complete");
    tear_down(&run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_result_is_that_of_one_by_one),
        cmocka_unit_test(so_it_is_with_a_filter_and_a_range),
        cmocka_unit_test(so_it_is_with_damage_that_a_thread_finds),
        cmocka_unit_test(processes_with_ever_new_stacks_are_read_one_by_one),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
