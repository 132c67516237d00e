/* A thread that works down the list of chunks, with a ring of buffers between it and the reader. */
#include "analyzer/log/read_ahead.h"

#include "analyzer/base/amounts.h"

enum {
    RING_LENGTH = 3,
    LEAST_CHUNK_EVENTS = 2048, /* for less, the handover costs more than decoding */
    LEAST_TOTAL_EVENTS = 256 << 10,
};

typedef struct {
    const EventsPlace *place;
    uint32_t stream;
} Job;

/* Job N goes into entry N % RING_LENGTH. */
typedef struct {
    RawEvent *events;
    uint32_t capacity;
    EventsHeader start;
    bool is_read;
} Entry;

struct ReadAhead {
    const LogFile *file;
    GArray *jobs; /* Job, in the order in which a reader needs those of a sound log */
    GThread *thread;
    GMutex mutex;
    GCond has_changed;
    Entry ring[RING_LENGTH];
    guint taken_count; /* the reader is past these jobs */
    guint done_count;  /* the thread is past these */
    bool is_ending;
};

static int compare_jobs(const void *one_data, const void *other_data)
{
    const Job *one = one_data;
    const Job *other = other_data;
    return COMPARE(one->place->time_ns, other->place->time_ns) ?: COMPARE(one->stream, other->stream);
}

static void run_job(const ReadAhead *ahead, const EventsPlace *place, Entry *entry, ChunkScratch *scratch)
{
    if (entry->capacity < place->event_count || entry->capacity / 2 > place->event_count) {
        g_free(entry->events);
        entry->events = g_new(RawEvent, place->event_count);
        entry->capacity = place->event_count;
    }
    entry->is_read = chunk_events_read(ahead->file, place, scratch, &entry->start, entry->events);
}

static void *work(void *data)
{
    ReadAhead *ahead = data;
    ChunkScratch scratch = {.chunk = g_byte_array_new()};
    g_mutex_lock(&ahead->mutex);
    for (;;) {
        guint number = ahead->done_count = MAX(ahead->done_count, ahead->taken_count);
        if (ahead->is_ending || number == ahead->jobs->len)
            break;
        if (number - ahead->taken_count == RING_LENGTH) {
            g_cond_wait(&ahead->has_changed, &ahead->mutex);
            continue;
        }
        g_mutex_unlock(&ahead->mutex);
        run_job(ahead, g_array_index(ahead->jobs, Job, number).place, &ahead->ring[number % RING_LENGTH],
                &scratch);
        g_mutex_lock(&ahead->mutex);
        ahead->done_count++;
        g_cond_signal(&ahead->has_changed);
    }
    g_mutex_unlock(&ahead->mutex);
    chunk_scratch_clear(&scratch);
    return NULL;
}

/* Returns how many events they hold. */
static uint64_t list_jobs(GArray *jobs, const ProcessIndex *index)
{
    uint64_t event_count = 0;
    for (guint i = 0; i < index->streams->len; i++) {
        const StreamIndex *stream = g_ptr_array_index(index->streams, i);
        for (guint at = 0; at < stream->places->len; at++) {
            Job job = {&g_array_index(stream->places, EventsPlace, at), stream->number};
            if (job.place->event_count >= LEAST_CHUNK_EVENTS) {
                g_array_append_val(jobs, job);
                event_count += job.place->event_count;
            }
        }
    }
    g_array_sort(jobs, compare_jobs);
    return event_count;
}

ReadAhead *read_ahead_new(const LogFile *file, const ProcessIndex *index)
{
    ReadAhead *ahead = g_new0(ReadAhead, 1);
    ahead->file = file;
    ahead->jobs = g_array_new(FALSE, FALSE, sizeof(Job));
    g_mutex_init(&ahead->mutex);
    g_cond_init(&ahead->has_changed);
    if (list_jobs(ahead->jobs, index) >= LEAST_TOTAL_EVENTS)
        ahead->thread = g_thread_try_new("read-ahead", work, ahead, NULL);
    if (!ahead->thread)
        g_clear_pointer(&ahead, read_ahead_free);
    return ahead;
}

void read_ahead_free(ReadAhead *ahead)
{
    if (!ahead)
        return;
    g_mutex_lock(&ahead->mutex);
    ahead->is_ending = true;
    g_cond_signal(&ahead->has_changed);
    g_mutex_unlock(&ahead->mutex);
    if (ahead->thread)
        g_thread_join(ahead->thread);
    for (size_t i = 0; i < RING_LENGTH; i++)
        g_free(ahead->ring[i].events);
    g_array_unref(ahead->jobs);
    g_mutex_clear(&ahead->mutex);
    g_cond_clear(&ahead->has_changed);
    g_free(ahead);
}

/* Skips the jobs that the reader no longer needs. Returns whether the next is that of `place`. */
static bool skip_to(ReadAhead *ahead, const EventsPlace *place)
{
    for (; ahead->taken_count < ahead->jobs->len; ahead->taken_count++) {
        const EventsPlace *listed = g_array_index(ahead->jobs, Job, ahead->taken_count).place;
        if (listed == place || listed->time_ns >= place->time_ns)
            return listed == place;
    }
    return false;
}

bool read_ahead_take(ReadAhead *ahead, const EventsPlace *place, EventsHeader *start, RawEvent **events,
                     uint32_t *capacity)
{
    if (place->event_count < LEAST_CHUNK_EVENTS)
        return false;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ahead->mutex);
    bool is_listed = skip_to(ahead, place);
    g_cond_signal(&ahead->has_changed);
    if (!is_listed)
        return false;
    while (ahead->done_count <= ahead->taken_count)
        g_cond_wait(&ahead->has_changed, &ahead->mutex);
    Entry *entry = &ahead->ring[ahead->taken_count++ % RING_LENGTH];
    if (!entry->is_read)
        return false;
    Entry full = *entry;
    *entry = (Entry){.events = *events, .capacity = *capacity};
    *start = full.start;
    *events = full.events;
    *capacity = full.capacity;
    return true;
}
