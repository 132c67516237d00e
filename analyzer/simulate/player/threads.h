/* A thread for each of the program's. Only one runs at a time, so calls keep the log's order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Makes the calling thread number 0. Each later thread runs `play`, which returns when it is to end. */
void threads_start(void (*play)(void));

/* Hands over to a thread, and waits for the next turn. Returns false if this thread is to end instead. */
bool threads_hand_over(uint32_t index);

/* Returns once the thread has ended, and the allocator has cleaned up after it. */
void threads_end(uint32_t index);

uint32_t threads_count(void);

/* Of the threads' stacks and the table of them. */
uint64_t threads_resident_bytes(void);
