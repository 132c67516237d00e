/* Decides which readings differ enough to keep, and turns them into chunks. */
#include "companion/watch/member_output.h"

#include "analyzer/base/amounts.h"
#include "companion/watch/cpu_budget.h"
#include "preload/format/outside.h"

#include <unistd.h>

enum {
    /* A change is news if it exceeds both of these. */
    LEAST_CHANGE_BYTES = 256 << 10,
    RSS_PER_CHANGE = 256,
    /* Small changes are written at most so often, and a large one at once. */
    CHANGES_PER_AGE = 128,
    LONGEST_CHANGE_GAP_MS = 2000,
    RSS_PER_LARGE_CHANGE = 16,
    /* With no news, a reading is written so often: some 300 in all in a year. */
    ROUTINES_PER_AGE = 16,
    SHORTEST_ROUTINE_MS = 100,
    LONGEST_DEEP_GAP_MS = 10000,
    /* A silent fork that has grown by this much is entered in the log. */
    NOTABLE_GROWTH_BYTES = 4 << 20,
    /* The first guess at the cost of a deep reading. */
    LEAST_DEEP_COST_NS = 400000,
    DEEP_BYTES_PER_NS = 100,
};

static bool differs(uint64_t bytes, uint64_t before_bytes, uint64_t parts)
{
    return amount_distance(bytes, before_bytes) >= MAX(LEAST_CHANGE_BYTES, before_bytes / parts);
}

static bool has_moved(const ReadingMark *now, const ReadingMark *before, uint64_t parts)
{
    return differs(now->rss_bytes, before->rss_bytes, parts) ||
           differs(now->peak_rss_bytes, before->peak_rss_bytes, parts);
}

static uint64_t routine_gap_ns(const Image *image, uint64_t now_ns)
{
    return MAX(SHORTEST_ROUTINE_MS * MS_NS, amount_less(now_ns, image->first_seen_ns) / ROUTINES_PER_AGE);
}

static bool is_routine_due(const Image *image, const ReadingMark *written, uint64_t now_ns)
{
    return amount_less(now_ns, written->time_ns) >= routine_gap_ns(image, now_ns);
}

static bool is_news(const Image *image, const ReadingMark *now, const ReadingMark *written)
{
    uint64_t gap_ns =
        MIN(amount_less(now->time_ns, image->first_seen_ns) / CHANGES_PER_AGE, LONGEST_CHANGE_GAP_MS * MS_NS);
    uint64_t parts =
        amount_less(now->time_ns, written->time_ns) >= gap_ns ? RSS_PER_CHANGE : RSS_PER_LARGE_CHANGE;
    return has_moved(now, written, parts) ||
           (now->deep_bytes && differs(now->deep_bytes, written->deep_bytes, parts));
}

/* Past the cut of a log, RSS that grew with no event to explain it would mislead. */
static bool takes_readings(const Image *image)
{
    return image->logged && !image->log->is_cut;
}

bool member_needs_reading(const Member *member, uint64_t now_ns, bool may_repeat)
{
    const Image *image = &member->image;
    if (image->is_fork && image->standing == STANDING_UNDECIDED)
        return false;
    if (member->has_changed || !takes_readings(image))
        return member->has_changed;
    return has_moved(&image->latest, &image->written, RSS_PER_CHANGE) ||
           (may_repeat && is_routine_due(image, &image->written, now_ns));
}

static void write_watched(Member *member, EndPayload end, uint32_t flags)
{
    Image *image = &member->image;
    WatchedLog *log = member_nearest_log(member);
    if (!log || !(image->latest.time_ns || flags & WATCHED_HAS_ENDED))
        return;
    flags |= (image->logged ? WATCHED_HAS_LOG : 0) | (image->has_preload ? WATCHED_HAS_PRELOAD : 0) |
             (image->is_fork ? WATCHED_IS_FORK : 0);
    WatchedPayload said = {member->own_pid,
                           member->own_parent_pid,
                           end,
                           image->logged ? image->logged->start_ns : image->first_seen_ns,
                           image->latest.peak_rss_bytes,
                           .flags = flags};
    g_autoptr(GByteArray) payload =
        g_byte_array_append(g_byte_array_new(), (const guint8 *)&said, sizeof said);
    if (!image->logged)
        g_byte_array_append(payload, (const guint8 *)image->path, (guint)strlen(image->path));
    ChunkWorth worth = !(flags & WATCHED_HAS_ENDED) ? WORTH_FACT : WORTH_ENDING;
    if (watched_log_put(
            log, (OutsideChunk){CHUNK_WATCHED, worth, 0, member->seen_ns, payload->data, payload->len}))
        image->written = image->latest;
}

void member_write_state(Member *member)
{
    const Image *image = &member->image;
    bool is_told_apart = image->standing == STANDING_UNRECORDED || (image->logged && image->log->is_cut);
    if (is_told_apart &&
        (!image->written.time_ns || image->latest.peak_rss_bytes > image->written.peak_rss_bytes))
        write_watched(member, (EndPayload){LOG_END_NONE, 0}, 0);
}

/* The recorder numbers its processes from 0 up, so ours go from the top down. */
static void enter_silent_fork(Member *member)
{
    Image *image = &member->image;
    uint32_t number = UINT32_MAX - image->log->entered_count++;
    ProcessPayload payload = {member->own_pid, member->own_parent_pid, PROCESS_SILENT_FORK};
    if (!watched_log_queue(image->log, (OutsideChunk){CHUNK_PROCESS, WORTH_FACT, number, image->first_seen_ns,
                                                      &payload, sizeof payload}))
        return;
    image->logged = g_rc_box_new(LoggedProcess);
    *image->logged = (LoggedProcess){image->log, number, member->own_pid, .start_ns = image->first_seen_ns};
}

/* The log is read after the memory, so a reading of the next program, or of the exit, is never written. */
static void write_reading(Member *member, const ProcessMemory *memory, const ReadingMark *mark,
                          ReadDepth depth)
{
    Image *image = &member->image;
    bool is_deep = depth != READ_TOTALS;
    const ReadingMark *written = is_deep ? &image->deep_written : &image->written;
    bool has_news = depth == READ_HEAP || is_news(image, mark, written);
    ChunkWorth worth = has_news ? WORTH_CHANGE : WORTH_ROUTINE;
    if ((!has_news && !is_routine_due(image, written, mark->time_ns)) ||
        !watched_log_has_room(image->log, worth, memory->payload->len, mark->time_ns) ||
        !watched_log_refresh(image->log, true) || image->logged->end != LOG_END_NONE || image->log->is_cut ||
        !watched_log_put(image->log,
                         (OutsideChunk){CHUNK_OUTSIDE_READING, worth, image->logged->number, mark->time_ns,
                                        memory->payload->data, memory->payload->len}))
        return;
    image->written = *mark;
    if (is_deep)
        image->deep_written = *mark;
}

static void hide_older_peak(const Image *image, ProcessMemory *memory)
{
    if (memory->peak_rss_bytes > image->older_peak_bytes)
        return;
    memory->peak_rss_bytes = MAX(memory->rss_bytes, image->latest.peak_rss_bytes);
    ((ReadingPayload *)(void *)memory->payload->data)->peak_rss_bytes = memory->peak_rss_bytes;
}

uint64_t member_read(Member *member, ReadDepth depth)
{
    Image *image = &member->image;
    bool is_deep = depth != READ_TOTALS;
    if (is_deep && !(takes_readings(image) &&
                     watched_log_has_room(image->log, WORTH_CHANGE, image->deep_size_bytes, member->seen_ns)))
        depth = READ_SUMS;
    uint64_t start_cpu_ns = is_deep ? clock_cpu_ns() : 0;
    ProcessMemory memory;
    if (!process_memory_read(member->pid, depth, member->fork_pids, &memory))
        return 0;
    g_autoptr(GByteArray) payload = memory.payload;
    hide_older_peak(image, &memory);
    if (!image->first_rss_bytes)
        image->first_rss_bytes = memory.rss_bytes;
    member->has_changed = false;
    image->latest =
        (ReadingMark){memory.monotonic_ns, memory.rss_bytes,
                      MAX(MAX(memory.peak_rss_bytes, memory.rss_bytes), image->latest.peak_rss_bytes),
                      memory.pss_bytes + memory.memory_file_bytes};
    if (image->standing == STANDING_SILENT && !image->logged && !image->log->is_cut &&
        image->latest.peak_rss_bytes >= image->first_rss_bytes + NOTABLE_GROWTH_BYTES)
        enter_silent_fork(member);
    if (takes_readings(image))
        write_reading(member, &memory, &image->latest, depth);
    else if (differs(image->latest.peak_rss_bytes, image->written.peak_rss_bytes, RSS_PER_LARGE_CHANGE))
        member_write_state(member);
    /* The cost of a walk is no guide to that of the next reading. */
    if (is_deep && depth != READ_HEAP) {
        image->deep = image->latest;
        image->deep_cost_ns = clock_cpu_ns() - start_cpu_ns;
        image->deep_size_bytes = depth == READ_PAGES ? payload->len : image->deep_size_bytes;
    }
    return memory.pss_bytes;
}

uint64_t member_deep_cost_ns(const Member *member)
{
    const Image *image = &member->image;
    uint64_t rss_bytes = member->stat.rss_pages * (uint64_t)getpagesize();
    if (!image->deep.time_ns)
        return LEAST_DEEP_COST_NS + rss_bytes / DEEP_BYTES_PER_NS;
    if (rss_bytes >= image->deep.rss_bytes)
        return image->deep_cost_ns + (rss_bytes - image->deep.rss_bytes) / DEEP_BYTES_PER_NS;
    return MAX(LEAST_DEEP_COST_NS,
               amount_scaled(image->deep_cost_ns, amount_share(rss_bytes, image->deep.rss_bytes)));
}

double member_deep_urgency(const Member *member, uint64_t now_ns)
{
    const Image *image = &member->image;
    uint64_t gap_ns = MIN(routine_gap_ns(image, now_ns), LONGEST_DEEP_GAP_MS * MS_NS);
    double change = amount_share(amount_distance(image->latest.rss_bytes, image->deep.rss_bytes),
                                 MAX(image->latest.rss_bytes, NOTABLE_GROWTH_BYTES));
    uint64_t since_ns = amount_less(now_ns, MAX(image->deep.time_ns, image->first_seen_ns));
    return (double)since_ns / (double)gap_ns * (1 + change * RSS_PER_LARGE_CHANGE);
}

void member_write_end(Member *member, EndPayload end)
{
    Image *image = &member->image;
    /* A fork that goes on to exec is only the start of the next program. */
    if (image->standing == STANDING_UNRECORDED && !(image->is_fork && end.how == LOG_END_EXEC))
        write_watched(member, end, WATCHED_HAS_ENDED);
    if (!image->logged || !watched_log_refresh(image->log, image->log->user_count) ||
        image->logged->end != LOG_END_NONE)
        return;
    if (image->log->is_cut) {
        write_watched(member, end, WATCHED_HAS_ENDED);
        return;
    }
    /* A log that stands still before a chunk may hold the recorder's own end further on. */
    if (end.how == LOG_END_NONE || image->log->tail.stalled_us)
        return;
    uint32_t number = image->logged->number;
    uint64_t time_ns = member->seen_ns;
    if (image->log->is_plain && image->standing == STANDING_RECORDED)
        watched_log_queue(image->log, (OutsideChunk){CHUNK_UNSAVED, WORTH_ENDING, number, time_ns, "", 0});
    watched_log_put(image->log, (OutsideChunk){CHUNK_END, WORTH_ENDING, number, time_ns, &end, sizeof end});
}
