/* Shares the CPU time out among searching, reading totals, summing PSS and reading pages. */
#include "companion/watch/run_watch.h"

#include "analyzer/base/amounts.h"
#include "companion/watch/cpu_budget.h"
#include "companion/watch/member_output.h"
#include "companion/watch/run_total.h"
#include "preload/format/heap_space.h"

#include <unistd.h>

/* Each gets this many ten-thousandths of a core, and passes what it does not need on to the others. */
typedef enum { WORK_SEARCH, WORK_TOTALS, WORK_PAGES, WORK_SUMS, WORK_COUNT } Work;
static const uint64_t shares[WORK_COUNT] = {40, 50, 30, 50};
enum { WHOLE_CORE = 10000 };

enum {
    /* A process is due once in a tick, which grows with the age of the run. */
    SHORTEST_TICK_MS = 5,
    LONGEST_TICK_MS = 100,
    TICKS_PER_AGE = 100,
    /* The turns of one that does not change get rarer, up to this many ticks, or as the budget demands. */
    MOST_QUIET_TICKS = 4,
    USUAL_TURN_NS = 20000,
    LARGE_PAGES = 16384, /* it gets its turn four times as often */
    /* A run of up to so many has its pages read in the round that sums its PSS. */
    FEW_PROCESSES = 4,
    SLICE_NS = 1000000,
    FIRST_CREDIT_NS = 500000, /* for the light work, so that a short run is not left unread */
    MOST_LIGHT_CREDIT_NS = 1000000,
    MOST_DEEP_CREDIT_NS = 20000000,
    LONGEST_READING_MS = 1000, /* signals wait for it */
    GROUP_READINGS_PER_AGE = 16,
    LONGEST_GROUP_GAP_MS = 1000,
    CHORES_NS_PER_MEMBER = 500000, /* between two lists of logs for the other threads */
    LEAST_PACKED_CPU_TICKS = 1,    /* if there are more than a few */
};

struct RunWatch {
    WatchPlan plan;
    LogDirectory *logs;
    Roster *roster;
    Keeper *keeper; /* NULL if the logs have no bound */
    Packing *packing;
    RunTotal total;
    CpuBudget budgets[WORK_COUNT];
    uint64_t start_ns;
    uint64_t now_ns;
    uint64_t paid_cpu_ns; /* our CPU time, when it was last charged to a budget */
    uint64_t slice_end_cpu_ns;
    uint64_t search_due_ns;
    uint64_t group_due_ns;
    uint64_t chores_due_ns;
};

RunWatch *run_watch_new(const WatchPlan *plan)
{
    RunWatch *watch = g_new(RunWatch, 1);
    *watch = (RunWatch){*plan, log_directory_new(plan->directory, plan->run_id), .start_ns = clock_now_ns()};
    watch->roster = roster_new(plan, watch->logs);
    watch->keeper = keeper_start(&plan->keep, plan->directory, plan->run_id);
    watch->packing = packing_new(plan->run_id);
    watch->now_ns = watch->start_ns;
    watch->search_due_ns = watch->group_due_ns = watch->start_ns + SHORTEST_TICK_MS * MS_NS;
    watch->budgets[WORK_SEARCH].credit_ns = watch->budgets[WORK_TOTALS].credit_ns = FIRST_CREDIT_NS;
    if (roster_find(watch->roster, plan->pid))
        run_total_read_group(&watch->total, plan->pid);
    watch->paid_cpu_ns = clock_cpu_ns();
    return watch;
}

void run_watch_add_older(RunWatch *watch, pid_t pid)
{
    roster_add_older(watch->roster, pid);
    /* The attach was no part of the watching, which would otherwise pause to pay for it. */
    watch->paid_cpu_ns = clock_cpu_ns();
}

void run_watch_read_heaps(RunWatch *watch)
{
    roster_search(watch->roster);
    for (GSequenceIter *turn = g_sequence_get_begin_iter(roster_members(watch->roster));
         !g_sequence_iter_is_end(turn); turn = g_sequence_iter_next(turn)) {
        Member *member = g_sequence_get(turn);
        if (member->image.logged && member->stat.rss_pages * (uint64_t)getpagesize() >= SPACE_LEAST_RSS_BYTES)
            member_read(member, READ_HEAP);
    }
    watch->paid_cpu_ns = clock_cpu_ns();
}

/* While a crowd is being found, deep readings give up half of their shares. */
static void earn(RunWatch *watch)
{
    uint64_t before_ns = watch->now_ns;
    watch->now_ns = clock_now_ns();
    uint64_t earned_ns[WORK_COUNT];
    for (Work work = 0; work < WORK_COUNT; work++)
        earned_ns[work] = (watch->now_ns - before_ns) * shares[work] / WHOLE_CORE;
    CpuBudget *budgets = watch->budgets;
    uint64_t spare_ns = cpu_budget_earn(&budgets[WORK_TOTALS], earned_ns[WORK_TOTALS], MOST_LIGHT_CREDIT_NS);
    for (Work work = WORK_PAGES; work < WORK_COUNT && budgets[WORK_SEARCH].credit_ns < -SLICE_NS; work++) {
        spare_ns += earned_ns[work] / 2;
        earned_ns[work] -= earned_ns[work] / 2;
    }
    spare_ns =
        cpu_budget_earn(&budgets[WORK_SEARCH], earned_ns[WORK_SEARCH] + spare_ns, MOST_LIGHT_CREDIT_NS);
    spare_ns = cpu_budget_earn(&budgets[WORK_TOTALS], spare_ns, MOST_LIGHT_CREDIT_NS);
    spare_ns = cpu_budget_earn(&budgets[WORK_PAGES], earned_ns[WORK_PAGES], 0) + spare_ns;
    cpu_budget_earn(&budgets[WORK_SUMS], earned_ns[WORK_SUMS] + spare_ns, MOST_DEEP_CREDIT_NS);
}

/*
 * Charges all CPU time since the last charge, so that none goes uncounted. Returns whether the slice goes on.
 */
static bool pay(RunWatch *watch, Work work)
{
    uint64_t cpu_ns = clock_cpu_ns();
    watch->budgets[work].credit_ns -= (int64_t)(cpu_ns - watch->paid_cpu_ns);
    watch->paid_cpu_ns = cpu_ns;
    return cpu_ns < watch->slice_end_cpu_ns;
}

static uint64_t tick_ns(const RunWatch *watch)
{
    return CLAMP((watch->now_ns - watch->start_ns) / TICKS_PER_AGE, SHORTEST_TICK_MS * MS_NS,
                 LONGEST_TICK_MS * MS_NS);
}

static Member *first_due(const RunWatch *watch)
{
    GSequenceIter *turn = g_sequence_get_begin_iter(roster_members(watch->roster));
    return g_sequence_iter_is_end(turn) ? NULL : g_sequence_get(turn);
}

static guint member_count(const RunWatch *watch)
{
    return (guint)g_sequence_get_length(roster_members(watch->roster));
}

/* The quiet ones together leave half of the budget to those that change. */
static void take_turn(RunWatch *watch, Member *member)
{
    if (!roster_check(watch->roster, member))
        return;
    uint64_t before_bytes = member->image.latest.rss_bytes;
    bool has_slack = watch->budgets[WORK_TOTALS].credit_ns >= FIRST_CREDIT_NS / 2;
    if (member_needs_reading(member, watch->now_ns, has_slack) && roster_should_read(watch->roster, member))
        member_read(member, READ_TOTALS);
    uint64_t longest_ns =
        MAX(tick_ns(watch) * MOST_QUIET_TICKS,
            (uint64_t)member_count(watch) * USUAL_TURN_NS * 2 * WHOLE_CORE / shares[WORK_TOTALS]);
    longest_ns /= member->stat.rss_pages >= LARGE_PAGES ? MOST_QUIET_TICKS : 1;
    if (!before_bytes) /* Its first turn says nothing on how it changes. */
        member->interval_ns = longest_ns / MOST_QUIET_TICKS;
    else if (member->image.latest.rss_bytes != before_bytes)
        member->interval_ns = 0;
    else
        member->interval_ns = MIN(member->interval_ns * 2, longest_ns);
    member->interval_ns = MAX(member->interval_ns, tick_ns(watch));
    roster_reschedule(member, watch->now_ns + member->interval_ns);
}

static void read_totals(RunWatch *watch)
{
    for (Member *member; watch->budgets[WORK_TOTALS].credit_ns > 0 && (member = first_due(watch)) &&
                         member->due_ns <= watch->now_ns + tick_ns(watch) / 2;) {
        take_turn(watch, member);
        if (!pay(watch, WORK_TOTALS))
            return;
    }
}

typedef struct {
    Member *neediest; /* of a reading of its pages; NULL if none is due */
    Member *largest;  /* of those with a log */
    guint count;      /* of those that count in the run */
    bool is_any_due;
    uint64_t round_cost_ns;
    uint64_t longest_cost_ns;
} Survey;

static Survey survey_members(const RunWatch *watch)
{
    Survey survey = {0};
    double most_need = 0;
    for (GSequenceIter *turn = g_sequence_get_begin_iter(roster_members(watch->roster));
         !g_sequence_iter_is_end(turn); turn = g_sequence_iter_next(turn)) {
        Member *member = g_sequence_get(turn);
        if (!member->is_counted)
            continue;
        uint64_t cost_ns = member_deep_cost_ns(member);
        double urgency = member_deep_urgency(member, watch->now_ns);
        double need = urgency * (double)member->stat.rss_pages;
        survey.count++;
        survey.round_cost_ns += cost_ns;
        survey.longest_cost_ns = MAX(survey.longest_cost_ns, cost_ns);
        survey.is_any_due |= urgency >= 1;
        if (member->image.logged && urgency >= 1 && need > most_need &&
            cost_ns <= LONGEST_READING_MS * MS_NS) {
            survey.neediest = member;
            most_need = need;
        }
        if (member->image.log && (!survey.largest || member->stat.rss_pages > survey.largest->stat.rss_pages))
            survey.largest = member;
    }
    return survey;
}

/* A log that is still being written is one that `heapprof top` still follows. */
static void write_total(RunWatch *watch, bool is_final)
{
    Survey survey = is_final ? (Survey){0} : survey_members(watch);
    const Member *largest = survey.largest;
    watch->total.most_living_count = MAX(watch->total.most_living_count, survey.count);
    if (largest || is_final)
        run_total_write(&watch->total, largest ? largest->image.log : log_directory_find_any(watch->logs),
                        is_final);
}

static void continue_round(RunWatch *watch)
{
    do
        run_total_continue(&watch->total, watch->roster);
    while (pay(watch, WORK_SUMS) && watch->total.shares);
    if (!watch->total.shares)
        write_total(watch, false);
}

static void read_deeply(RunWatch *watch)
{
    CpuBudget *sums = &watch->budgets[WORK_SUMS];
    CpuBudget *pages = &watch->budgets[WORK_PAGES];
    bool is_few = member_count(watch) <= FEW_PROCESSES;
    if (sums->credit_ns < (int64_t)sums->wanted_ns / 2 &&
        (is_few || pages->credit_ns < (int64_t)pages->wanted_ns))
        return;
    Survey survey = survey_members(watch);
    pages->wanted_ns = 0;
    if (survey.is_any_due && survey.longest_cost_ns <= LONGEST_READING_MS * MS_NS &&
        cpu_budget_ask(sums, survey.round_cost_ns)) {
        run_total_begin_round(&watch->total, watch->roster, is_few ? READ_PAGES : READ_SUMS);
        continue_round(watch);
    } else if (!is_few && survey.neediest && cpu_budget_ask(pages, member_deep_cost_ns(survey.neediest))) {
        if (roster_check(watch->roster, survey.neediest))
            member_read(survey.neediest, READ_PAGES);
        pay(watch, WORK_PAGES);
    }
}

static void read_group(RunWatch *watch)
{
    uint64_t gap_ns = CLAMP((watch->now_ns - watch->start_ns) / GROUP_READINGS_PER_AGE,
                            LONGEST_TICK_MS * MS_NS, LONGEST_GROUP_GAP_MS * MS_NS);
    watch->group_due_ns = watch->now_ns + gap_ns;
    run_total_read_group(&watch->total, roster_find(watch->roster, watch->plan.pid) ? watch->plan.pid : 0);
    write_total(watch, false);
}

/*
 * Until a joined log has its bound, a thread that hands buffers over would take a second large one for good.
 */
static bool is_worth_packing(const RunWatch *watch, const Member *member, const WatchedLog *log)
{
    return (member_count(watch) <= FEW_PROCESSES || member->stat.cpu_ticks >= LEAST_PACKED_CPU_TICKS) &&
           (!watch->keeper || log->is_bounded);
}

/* The paths of all the members' logs, or of those to pack. */
static GPtrArray *list_logs(const RunWatch *watch, bool is_to_pack)
{
    g_autoptr(GHashTable) logs = g_hash_table_new(NULL, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (GSequenceIter *turn = g_sequence_get_begin_iter(roster_members(watch->roster));
         !g_sequence_iter_is_end(turn) && !(is_to_pack && paths->len == MOST_PACKED_LOGS);
         turn = g_sequence_iter_next(turn)) {
        const Member *member = g_sequence_get(turn);
        WatchedLog *log = member_nearest_log(member);
        if (log && (!is_to_pack || is_worth_packing(watch, member, log)) && g_hash_table_add(logs, log))
            g_ptr_array_add(paths, g_strdup(log->path));
    }
    return paths;
}

static void tell_chores(RunWatch *watch)
{
    watch->chores_due_ns =
        watch->now_ns + MAX(tick_ns(watch), (uint64_t)member_count(watch) * CHORES_NS_PER_MEMBER);
    packing_set_logs(watch->packing, list_logs(watch, true));
    if (watch->keeper)
        keeper_set_logs(watch->keeper, list_logs(watch, false));
}

/* Waking costs too, so with debts all round it sleeps until one is paid off. */
static uint64_t wait_ns(const RunWatch *watch)
{
    const Member *member = first_due(watch);
    int64_t credit_ns = watch->budgets[WORK_TOTALS].credit_ns;
    if (watch->total.shares || (credit_ns > 0 && member && member->due_ns <= watch->now_ns))
        return 0;
    uint64_t debt_ns = credit_ns < 0 ? (uint64_t)-credit_ns : 0;
    return MAX(tick_ns(watch), debt_ns * WHOLE_CORE / shares[WORK_TOTALS]);
}

uint64_t run_watch_step(RunWatch *watch)
{
    earn(watch);
    if (watch->now_ns < watch->start_ns + SHORTEST_TICK_MS * MS_NS)
        return watch->start_ns + SHORTEST_TICK_MS * MS_NS - watch->now_ns;
    pay(watch, watch->total.shares ? WORK_SUMS : WORK_TOTALS);
    watch->slice_end_cpu_ns = watch->paid_cpu_ns + SLICE_NS;
    if (watch->total.shares) {
        continue_round(watch);
        return wait_ns(watch);
    }
    if (watch->budgets[WORK_SEARCH].credit_ns > 0 && watch->now_ns >= watch->search_due_ns) {
        roster_search(watch->roster);
        if (watch->now_ns >= watch->group_due_ns)
            read_group(watch);
        watch->search_due_ns = watch->now_ns + tick_ns(watch) / 2;
        pay(watch, WORK_SEARCH);
    }
    read_totals(watch);
    if (watch->now_ns >= watch->chores_due_ns)
        tell_chores(watch);
    read_deeply(watch);
    return wait_ns(watch);
}

const Roster *run_watch_roster(const RunWatch *watch)
{
    return watch->roster;
}

LogDirectory *run_watch_logs(const RunWatch *watch)
{
    return watch->logs;
}

Packing *run_watch_packing(const RunWatch *watch)
{
    return watch->packing;
}

void run_watch_finish(RunWatch *watch, const FirstEnd *end)
{
    packing_free(watch->packing);
    keeper_stop(watch->keeper);
    roster_close(watch->roster, end);
    run_total_read_group(&watch->total, 0);
    write_total(watch, true);
    run_total_clear(&watch->total);
    log_directory_close(watch->logs);
    keeper_finish(watch->keeper);
    g_free(watch);
}
