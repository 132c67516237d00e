/* What the player asks of the kernel. Nothing here, or anywhere in the player, takes memory from the heap. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Writes the reason on standard error and exits. */
_Noreturn void system_fail(const char *reason);

/* Zeroed pages, resident only once written. With `old` they replace that mapping and keep its contents. */
void *system_map(void *old, size_t old_bytes, size_t size_bytes);

uint64_t system_resident_bytes(void *mapping, size_t size_bytes);

/* Sleeps while `*word` is `value`, for at most `seconds` unless that is 0. Returns false on a timeout. */
bool system_wait(atomic_int *word, int value, int seconds);
void system_wake(atomic_int *word);

typedef struct {
    uint64_t rss_bytes;
    uint64_t file_bytes;
    uint64_t high_bytes; /* the most RSS since the last reading, as far as the kernel tells */
} MemoryReading;

MemoryReading system_read_memory(void);

uint32_t system_count_threads(void);
