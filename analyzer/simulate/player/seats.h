/* The player's threads, one for each of the program's. Only one runs at a time, so calls keep the log's
 * order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Seats the calling thread as number 0. Each later thread runs `play`, which returns when it is to end. */
void seats_start(void (*play)(void));

/* Hands over to a seat, and waits for the next turn. Returns false if this thread is to end instead. */
bool seats_hand_over(uint32_t index);

/* Returns once the seat's thread has ended, and the allocator has cleaned up after it. */
void seats_end(uint32_t index);

uint32_t seats_count_threads(void);

/* Of the threads' stacks and the table of them. */
uint64_t seats_resident_bytes(void);
