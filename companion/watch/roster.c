/* Adds and removes members, and follows each through its execs. */
#include "companion/watch/roster.h"

#include "analyzer/base/amounts.h"
#include "companion/watch/cpu_budget.h"
#include "companion/watch/exit_handle.h"
#include "companion/watch/member_output.h"
#include "companion/watch/process_search.h"
#include "companion/watch/standing.h"
#include "preload/format/cargo.h"

#include <unistd.h>

/* A program that ended before we knew its standing. It waits for the next search, which reads the logs. */
typedef struct {
    Member member;
    EndPayload end;
} Departure;

struct Roster {
    WatchPlan plan;
    LogDirectory *logs;
    ProcessSearch *search; /* NULL after an attach, and if /proc is not that of our pid namespace */
    ExitHandles handles;
    GHashTable *by_pid;
    GSequence *members;
    GArray *departures;
};

GSequence *roster_members(const Roster *roster)
{
    return roster->members;
}

Member *roster_find(const Roster *roster, pid_t pid)
{
    return g_hash_table_lookup(roster->by_pid, GINT_TO_POINTER(pid));
}

static int compare_turns(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
    return COMPARE(((const Member *)first)->due_ns, ((const Member *)second)->due_ns);
}

void roster_reschedule(Member *member, uint64_t due_ns)
{
    member->due_ns = due_ns;
    g_sequence_sort_changed(member->turn, compare_turns, NULL);
}

static void add_fork(const Roster *roster, GArray *fork_pids, pid_t pid)
{
    for (guint i = fork_pids->len; i-- > 0;)
        if (!roster_find(roster, g_array_index(fork_pids, pid_t, i)))
            g_array_remove_index(fork_pids, i);
    g_array_append_val(fork_pids, pid);
}

static void add_member(pid_t pid, const ProcessStat *stat, void *context)
{
    Roster *roster = context;
    const Member *parent = roster_find(roster, stat->parent_pid);
    if (roster_find(roster, pid))
        return;
    Member *member = g_new(Member, 1);
    *member = (Member){
        .pid = pid,
        .own_pid = (uint32_t)pid,
        .own_parent_pid = parent ? parent->own_pid : (uint32_t)stat->parent_pid,
        .born_ns = process_stat_start_ns(stat),
        .seen_ns = clock_now_ns(),
        .stat = *stat,
        .exit_handle = exit_handle_open(&roster->handles, pid),
        .is_counted = !roster->plan.is_cargo,
        .host = parent ? member_nearest_log(parent) : NULL,
        .fork_pids = g_array_new(FALSE, FALSE, sizeof(pid_t)),
    };
    standing_begin(member);
    if (parent && stat->is_fork) {
        member->image.first_rss_bytes =
            MIN(parent->stat.rss_pages, stat->rss_pages) * (uint64_t)getpagesize();
        add_fork(roster, parent->fork_pids, pid);
    }
    member->due_ns = member->seen_ns;
    member->turn = g_sequence_insert_sorted(roster->members, member, compare_turns, NULL);
    g_hash_table_insert(roster->by_pid, GINT_TO_POINTER(pid), member);
}

static bool is_member(pid_t pid, void *roster)
{
    return roster_find(roster, pid);
}

/* A daemon that sets its title overwrites its environment, but is in a log. */
static bool claims_orphan(pid_t pid, const ProcessStat *stat, bool is_new, void *context)
{
    Roster *roster = context;
    g_autofree char *run = g_strdup_printf("=%016jx:", (uintmax_t)roster->plan.run_id);
    if (is_new && process_has_variable(pid, "HEAPPROF_RUN=", run))
        return true;
    const LoggedProcess *logged = log_directory_find_process(roster->logs, (uint32_t)pid, LOOK_EVERYWHERE);
    return logged && logged->start_ns >= process_stat_start_ns(stat);
}

static bool is_proc_ours(void)
{
    g_autofree char *self = g_file_read_link("/proc/self", NULL);
    return self && strtol(self, NULL, 10) == getpid();
}

Roster *roster_new(const WatchPlan *plan, LogDirectory *logs)
{
    Roster *roster = g_new(Roster, 1);
    *roster = (Roster){*plan,
                       logs,
                       .handles = exit_handles_make(),
                       .by_pid = g_hash_table_new(NULL, NULL),
                       .members = g_sequence_new(NULL),
                       .departures = g_array_new(FALSE, FALSE, sizeof(Departure))};
    ProcessStat stat;
    if (plan->is_attached) {
        roster_add_older(roster, plan->pid);
    } else if (is_proc_ours() && process_stat_read(plan->pid, &stat)) {
        add_member(plan->pid, &stat, roster);
        roster->search =
            process_search_new(plan->pid, (SearchClient){is_member, claims_orphan, add_member, roster});
    }
    return roster;
}

void roster_add_older(Roster *roster, pid_t pid)
{
    ProcessStat stat;
    ProcessMemory memory;
    if (roster_find(roster, pid) || !is_proc_ours() || !process_stat_read(pid, &stat))
        return;
    add_member(pid, &stat, roster);
    if (process_memory_read(pid, READ_TOTALS, NULL, &memory)) {
        roster_find(roster, pid)->image.older_peak_bytes = memory.peak_rss_bytes;
        g_byte_array_unref(memory.payload);
    }
}

static void find_host(Roster *roster, Member *member)
{
    const Member *parent = roster_find(roster, member->stat.parent_pid);
    if (!member->host && parent)
        member->host = member_nearest_log(parent);
    if (member->image.standing == STANDING_UNRECORDED && (!member->host || member->host->is_cut))
        member->host = log_directory_find_any(roster->logs);
}

static void finish_image(Roster *roster, Member *member, EndPayload end)
{
    WatchedLog *log = member->image.log;
    if (log)
        log->user_count--;
    find_host(roster, member);
    member_write_end(member, end);
    standing_end(member);
    if (log)
        watched_log_flush(log);
}

static void end_image(Roster *roster, Member *member, EndPayload end)
{
    if (member->image.standing == STANDING_UNDECIDED)
        g_array_append_val(roster->departures, ((Departure){*member, end}));
    else
        finish_image(roster, member, end);
}

static void remove_member(Roster *roster, Member *member)
{
    exit_handle_close(&roster->handles, member->exit_handle);
    g_sequence_remove(member->turn);
    g_hash_table_remove(roster->by_pid, GINT_TO_POINTER(member->pid));
    g_array_unref(member->fork_pids);
    g_free(member);
}

/* A zombie's status reads as 0 if we may not see it. */
static EndPayload end_of(const Member *member, const ProcessStat *zombie)
{
    int wait_status = zombie ? zombie->wait_status : 0;
    bool is_known = zombie ? wait_status || member->stat.code_address
                           : exit_handle_read(member->exit_handle, &wait_status);
    return is_known ? end_of_wait_status(wait_status) : (EndPayload){LOG_END_NONE, 0};
}

/* The addresses are missing halfway through an exec, and for a process that we may not trace. */
static bool has_execed(const Member *member, const ProcessStat *now)
{
    const Image *image = &member->image;
    if (image->is_fork && !now->is_fork)
        return true;
    if (image->code_address && now->code_address)
        return image->code_address != now->code_address || image->stack_address != now->stack_address;
    return image->logged && image->logged->end == LOG_END_EXEC && now->size_bytes &&
           (now->code_address || now->size_bytes != member->stat.size_bytes);
}

/* For a program that was first seen halfway through its exec. It may have become another since. */
static void complete_image(Member *member)
{
    Image *image = &member->image;
    image->code_address = member->stat.code_address;
    image->stack_address = member->stat.stack_address;
    if (image->is_fork)
        return;
    g_free(image->path);
    image->path = process_program(member->pid, &member->stat);
}

static void begin_next_image(Roster *roster, Member *member, const ProcessStat *stat)
{
    end_image(roster, member, (EndPayload){LOG_END_EXEC, 0});
    member->stat = *stat;
    member->seen_ns = clock_now_ns();
    standing_begin(member);
}

bool roster_check(Roster *roster, Member *member)
{
    ProcessStat stat;
    bool is_there = process_stat_read(member->pid, &stat) && stat.start_ticks == member->stat.start_ticks;
    if (!is_there || stat.is_zombie) {
        end_image(roster, member, end_of(member, is_there ? &stat : NULL));
        remove_member(roster, member);
        return false;
    }
    if (has_execed(member, &stat))
        begin_next_image(roster, member, &stat);
    member->has_changed |= stat.rss_pages != member->stat.rss_pages ||
                           stat.fault_count != member->stat.fault_count || !stat.fault_count;
    member->stat = stat;
    member->seen_ns = clock_now_ns();
    if (!member->image.code_address && stat.code_address)
        complete_image(member);
    return true;
}

bool roster_should_read(const Roster *roster, const Member *member)
{
    bool may_share = member->image.is_fork && member->image.standing != STANDING_RECORDED;
    ProcessStat parent;
    if (!member->is_counted || !may_share || !roster_find(roster, member->stat.parent_pid) ||
        !process_stat_read(member->stat.parent_pid, &parent))
        return member->is_counted;
    return parent.size_bytes != member->stat.size_bytes || parent.rss_pages != member->stat.rss_pages;
}

/* A recorded program may start Cargo again. */
static bool counts_under_cargo(const Roster *roster, const Member *member)
{
    const Member *parent = roster_find(roster, member->stat.parent_pid);
    if (member->image.log)
        return true;
    if (member->image.path && is_cargos_program(member->image.path))
        return false;
    return parent ? parent->is_counted : member->is_counted;
}

/* A log that began before the check, and had no exec after it, is that of the program which was checked. */
static void settle_member(Roster *roster, Member *member, bool is_final)
{
    if (roster->plan.is_cargo)
        member->is_counted = counts_under_cargo(roster, member);
    LoggedProcess *logged = standing_look_up(member, roster->logs);
    if (!logged && member->image.standing == STANDING_UNDECIDED && !member->is_own_pid_checked) {
        member->own_pid = process_own_pid(member->pid);
        member->is_own_pid_checked = true;
        logged = standing_look_up(member, roster->logs);
    }
    Standing standing = member->image.standing;
    bool is_in_doubt =
        logged ? !logged->is_fork || standing == STANDING_RECORDED : standing == STANDING_UNDECIDED;
    if (is_in_doubt && !roster_check(roster, member))
        return;
    if (logged && is_in_doubt &&
        (!watched_log_refresh(logged->log, !is_final) || !standing_fits(member, logged)))
        return;
    if (logged) {
        if (member->image.standing == STANDING_RECORDED)
            begin_next_image(roster, member, &member->stat);
        standing_claim(member, logged);
        roster_reschedule(member, member->seen_ns);
        return;
    }
    standing_decide(member, roster_find(roster, member->stat.parent_pid), roster->logs, is_final);
    find_host(roster, member);
    if (!member->image.written.time_ns)
        member_write_state(member);
}

static void settle_departures(Roster *roster)
{
    for (guint i = 0; i < roster->departures->len; i++) {
        Departure *departure = &g_array_index(roster->departures, Departure, i);
        standing_decide_late(&departure->member, roster->logs, departure->end.how == LOG_END_EXEC);
        finish_image(roster, &departure->member, departure->end);
    }
    g_array_set_size(roster->departures, 0);
}

/* Departures come first: the directory must be listed after they have ended. */
static void settle_all(Roster *roster, bool is_final)
{
    log_directory_begin_round(roster->logs, !is_final);
    settle_departures(roster);
    if (roster->search && !is_final)
        process_search_run(roster->search);
    g_autoptr(GList) members = g_hash_table_get_values(roster->by_pid);
    for (const GList *link = members; link; link = link->next)
        settle_member(roster, link->data, is_final);
}

void roster_search(Roster *roster)
{
    settle_all(roster, false);
}

/* The first process is not a member if it ended at once, or if there is no /proc. */
static void end_first(Roster *roster, const FirstEnd *end)
{
    Member *member = roster_find(roster, roster->plan.pid);
    if (member) {
        member->seen_ns = end->time_ns;
        end_image(roster, member, end->said.end);
        remove_member(roster, member);
    }
    log_directory_begin_round(roster->logs, false);
    settle_departures(roster);
    LoggedProcess *logged = log_directory_find_process(roster->logs, end->said.pid, LOOK_BY_NAME);
    Member unseen = {roster->plan.pid, end->said.pid, .seen_ns = end->time_ns};
    if (standing_fits(&unseen, logged) && logged->end == LOG_END_NONE) {
        standing_claim(&unseen, logged);
        finish_image(roster, &unseen, end->said.end);
    }
    WatchedLog *log = logged ? logged->log : log_directory_find_any(roster->logs);
    if (log)
        watched_log_queue(
            log, (OutsideChunk){CHUNK_REAPED, WORTH_ENDING, 0, end->time_ns, &end->said, sizeof end->said});
}

void roster_close(Roster *roster, const FirstEnd *end)
{
    if (end)
        end_first(roster, end);
    g_autoptr(GList) before = g_hash_table_get_values(roster->by_pid);
    for (const GList *link = before; link; link = link->next) {
        Member *member = link->data;
        if (roster_check(roster, member) && member_needs_reading(member, member->seen_ns, false) &&
            roster_should_read(roster, member))
            member_read(member, READ_TOTALS);
    }
    settle_all(roster, true);
    log_directory_begin_round(roster->logs, false);
    settle_departures(roster);
    g_autoptr(GList) living = g_hash_table_get_values(roster->by_pid);
    for (const GList *link = living; link; link = link->next) {
        member_write_state(link->data);
        standing_end(link->data);
        remove_member(roster, link->data);
    }
    process_search_free(roster->search);
    g_hash_table_unref(roster->by_pid);
    g_sequence_free(roster->members);
    g_array_unref(roster->departures);
    g_free(roster);
}
