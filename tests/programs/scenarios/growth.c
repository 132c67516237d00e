/* Programs whose live memory takes a shape over time. A name starts with the verdict that is due. */
#include "scenario.h"

#include <signal.h>

enum { ROUNDS = 100, MAX_BLOCKS = 1 << 20 };

static void *blocks[MAX_BLOCKS];
static size_t block_count;

static void keep(void *block)
{
    blocks[block_count++] = block;
}

static void free_down_to(size_t count)
{
    while (block_count > count)
        free(blocks[--block_count]);
}

static void leak_round(void)
{
    for (size_t i = 0; i < 500 * size_factor; i++) {
        void *context = FILLED(2000); /* BLAME leak-error-path leak-killed leak-late leak-in-sawtooth leak-small */
        if (i % 5)
            free(context);
    }
}

static void error_path(void)
{
    touch(malloc(32 * MIB), 32 * MIB);
    for (size_t round = 0; round < ROUNDS; round++) {
        leak_round();
        serve(1);
    }
}

static void half_touched(void)
{
    for (size_t round = 0; round < ROUNDS; round++) {
        char *block = malloc(600 * KIB * size_factor); /* BLAME leak-half-touched */
        touch(block, 300 * KIB * size_factor);
        keep(block);
        serve(1);
    }
}

static void killed(void)
{
    error_path();
    raise(SIGKILL);
}

static void late_leak(void)
{
    serve(ROUNDS);
    error_path();
}

static void small_leak(void)
{
    touch(malloc(96 * MIB), 96 * MIB);
    for (size_t round = 0; round < ROUNDS / 4; round++) {
        leak_round();
        serve(5);
    }
}

static void teeth(size_t count, void (*meanwhile)(void))
{
    for (size_t tooth = 0; tooth < count; tooth++) {
        for (size_t round = 0; round < ROUNDS / count; round++) {
            for (size_t i = 0; i < 100 * count * size_factor; i++)
                keep(FILLED(4000));
            if (meanwhile)
                meanwhile();
            serve(1);
        }
        free_down_to(0);
    }
}

static void sawtooth(void)
{
    teeth(5, NULL);
}

static void three_teeth(void)
{
    teeth(3, NULL);
}

/* A block on top of each tooth stays, so the freed ones are not given back. */
static void kept_sawtooth(void)
{
    for (size_t tooth = 0; tooth < 8; tooth++) {
        for (size_t i = 0; i < 8000 * size_factor; i++)
            keep(FILLED(4000));
        touch(malloc(8000), 8000);
        serve(8);
        free_down_to(0);
        serve(4);
    }
}

static void leak_in_sawtooth(void)
{
    teeth(5, leak_round);
}

static void rising_troughs(void)
{
    for (size_t tooth = 1; tooth <= 6; tooth++) {
        for (size_t round = 0; round < 20; round++) {
            for (size_t i = 0; i < 300 * size_factor; i++)
                keep(FILLED(4000)); /* BLAME leak-rising-troughs */
            serve(1);
        }
        free_down_to(tooth * 1200 * size_factor);
    }
}

static void slow_shutdown(void)
{
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < 200 * size_factor; i++)
            keep(FILLED(1500)); /* BLAME leak-slow-shutdown */
        serve(2);
    }
    while (block_count) {
        free_down_to(block_count - 400 * size_factor);
        pause_ms(15);
    }
}

static void idle_after_shutdown(void)
{
    for (size_t round = 0; round < ROUNDS * 3 / 4; round++) {
        for (size_t i = 0; i < 200 * size_factor; i++)
            keep(FILLED(1500)); /* BLAME leak-idle-after-shutdown */
        serve(1);
    }
    free_down_to(0);
    pause_ms(500);
}

static void after_load(void)
{
    serve(20);
    for (size_t round = 0; round < ROUNDS * 3 / 2; round++) {
        for (size_t i = 0; i < (round < 30 ? 700 : 80) * size_factor; i++)
            keep(FILLED(2000)); /* BLAME leak-after-load */
        serve(1);
    }
}

static void staircase(void)
{
    for (size_t step = 0; step < 6; step++) {
        keep(FILLED(6 * MIB * size_factor)); /* BLAME leak-staircase */
        serve(20);
    }
    free_down_to(0);
}

static void realloc_growth(void)
{
    char *log = NULL;
    size_t piece = 300 * KIB * size_factor;
    for (size_t round = 0; round < ROUNDS; round++) {
        log = realloc(log, (round + 1) * piece); /* BLAME leak-realloc */
        touch(log + round * piece, piece);
        serve(1);
    }
    free(log);
}

static void reserved_growth(void)
{
    size_t piece = 300 * KIB * size_factor;
    char *log = malloc(piece * ROUNDS * 8); /* BLAME leak-into-reserve */
    for (size_t round = 0; round < ROUNDS; round++) {
        touch(log + round * piece, piece);
        serve(1);
    }
    free(log);
}

static void cache(size_t full_round, int is_random)
{
    size_t per_round = 8000 * size_factor / full_round;
    for (size_t i = 0; i < ROUNDS * 2 * per_round; i++) {
        void **slot = &blocks[(is_random ? (size_t)random() : i) % (full_round * per_round)];
        free(*slot);
        *slot = FILLED(4000); /* BLAME plateau-early plateau-late plateau-random-keys plateau-steep */
        if (i % per_round == 0)
            serve(1);
    }
}

static void early_plateau(void)
{
    cache(ROUNDS / 2, 0);
}

static void late_plateau(void)
{
    cache(ROUNDS * 3 / 2, 0);
}

static void random_plateau(void)
{
    cache(ROUNDS / 3, 1);
}

static void steep_plateau(void)
{
    serve(20);
    cache(ROUNDS / 8, 1);
}

static void export(void)
{
    void *output = FILLED(64 * MIB * size_factor); /* BLAME spike-one spike-three spike-last spike-quiet */
    pause_ms(20);
    free(output);
}

static void one_spike(void)
{
    serve(60);
    export();
    serve(60);
}

static void three_spikes(void)
{
    for (int i = 0; i < 3; i++) {
        serve(30);
        export();
        serve(30);
    }
}

static void last_spike(void)
{
    serve(120);
    export();
}

static void quiet_spike(void)
{
    free(FILLED(100));
    pause_ms(300);
    export();
    pause_ms(300);
}

static void spike_of_rows(void)
{
    serve(80);
    for (size_t i = 0; i < 16000 * size_factor; i++)
        keep(FILLED(4000)); /* BLAME spike-of-rows */
    free_down_to(0);
    serve(80);
}

static void quiet_working_set(void)
{
    for (size_t i = 0; i < 100; i++)
        keep(FILLED(200 * KIB));
    keep(FILLED(24 * MIB * size_factor));
    pause_ms(600);
}

static void untouched(void)
{
    for (size_t round = 0; round < ROUNDS; round++) {
        keep(touch(malloc(16 * MIB), 100));
        serve(1);
    }
}

/* Reading a fresh page maps the kernel's page of zeroes, which is no part of RSS. */
static void only_read(void)
{
    volatile char *table = calloc(ROUNDS, MIB);
    keep((void *)table);
    for (size_t at = 0; at < ROUNDS * MIB; at += 4 * KIB) {
        (void)table[at];
        if (at % MIB == 0)
            serve(1);
    }
}

static void two_phases(void)
{
    for (int phase = 0; phase < 2; phase++) {
        serve(40);
        keep(FILLED(4 * MIB));
        serve(20);
    }
}

/* One line fills the table, and another replaces its entries. */
static void take_over(void)
{
    size_t count = 2000 * size_factor;
    for (size_t i = 0; i < count; i++)
        keep(FILLED(12000));
    for (size_t i = 0; i < count * 2; i++) {
        free(blocks[i % count]);
        blocks[i % count] = touch(calloc(1, 12000), 12000);
        if (i % (count / 60) == 0)
            serve(1);
    }
}

static void draining(void)
{
    for (size_t i = 0; i < ROUNDS; i++)
        keep(FILLED(300 * KIB * size_factor));
    while (block_count) {
        free_down_to(block_count - 1);
        serve(1);
    }
}

int main(int argc, char **argv)
{
    static const Scenario scenarios[] = {
        {"leak-error-path", error_path},
        {"leak-killed", killed},
        {"leak-late", late_leak},
        {"leak-small", small_leak},
        {"leak-in-sawtooth", leak_in_sawtooth},
        {"leak-rising-troughs", rising_troughs},
        {"leak-slow-shutdown", slow_shutdown},
        {"leak-idle-after-shutdown", idle_after_shutdown},
        {"leak-after-load", after_load},
        {"leak-staircase", staircase},
        {"leak-realloc", realloc_growth},
        {"leak-half-touched", half_touched},
        {"leak-into-reserve", reserved_growth},
        {"plateau-early", early_plateau},
        {"plateau-late", late_plateau},
        {"plateau-random-keys", random_plateau},
        {"plateau-steep", steep_plateau},
        {"spike-one", one_spike},
        {"spike-three", three_spikes},
        {"spike-last", last_spike},
        {"spike-quiet", quiet_spike},
        {"spike-of-rows", spike_of_rows},
        {"healthy-sawtooth", sawtooth},
        {"healthy-three-teeth", three_teeth},
        {"healthy-kept-sawtooth", kept_sawtooth},
        {"healthy-quiet", quiet_working_set},
        {"healthy-untouched", untouched},
        {"healthy-only-read", only_read},
        {"healthy-two-phases", two_phases},
        {"healthy-take-over", take_over},
        {"healthy-draining", draining},
    };
    return scenario_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
