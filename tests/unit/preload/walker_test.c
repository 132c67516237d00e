/* Our stacks beside libunwind's own local walk, under seeded random chains of awkward frames. */
#include "preload/sys/pages.h"
#include "preload/unwind/sites.h"
#include "preload/unwind/walker.h"

#define UNW_LOCAL_ONLY
#include <alloca.h>
#include <libunwind.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>

#include <cmocka.h>

enum { LONGEST_CHAIN = 12, MAX_STACKS = 1 << 20 };

static Walker walker;
static uint8_t chain[LONGEST_CHAIN + 1];
static size_t comparison_count;

/* By stack id, kept from the new levels as the recorder does. */
static struct {
    uint32_t parent;
    uintptr_t return_address;
} stacks[MAX_STACKS];

#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static NEVER_INLINE void compare(void)
{
    Registers caller = CALLER_REGISTERS;
    uint32_t known_count = walker.tree.count;
    uint32_t stack = walker_walk(&walker, caller.return_address, caller.sp, caller.fp);
    assert_in_range(walker.tree.count, known_count, MAX_STACKS);
    for (uint32_t id = known_count; id < walker.tree.count; id++) {
        const Level *level = &walker.levels[walker.depth + 1 + id - walker.tree.count];
        stacks[id].parent = level[-1].stack;
        stacks[id].return_address = level->registers.return_address;
    }
    unw_context_t context;
    unw_cursor_t cursor;
    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    for (; stack >= RAW_STACK_FIRST && unw_step(&cursor) > 0; stack = stacks[stack].parent) {
        unw_word_t address = 0;
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        /* We keep an interrupted instruction's address plus one. */
        assert_in_range(stacks[stack].return_address - address, 0, 1);
    }
    assert_int_equal(stack, unw_step(&cursor) > 0 ? RAW_STACK_CUT : RAW_STACK_ROOT);
    comparison_count++;
}

static void descend(const uint8_t *rest);

static NEVER_INLINE void plain_frame(const uint8_t *rest)
{
    descend(rest);
    KEEP(1);
}

/* The same size as plain_frame, so only a return address tells the two apart. */
static NEVER_INLINE void twin_frame(const uint8_t *rest)
{
    descend(rest);
    KEEP(2);
}

static NEVER_INLINE void alloca_frame(const uint8_t *rest)
{
    KEEP(alloca(16 + *rest % 3 * 16));
    descend(rest);
    KEEP(3);
}

static NEVER_INLINE void realigned_frame(const uint8_t *rest)
{
    _Alignas(128) char aligned[128];
    char varying[1 + *rest];
    KEEP(aligned);
    KEEP(varying);
    descend(rest);
    KEEP(varying);
}

static const uint8_t *volatile handed_rest;

static void on_signal(int number)
{
    descend(handed_rest);
    KEEP(number);
}

static void signal_frame(const uint8_t *rest)
{
    handed_rest = rest;
    assert_int_equal(raise(SIGUSR1), 0);
}

static int compare_items(const void *one, const void *other)
{
    descend(handed_rest);
    return *(const int *)one - *(const int *)other;
}

static void libc_frame(const uint8_t *rest)
{
    int items[] = {2, 1};
    handed_rest = rest;
    qsort(items, 2, sizeof *items, compare_items);
}

static void (*const frames[])(const uint8_t *) = {plain_frame,     twin_frame,   alloca_frame,
                                                  realigned_frame, signal_frame, libc_frame};

static NEVER_INLINE void descend(const uint8_t *rest)
{
    if (*rest)
        frames[*rest - 1](rest + 1);
    else
        compare();
    KEEP(rest);
}

static void stacks_match_libunwind_as_one_frame_changes_at_a_time(void **state)
{
    (void)state;
    enum { ROUNDS = 3000 };
    unsigned seed = 5;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER};
    assert_int_equal(sigaction(SIGUSR1, &action, NULL), 0);
    comparison_count = 0;
    for (int round = 0; round < ROUNDS; round++) {
        chain[rand_r(&seed) % LONGEST_CHAIN] =
            (uint8_t)(rand_r(&seed) % 40 ? 1 + rand_r(&seed) % COUNT_OF(frames) : 0);
        descend(chain);
    }
    assert_int_equal(comparison_count, ROUNDS);
}

static void stacks_match_libunwind_when_a_few_come_round_again(void **state)
{
    (void)state;
    enum { ROUNDS = 5000, SHORT_CHAIN = 4 };
    unsigned seed = 6;
    comparison_count = 0;
    chain[SHORT_CHAIN] = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < SHORT_CHAIN; i++)
            chain[i] = (uint8_t)(1 + rand_r(&seed) % (i % 2 ? 2 : 4));
        descend(chain);
    }
    assert_int_equal(comparison_count, ROUNDS);
}

static void a_deep_stack_keeps_its_inner_frames_and_is_marked(void **state)
{
    (void)state;
    uint8_t deep[WALKER_MAX_DEPTH] = {0};
    for (size_t length = 0; length < WALKER_MAX_DEPTH / 2 + 10; length++) {
        deep[length] = 1;
        descend(deep);
    }
    assert_int_equal(walker.depth, WALKER_MAX_DEPTH);
    assert_int_equal(walker.levels[0].stack, RAW_STACK_CUT);
    deep[3] = 0;
    descend(deep);
    assert_int_equal(walker.levels[0].stack, RAW_STACK_ROOT);
}

static void a_walk_stops_at_memory_that_cannot_be_read(void **state)
{
    (void)state;
    char *gone = pages_map(page_bytes);
    pages_unmap(gone, page_bytes);
    Registers caller = CALLER_REGISTERS;
    walker_walk(&walker, caller.return_address, (uintptr_t)gone, (uintptr_t)gone);
    assert_int_equal(walker.depth, 1);
}

static void under_a_limit_a_walker_starts_small_and_grows(void **state)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_DATA, &limit), 0);
    limit.rlim_cur = limit.rlim_cur == RLIM_INFINITY ? (rlim_t)1 << 40 : limit.rlim_cur;
    assert_int_equal(setrlimit(RLIMIT_DATA, &limit), 0);
    pages_read_limits();
    walker_stop(&walker);
    assert_true(walker_start(&walker));
    assert_true(!walker.deep_tables && !walker.all_sets);
    stacks_match_libunwind_when_a_few_come_round_again(state);
    a_deep_stack_keeps_its_inner_frames_and_is_marked(state);
    assert_true(walker.deep_tables && walker.all_sets);
}

int main(void)
{
    pages_start();
    if (!modules_start() || !sites_start() || !walker_start(&walker))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stacks_match_libunwind_as_one_frame_changes_at_a_time),
        cmocka_unit_test(stacks_match_libunwind_when_a_few_come_round_again),
        cmocka_unit_test(a_deep_stack_keeps_its_inner_frames_and_is_marked),
        cmocka_unit_test(a_walk_stops_at_memory_that_cannot_be_read),
        cmocka_unit_test(under_a_limit_a_walker_starts_small_and_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
