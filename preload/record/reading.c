/*
 * Makes a reading: the kernel's totals less the recorder's share, and the list of resident pages if that can
 * be trusted.
 */
#include "preload/record/reading.h"

#include "preload/logfile/log_writer.h"
#include "preload/record/own_memory.h"
#include "preload/record/reading_details.h"
#include "preload/record/residency.h"
#include "preload/sys/amounts.h"
#include "preload/sys/kernel.h"
#include "preload/sys/status_file.h"

#include <sys/resource.h>

/*
 * A list that took several steps is kept if no more than this share of RSS, or these bytes, changed
 * meanwhile.
 */
enum { RSS_PER_CHANGED_BYTE = 16, HARMLESS_CHANGE_BYTES = 2 << 20 };

/* Linux walks every resident page to write smaps, and cannot be stopped within a mapping. */
enum { MOST_RSS_FOR_SMAPS = 64 << 20 };

/* Other chunks take the pages that were claimed for a list, so it does not wait for ever. */
enum { LONG_LIST_BYTES = 64 << 10, MOST_WRITING_STEPS = 16 };

typedef struct {
    unsigned step_count; /* 0 if no reading is under way */
    unsigned writing_steps_left;
    bool is_last;
    bool has_guessed_files; /* some step could tell only which of their pages are cached */
    uint64_t first_rss_bytes;
    uint64_t first_fault_count;
    uint64_t time_ns; /* these two are of the last step */
    StatusFile status;
} Progress;

typedef struct {
    uint64_t most_own_bytes;
    uint64_t high_water_bytes; /* the kernel's, when last seen */
    uint64_t rss_bytes;
} Peak;

static Residency residency;
static Progress progress;
static Peak peak;
static OwnMemory own; /* each figure stays until it can be measured again */

static uint64_t count_faults(void)
{
    struct rusage usage = {0};
    KERNEL(SYS_getrusage, RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_minflt + (uint64_t)usage.ru_majflt;
}

/* RSS shows the net change. Faults show pages that took the place of others. */
static bool has_changed_meanwhile(void)
{
    uint64_t rss_bytes = progress.status.rss_bytes;
    uint64_t net_bytes =
        less(rss_bytes, progress.first_rss_bytes) + less(progress.first_rss_bytes, rss_bytes);
    uint64_t faulted_bytes = less(count_faults(), progress.first_fault_count) * page_bytes;
    return larger(net_bytes, faulted_bytes) > larger(rss_bytes / RSS_PER_CHANGED_BYTE, HARMLESS_CHANGE_BYTES);
}

/* The kernel's high-water mark counts our pages too, so take off the most that we had before it rose. */
static uint64_t update_peak(uint64_t rss_bytes, uint64_t own_bytes)
{
    peak.most_own_bytes = larger(peak.most_own_bytes, own_bytes);
    if (progress.status.high_water_bytes > peak.high_water_bytes) {
        peak.high_water_bytes = progress.status.high_water_bytes;
        peak.rss_bytes = larger(peak.rss_bytes, less(peak.high_water_bytes, peak.most_own_bytes));
    }
    return peak.rss_bytes = larger(peak.rss_bytes, rss_bytes);
}

static void write_reading(ReadingPayload *payload, size_t size_bytes, uint32_t flags, const HeapSpace *space)
{
    const StatusFile *status = &progress.status;
    if (!status->has_anonymous)
        return;
    uint64_t own_bytes = own_memory_total_bytes(&own);
    uint64_t rss_bytes = less(status->rss_bytes, own_bytes);
    *payload = (ReadingPayload){
        .rss_bytes = rss_bytes,
        .anonymous_bytes = less(status->anonymous_bytes, own_memory_anonymous_bytes(&own)),
        .peak_rss_bytes = update_peak(rss_bytes, own_bytes),
        .profiler_bytes = own_bytes,
        .flags = flags | (progress.is_last ? READING_IS_LAST : 0) |
                 (status->has_high_water ? 0 : READING_NO_HIGH_WATER),
        .thread_count = (uint32_t)status->thread_count,
    };
    ChunkHeader chunk = {
        .kind = CHUNK_READING, .payload_bytes = (uint32_t)size_bytes, .time_ns = progress.time_ns};
    reading_details_write(progress.time_ns, status, &own, flags & READING_HAS_PAGES ? &residency.areas : NULL,
                          space);
    log_writer_append(chunk, payload);
}

void reading_write_totals(void)
{
    ReadingPayload payload;
    write_reading(&payload, sizeof payload, 0, NULL);
}

void reading_write_statement(const HeapSpace *space)
{
    ReadingPayload payload;
    progress.time_ns = log_writer_now_ns();
    if (!status_file_read(&progress.status))
        return;
    own_memory_count_log(&own);
    write_reading(&payload, sizeof payload, 0, space);
}

/* Gets from smaps what the status file and the page queries did not tell. */
static void fill_in_from_smaps(TimeBudget *budget)
{
    StatusFile *status = &progress.status;
    uint64_t anonymous_bytes = 0;
    if (!status->has_anonymous) {
        /* Without that figure there is no reading at all. */
        budget->limit_ns = TIME_BUDGET_UNLIMITED;
        status->has_anonymous = own_memory_read_smaps(&own, &status->anonymous_bytes, budget);
    } else if (!residency.has_own_bytes && status->rss_bytes <= MOST_RSS_FOR_SMAPS) {
        own_memory_read_smaps(&own, &anonymous_bytes, budget);
    }
}

static void finish(TimeBudget *budget)
{
    if (residency.has_own_bytes)
        own.private_bytes = residency.own_bytes;
    fill_in_from_smaps(budget);
    if (residency.has_runs && (progress.step_count == 1 || !has_changed_meanwhile()))
        write_reading((ReadingPayload *)(void *)residency.payload.data, residency.payload.used_bytes,
                      READING_HAS_PAGES | (progress.has_guessed_files ? 0 : READING_FILES_ARE_EXACT), NULL);
    else
        reading_write_totals();
}

/* Returns whether the pages are done with. */
static bool query_pages(TimeBudget *budget)
{
    PageQuery query = page_query_begin(progress.status.is_filtered);
    bool is_done = residency_continue(&residency, &query, budget);
    progress.has_guessed_files |= !page_query_knows_mapped(&query);
    OwnMemory measured = own;
    if (is_done)
        own_memory_measure_library(&measured, &query);
    if (!page_query_end(&query)) {
        residency_fail(&residency);
        return true;
    }
    own = measured;
    return is_done;
}

/*
 * The log's pages for a long list are claimed in steps too, and the list gets a step of its own to be written
 * in.
 */
static bool should_defer_writing(TimeBudget *budget)
{
    size_t size_bytes = residency.payload.used_bytes;
    if (!progress.writing_steps_left || size_bytes < LONG_LIST_BYTES || !residency.has_runs)
        return false;
    bool has_more = true;
    while (has_more && !time_budget_is_spent(budget))
        has_more = log_writer_prepare_append(size_bytes);
    progress.writing_steps_left = has_more ? progress.writing_steps_left - 1 : 0;
    return time_budget_used_ns(budget) >= budget->limit_ns / 4;
}

/* Drops a reading that is under way, so that the next step starts a new one. */
static void reading_abandon(void)
{
    progress.step_count = 0;
    progress.is_last = progress.has_guessed_files = false;
}

bool reading_step(TimeBudget *budget)
{
    progress.time_ns = log_writer_now_ns();
    /* Each step asks again, since a seccomp filter binds one thread and may be new. */
    if (!status_file_read(&progress.status)) {
        reading_abandon();
        return true;
    }
    own_memory_count_log(&own);
    if (!progress.step_count++) {
        residency_restart(&residency);
        progress.writing_steps_left = MOST_WRITING_STEPS;
    }
    if (query_pages(budget) && !should_defer_writing(budget)) {
        finish(budget);
        reading_abandon();
        return true;
    }
    if (progress.step_count == 1) {
        progress.first_rss_bytes = progress.status.rss_bytes;
        progress.first_fault_count = count_faults();
    }
    return false;
}

void reading_take_whole(bool is_last)
{
    TimeBudget budget = time_budget_start(TIME_BUDGET_UNLIMITED);
    reading_abandon();
    progress.is_last = is_last;
    reading_step(&budget);
}

void reading_reset(void)
{
    reading_abandon();
    peak = (Peak){0};
}

void reading_forget_high_water(void)
{
    StatusFile status;
    status_file_read(&status);
    peak.high_water_bytes = status.high_water_bytes;
}

void reading_free(void)
{
    reading_abandon();
    residency_free(&residency);
}

void reading_forget_memory(void)
{
    reading_abandon();
    residency = (Residency){0};
}
