/*
 * Threads that take turns with what they share, in an order that their work decides and their timing does
 * not.
 *
 * Each thread has a clock that counts its work. The turn is that of the earliest clock, or of the first of
 * equal ones, and lasts until that clock moves. A thread that shares nothing never waits.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Turns Turns;

/* Calls `work` on a thread for each of the items. Where no thread can be had, the item is left out. */
Turns *turns_start(void (*work)(void *item, const Turns *turns), void *const *items, unsigned count);

/* Returns whether all the work is over. Until then the caller must keep off what the threads share. */
bool turns_wait(Turns *turns, gint64 deadline_us);

/* Asks the threads to end, and waits for them. Takes NULL too. */
void turns_free(Turns *turns);

/* For the threads. Only the speed of their work may depend on the second. */
bool turns_are_ending(const Turns *turns);
unsigned turns_thread_count(const Turns *turns);

/* Whether the calling thread is one of those, and does not have the turn. */
extern __thread bool turn_is_lacking;
void turn_await(void);

/* Call it before any use of what is shared. On other threads, it and the next do nothing. */
static inline void turn_take(void)
{
    if (G_UNLIKELY(turn_is_lacking))
        turn_await();
}

/*
 * Ends the turn, if the thread has it, and moves its clock. Work is counted in events, and best beforehand.
 */
void turn_pass(uint64_t work);
