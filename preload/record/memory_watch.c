/* Samples the process's memory. */
#include "preload/record/memory_watch.h"

#include "preload/record/lane_pool.h"
#include "preload/record/residency.h"
#include "preload/sys/clock.h"
#include "preload/sys/deep.h"
#include "preload/sys/proc_file.h"
#include "preload/sys/settings.h"
#include "preload/sys/text.h"

enum {
    FIRST_DELAY_NS = 1000000,
    TIME_PER_COST = 100, /* so sampling takes at most 1% of the run */
    TIME_PER_COST_IF_SAMPLING = 256,
    SAMPLES_PER_AGE = 128,
};

#define LONGEST_INTERVAL_NS ((uint64_t)5000000000)

static _Atomic uint64_t due_ns;
static uint64_t start_ns;
static uint64_t most_profiler_bytes;
static uint64_t last_high_water_bytes;
static uint64_t peak_rss_bytes;

void memory_watch_start(uint64_t now_ns)
{
    start_ns = now_ns;
    due_ns = now_ns + FIRST_DELAY_NS;
    most_profiler_bytes = last_high_water_bytes = peak_rss_bytes = 0;
}

static void read_status_line(const char *line, void *context)
{
    ReadingPayload *sample = context;
    const char *value = NULL;
    uint64_t *figure = (value = text_after(line, "VmRSS:"))     ? &sample->rss_bytes
                       : (value = text_after(line, "RssAnon:")) ? &sample->anonymous_bytes
                       : (value = text_after(line, "VmHWM:"))   ? &sample->peak_rss_bytes
                                                                : NULL;
    if (!figure && (value = text_after(line, "Threads:\t")))
        sample->thread_count = (uint32_t)text_read_number(&value, 10);
    while (figure && (*value == ' ' || *value == '\t'))
        value++;
    if (figure)
        *figure = text_read_number(&value, 10) * 1024;
}

void memory_watch_forget_peak(void)
{
    ReadingPayload sample = {0};
    proc_file_read("/proc/thread-self/status", read_status_line, &sample);
    last_high_water_bytes = sample.peak_rss_bytes;
}

static uint64_t less(uint64_t bytes, uint64_t part_bytes)
{
    return bytes > part_bytes ? bytes - part_bytes : 0;
}

static uint64_t larger(uint64_t one, uint64_t other)
{
    return one > other ? one : other;
}

/* The kernel's high-water mark counts our pages too, so take off those that we had when it rose. */
static void leave_out_profiler(ReadingPayload *sample, const Residency *residency)
{
    sample->profiler_bytes = residency->own_anonymous_bytes + residency->own_file_bytes +
                             log_writer_mapped_bytes() + lane_pool_mapped_bytes();
    sample->rss_bytes = less(sample->rss_bytes, sample->profiler_bytes);
    sample->anonymous_bytes = less(sample->anonymous_bytes, residency->own_anonymous_bytes);
    most_profiler_bytes = larger(most_profiler_bytes, sample->profiler_bytes);
    if (sample->peak_rss_bytes > last_high_water_bytes) {
        last_high_water_bytes = sample->peak_rss_bytes;
        peak_rss_bytes = larger(peak_rss_bytes, less(last_high_water_bytes, most_profiler_bytes));
    }
    sample->peak_rss_bytes = peak_rss_bytes = larger(peak_rss_bytes, sample->rss_bytes);
}

void memory_watch_sample(void)
{
    char *scratch = deep_scratch();
    ReadingPayload *sample = (ReadingPayload *)(scratch + RESIDENCY_SCRATCH_BYTES);
    uint8_t *runs = (uint8_t *)(sample + 1);
    ChunkHeader chunk = {.kind = CHUNK_READING, .time_ns = log_writer_now_ns()};
    *sample = (ReadingPayload){0};
    Residency residency =
        residency_read(runs, DEEP_SCRATCH_BYTES - RESIDENCY_SCRATCH_BYTES - sizeof *sample, scratch);
    /* Without our own share, the kernel's figures would not be the program's. */
    if (!residency.is_measured || !proc_file_read("/proc/thread-self/status", read_status_line, sample))
        return;
    leave_out_profiler(sample, &residency);
    sample->flags = residency.is_whole ? READING_HAS_PAGES : 0;
    chunk.payload_bytes = (uint32_t)((residency.is_whole ? residency.end : runs) - (uint8_t *)sample);
    log_writer_append(chunk, sample);
}

/* The cost is CPU time: if we were preempted, the time on the wall would put the next sample far off. */
static void sample_and_plan(void *unused)
{
    (void)unused;
    uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    memory_watch_sample();
    uint64_t cost_ns = before_ns ? less(clock_read_ns(CLOCK_THREAD_CPUTIME_ID), before_ns) : 0;
    uint64_t now_ns = log_writer_now_ns();
    uint64_t by_age_ns = (now_ns - start_ns) / SAMPLES_PER_AGE;
    by_age_ns = by_age_ns < LONGEST_INTERVAL_NS ? by_age_ns : LONGEST_INTERVAL_NS;
    due_ns =
        now_ns +
        larger(larger(cost_ns * (settings.sample_interval_bytes ? TIME_PER_COST_IF_SAMPLING : TIME_PER_COST),
                      by_age_ns),
               FIRST_DELAY_NS);
}

bool memory_watch_poll(uint64_t now_ns)
{
    uint64_t due = atomic_load_explicit(&due_ns, memory_order_relaxed);
    return now_ns >= due && atomic_compare_exchange_strong(&due_ns, &due, now_ns + LONGEST_INTERVAL_NS) &&
           deep_run(sample_and_plan, NULL);
}
