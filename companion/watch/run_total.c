/* Sums PSS in rounds, and keeps the highest figures of the run and of its control group. */
#include "companion/watch/run_total.h"

#include "analyzer/base/amounts.h"
#include "companion/watch/cpu_budget.h"
#include "companion/watch/member_output.h"

enum { BYTES_PER_NOTABLE_RISE = 128, BYTES_PER_HARMLESS_LACK = 16, HARMLESS_UNSUMMED_COUNT = 32 };

typedef struct {
    pid_t pid;
    uint64_t image_ns;  /* tells whether it is still the same program */
    uint64_t pss_bytes; /* 0 if it is hidden from us */
} Share;

void run_total_begin_round(RunTotal *total, Roster *roster, ReadDepth depth)
{
    total->shares = g_array_new(FALSE, FALSE, sizeof(Share));
    total->next = 0;
    total->depth = depth;
    for (GSequenceIter *turn = g_sequence_get_begin_iter(roster_members(roster));
         !g_sequence_iter_is_end(turn); turn = g_sequence_iter_next(turn))
        g_array_append_val(total->shares, (Share){.pid = ((const Member *)g_sequence_get(turn))->pid});
}

static Member *find_living(Roster *roster, pid_t pid)
{
    Member *member = roster_find(roster, pid);
    return member && roster_check(roster, member) ? member : NULL;
}

/* One that has gone meanwhile is left out, because those that were read later took over its share. */
static void end_round(RunTotal *total, Roster *roster)
{
    g_autoptr(GArray) shares = g_steal_pointer(&total->shares);
    uint64_t sum_bytes = 0;
    uint64_t gap_bytes = 0;
    uint64_t hidden_bytes = 0;
    uint32_t count = 0;
    for (guint i = 0; i < shares->len; i++) {
        const Share *share = &g_array_index(shares, Share, i);
        const Member *member = share->image_ns ? find_living(roster, share->pid) : NULL;
        if (!member || member->image.first_seen_ns != share->image_ns || !member->stat.size_bytes)
            continue;
        hidden_bytes += share->pss_bytes ? 0 : member->image.latest.rss_bytes;
        count++;
        sum_bytes += share->pss_bytes;
        gap_bytes = MAX(gap_bytes, amount_less(member->image.deep.rss_bytes, share->pss_bytes));
    }
    total->most_with_hidden_bytes = MAX(total->most_with_hidden_bytes, sum_bytes + hidden_bytes);
    total->most_summed_count = MAX(total->most_summed_count, count);
    if (sum_bytes <= total->figures.peak_bytes)
        return;
    total->figures.peak_bytes = sum_bytes;
    total->figures.peak_monotonic_ns = clock_now_ns();
    total->figures.process_count = count;
    total->figures.most_shared_bytes = gap_bytes;
}

void run_total_continue(RunTotal *total, Roster *roster)
{
    if (total->next == total->shares->len) {
        end_round(total, roster);
        return;
    }
    Share *share = &g_array_index(total->shares, Share, total->next++);
    Member *member = find_living(roster, share->pid);
    if (!member || !roster_should_read(roster, member))
        return;
    share->image_ns = member->image.first_seen_ns;
    share->pss_bytes = member_read(member, total->depth);
}

void run_total_read_group(RunTotal *total, pid_t pid)
{
    ControlGroup *group = pid ? control_group_of(pid) : NULL;
    bool is_new = group && (!total->group || !control_group_is_same(group, total->group));
    if (is_new) {
        control_group_free(total->group);
        total->group = group;
    } else {
        control_group_free(group);
    }
    GroupMemory memory;
    RunPayload *figures = &total->figures;
    if (!total->group || !control_group_read(total->group, &memory))
        return;
    if (is_new) {
        total->kills_before = memory.kill_count - figures->group_kill_count;
        figures->group_peak_bytes = 0;
    }
    figures->flags |= RUN_HAS_GROUP | (memory.has_kill_count ? RUN_HAS_KILL_COUNT : 0);
    if (memory.has_kill_count && (int64_t)(memory.kill_count - total->kills_before) > 0)
        figures->group_kill_count = (uint32_t)(memory.kill_count - total->kills_before);
    if (memory.limit_bytes != figures->group_limit_bytes || memory.used_bytes > figures->group_peak_bytes) {
        figures->group_peak_bytes = memory.used_bytes;
        figures->group_limit_bytes = memory.limit_bytes;
    }
}

static bool has_risen(uint64_t bytes, uint64_t before_bytes)
{
    return bytes > before_bytes + before_bytes / BYTES_PER_NOTABLE_RISE;
}

static bool is_far_too_low(const RunTotal *total)
{
    uint64_t bytes = total->figures.peak_bytes;
    return total->most_with_hidden_bytes > bytes + bytes / BYTES_PER_HARMLESS_LACK ||
           total->most_living_count > total->most_summed_count * 2 + HARMLESS_UNSUMMED_COUNT;
}

void run_total_write(RunTotal *total, WatchedLog *log, bool is_final)
{
    total->figures.flags &= ~(uint32_t)RUN_LACKS_PROCESS;
    total->figures.flags |= is_far_too_low(total) ? RUN_LACKS_PROCESS : 0;
    const RunPayload *now = &total->figures;
    const RunPayload *before = &total->written;
    bool is_news = has_risen(now->peak_bytes, before->peak_bytes) ||
                   has_risen(now->group_peak_bytes, before->group_peak_bytes) ||
                   now->flags != before->flags || now->group_limit_bytes != before->group_limit_bytes ||
                   now->group_kill_count != before->group_kill_count;
    if (!log || !(is_final || is_news))
        return;
    if (watched_log_queue(log, (OutsideChunk){CHUNK_RUN, is_final ? WORTH_ENDING : WORTH_CHANGE, 0,
                                              clock_now_ns(), now, sizeof *now}))
        total->written = *now;
    watched_log_flush(log);
}

void run_total_clear(RunTotal *total)
{
    g_clear_pointer(&total->shares, g_array_unref);
    control_group_free(total->group);
}
