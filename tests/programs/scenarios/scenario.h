/*
 * What the C and C++ scenarios share. A program is run as `PROGRAM SCENARIO [SIZE [LENGTH]]`, and the line to
 * blame is marked with BLAME and the scenario's name. Sizes and pauses scale by the two factors.
 */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

typedef struct {
    const char *name;
    void (*run)(void);
} Scenario;

static size_t size_factor = 1;
static size_t length_factor = 1;

static inline void *touch(void *block, size_t size)
{
    if (!block)
        abort();
    memset(block, 1, size);
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

#define FILLED(size) touch(malloc(size), size)

static inline void pause_ms(size_t ms)
{
    ms *= length_factor;
    struct timespec time = {(time_t)(ms / 1000), (long)(ms % 1000 * 1000000)};
    nanosleep(&time, NULL);
}

/* Ordinary work, which takes 5 ms a round and leaves nothing behind. */
static inline void serve(size_t rounds)
{
    for (size_t i = 0; i < rounds; i++) {
        for (int request = 0; request < 50; request++)
            free(FILLED(1500));
        pause_ms(5);
    }
}

static inline int scenario_main(const Scenario *scenarios, size_t count, int argc, char **argv)
{
    size_factor = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
    length_factor = argc > 3 ? strtoul(argv[3], NULL, 10) : 1;
    for (size_t i = 0; argc > 1 && i < count; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    for (size_t i = 0; i < count; i++)
        puts(scenarios[i].name);
    return argc > 1;
}
