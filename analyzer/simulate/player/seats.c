/* Starts, switches and ends the player's threads. */
#include "analyzer/simulate/player/seats.h"

#include "analyzer/simulate/player/system.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SEAT_BYTES = 256 << 10, MAX_SEATS = 1 << 22 };

typedef enum { TURN_WAIT, TURN_PLAY, TURN_END } Turn;

/* Lies at the top of its own mapping, above the thread's stack. */
typedef struct {
    _Alignas(64) char tls_vector[2048];
    atomic_int turn; /* Turn */
    pthread_t thread;
} Seat;

static Seat **seats;
static uint32_t seat_count;
static uint32_t thread_count = 1;
static void (*play_steps)(void);
static _Thread_local Seat *own_seat;

/*
 * The C library callocs a vector for each new thread. The log already holds the program's, and a second one
 * could pin the top of the heap. So while a thread starts or ends, its vector is the one in its seat.
 */
static _Thread_local Seat *changing_seat;

void *calloc(size_t count, size_t size)
{
    static void *(*_Atomic next)(size_t, size_t);
    Seat *seat = changing_seat;
    if (seat && size && count <= sizeof seat->tls_vector / size) {
        changing_seat = NULL;
        return seat->tls_vector;
    }
    if (!next)
        next = (void *(*)(size_t, size_t))dlsym(RTLD_NEXT, "calloc");
    return next(count, size);
}

void free(void *block)
{
    static void (*_Atomic next)(void *);
    if (!block || (changing_seat && block == changing_seat->tls_vector))
        return;
    if (!next)
        next = (void (*)(void *))dlsym(RTLD_NEXT, "free");
    next(block);
}

static char *seat_mapping(Seat *seat)
{
    return (char *)(seat + 1) - SEAT_BYTES;
}

void seats_start(void (*play)(void))
{
    static Seat main_seat;
    play_steps = play;
    seats = system_map(NULL, 0, MAX_SEATS * sizeof *seats);
    seats[seat_count++] = own_seat = &main_seat;
}

static void *run_thread(void *seat)
{
    own_seat = seat;
    play_steps();
    return NULL;
}

static void start_thread(uint32_t index)
{
    char *mapping = system_map(NULL, 0, SEAT_BYTES);
    Seat *seat = seats[index] = (Seat *)(mapping + SEAT_BYTES) - 1;
    seat_count = index < seat_count ? seat_count : index + 1;
    thread_count++;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, mapping, SEAT_BYTES - sizeof *seat);
    changing_seat = seat;
    if (pthread_create(&seat->thread, &attributes, run_thread, seat) != 0)
        system_fail("no more threads can be started; raise 'ulimit -u'");
    changing_seat = NULL;
    pthread_attr_destroy(&attributes);
}

static void give_turn(Seat *seat, Turn turn)
{
    seat->turn = turn;
    system_wake(&seat->turn);
}

bool seats_hand_over(uint32_t index)
{
    if (index >= MAX_SEATS)
        system_fail("the log has too many threads at one time");
    own_seat->turn = TURN_WAIT;
    if (seats[index])
        give_turn(seats[index], TURN_PLAY);
    else
        start_thread(index);
    while (own_seat->turn == TURN_WAIT)
        system_wait(&own_seat->turn, TURN_WAIT, 0);
    return own_seat->turn == TURN_PLAY;
}

void seats_end(uint32_t index)
{
    Seat *seat = changing_seat = seats[index];
    give_turn(seat, TURN_END);
    pthread_join(seat->thread, NULL);
    seats[index] = changing_seat = NULL;
    thread_count--;
    syscall(SYS_munmap, seat_mapping(seat), SEAT_BYTES);
}

uint32_t seats_count_threads(void)
{
    return thread_count;
}

uint64_t seats_resident_bytes(void)
{
    uint64_t bytes = system_resident_bytes((void *)seats, seat_count * sizeof *seats);
    for (uint32_t i = 1; i < seat_count; i++)
        bytes += seats[i] ? system_resident_bytes(seat_mapping(seats[i]), SEAT_BYTES) : 0;
    return bytes;
}
