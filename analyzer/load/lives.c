/* Merges the lives of each pid, and decides whose peak a wait has reported. */
#include "analyzer/load/lives.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/arrays.h"

/* The kernel counts RSS in batches, so two readings of one peak can differ by this much. */
enum { RSS_SLACK_BYTES = 1 << 20 };

/* Bounds the searches among a pid's lives and up its parents, which a damaged log could make endless. */
enum { MOST_STEPS = 64 };

static bool is_same_pid(const LifeKey *a, const LifeKey *b)
{
    return a->run_id == b->run_id && a->pid == b->pid;
}

static int compare_keys(const void *first, const void *second)
{
    const LifeKey *a = first;
    const LifeKey *b = second;
    if (a->run_id != b->run_id)
        return COMPARE(a->run_id, b->run_id);
    return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->time_ns, b->time_ns);
}

static Life *life_at(GArray *lives, guint index)
{
    return &g_array_index(lives, Life, index);
}

Life *lives_find(GArray *lives, LifeKey key)
{
    guint low = (guint)FIRST_INDEX(lives->len, compare_keys(life_at(lives, at), &key) > 0);
    return low && is_same_pid(&life_at(lives, low - 1)->key, &key) ? life_at(lives, low - 1) : NULL;
}

/* An exec keeps its pid, so the log that names a child may have that pid too; the child's is a later one. */
static bool is_log_of_started(const Life *other, const Life *started)
{
    return other->source == LIFE_RECORDED && !other->is_fork && other->log_start_ns > started->log_start_ns;
}

/* The companion can see a program before it has made its log. */
static bool is_log_of_watched(const Life *other, const Life *watched)
{
    if (watched->source == LIFE_WATCHED_PAST_LOG)
        return other->source == LIFE_RECORDED && other->key.time_ns == watched->key.time_ns;
    return other->source == LIFE_RECORDED && !other->is_fork && other->path == watched->path &&
           (other->end.how != LOG_END_EXEC || other->end_ns >= watched->key.time_ns);
}

static bool is_start_of_watched(const Life *other, const Life *watched)
{
    (void)watched;
    return other->source == LIFE_STARTED;
}

static bool is_update_of_watched(const Life *other, const Life *watched)
{
    return other > watched && other->source == watched->source && other->key.time_ns == watched->key.time_ns;
}

/* The nearest other life of the same pid that passes the test, earlier ones first; or NULL. */
static Life *find_relative(GArray *lives, guint index, bool (*test)(const Life *other, const Life *life))
{
    const Life *life = life_at(lives, index);
    for (int direction = -1; direction <= 1; direction += 2) {
        guint at = index + (guint)direction;
        for (int step = 0; step < MOST_STEPS && at < lives->len; step++, at += (guint)direction) {
            if (!is_same_pid(&life_at(lives, at)->key, &life->key))
                break;
            if (test(life_at(lives, at), life))
                return life_at(lives, at);
        }
    }
    return NULL;
}

static bool is_followed(GArray *lives, guint index)
{
    const Life *life = life_at(lives, index);
    if (life->source != LIFE_STARTED)
        return false;
    return life->key.pid ? find_relative(lives, index, is_log_of_started) != NULL : life->has_preload;
}

static bool is_out_of_date(GArray *lives, guint index)
{
    LifeSource source = life_at(lives, index)->source;
    return (source == LIFE_WATCHED || source == LIFE_WATCHED_PAST_LOG) &&
           find_relative(lives, index, is_update_of_watched);
}

/* Returns whether another life has taken over what the companion saw. */
static bool hand_over_watched(GArray *lives, guint index)
{
    Life *life = life_at(lives, index);
    if (life->source != LIFE_WATCHED && life->source != LIFE_WATCHED_PAST_LOG)
        return false;
    Life *recorded = find_relative(lives, index, is_log_of_watched);
    if (recorded && recorded->end.how == LOG_END_NONE && life->source == LIFE_WATCHED_PAST_LOG) {
        recorded->end = life->end;
        recorded->has_later_peak |= life->peak_bytes > recorded->peak_bytes;
        recorded->peak_bytes = MAX(recorded->peak_bytes, life->peak_bytes);
    }
    return recorded || life->source == LIFE_WATCHED_PAST_LOG;
}

/* The program keeps the path that it was started by. Returns whether there was such a start. */
static bool hand_to_start(GArray *lives, guint index)
{
    const Life *life = life_at(lives, index);
    Life *started = life->source == LIFE_WATCHED ? find_relative(lives, index, is_start_of_watched) : NULL;
    if (!started || started->peak_bytes)
        return false;
    started->parent_pid = life->parent_pid;
    started->end = life->end;
    started->peak_bytes = life->peak_bytes;
    started->is_running = life->is_running;
    return true;
}

static void drop_lives(GArray *lives, bool (*should_drop)(GArray *lives, guint index))
{
    g_autofree bool *is_dropped = g_new(bool, lives->len + 1);
    for (guint i = 0; i < lives->len; i++)
        is_dropped[i] = should_drop(lives, i);
    guint kept = 0;
    for (guint i = 0; i < lives->len; i++)
        if (!is_dropped[i])
            *life_at(lives, kept++) = *life_at(lives, i);
    g_array_set_size(lives, kept);
}

/* The sort is stable, so the later of two chunks on one life stays the later. */
void lives_merge(GArray *lives)
{
    g_array_sort(lives, compare_keys);
    drop_lives(lives, is_out_of_date);
    drop_lives(lives, is_followed);
    drop_lives(lives, hand_over_watched);
    drop_lives(lives, hand_to_start);
}

/* What the other programs that count in the kernel's peak of a life can have had. */
typedef struct {
    uint64_t own_bytes;        /* the most that the life itself and all below it had; UINT64_MAX if unknown */
    uint64_t below_bytes;      /* likewise, of its descendants */
    uint64_t told_below_bytes; /* the same, but of an unrecorded descendant only what was seen */
    const WaitReport *report;
} Ceiling;

static Ceiling *ceiling_of(GArray *lives, Ceiling *ceilings, const Life *life)
{
    return &ceilings[life - life_at(lives, 0)];
}

static void raise_ancestors(GArray *lives, Ceiling *ceilings, LifeKey parent, uint64_t bytes,
                            uint64_t told_bytes)
{
    const Life *life = NULL;
    for (int step = 0; step < MOST_STEPS && parent.pid && (life = lives_find(lives, parent)); step++) {
        Ceiling *ceiling = ceiling_of(lives, ceilings, life);
        ceiling->below_bytes = MAX(ceiling->below_bytes, bytes);
        ceiling->told_below_bytes = MAX(ceiling->told_below_bytes, told_bytes);
        parent = (LifeKey){life->key.run_id, life->parent_pid, life->key.time_ns};
    }
}

/* A child that was spawned may be noted after it has been waited for, by another thread or a handler. */
static void match_reports(GArray *lives, GArray *reports, Ceiling *ceilings)
{
    for (guint i = 0; i < reports->len; i++) {
        const WaitReport *report = &g_array_index(reports, WaitReport, i);
        uint64_t bytes = report->said.lifetime_peak_bytes;
        Life *life = lives_find(lives, report->key);
        if (life && life->end.how != LOG_END_EXEC && !ceiling_of(lives, ceilings, life)->report) {
            ceiling_of(lives, ceilings, life)->report = report;
            life->parent_pid = life->parent_pid ? life->parent_pid : report->said.parent_pid;
        } else if (!bytes) {
            bytes = UINT64_MAX;
        }
        raise_ancestors(lives, ceilings,
                        (LifeKey){report->key.run_id, report->said.parent_pid, report->key.time_ns}, bytes,
                        bytes);
    }
}

/* The lives before an exec are covered by the report on the last one. */
static void find_ceilings(GArray *lives, Ceiling *ceilings)
{
    uint64_t reported_bytes = 0;
    for (guint i = lives->len; i-- > 0;) {
        const Life *life = life_at(lives, i);
        if (life->end.how != LOG_END_EXEC || i + 1 == lives->len || !is_same_pid(&life->key, &life[1].key))
            reported_bytes = ceilings[i].report ? ceilings[i].report->said.lifetime_peak_bytes : 0;
        ceilings[i].own_bytes = life->is_peak_exact ? life->peak_bytes
                                : reported_bytes    ? reported_bytes
                                                    : UINT64_MAX;
        raise_ancestors(lives, ceilings, (LifeKey){life->key.run_id, life->parent_pid, life->key.time_ns},
                        ceilings[i].own_bytes,
                        life->source == LIFE_RECORDED ? ceilings[i].own_bytes : life->peak_bytes);
    }
}

static uint64_t most_of_others(GArray *lives, const Ceiling *ceilings, guint index)
{
    const Life *life = life_at(lives, index);
    /* A peak that one of some unrecorded programs had goes to the first, so that no budget misses it. */
    uint64_t bytes =
        life->source == LIFE_RECORDED ? ceilings[index].below_bytes : ceilings[index].told_below_bytes;
    if (!life->is_fork)
        bytes = MAX(bytes, ceilings[index].report->said.earlier_peak_bytes);
    for (guint i = index; i-- > 0 && is_same_pid(&life_at(lives, i)->key, &life->key) && !ceilings[i].report;)
        bytes = MAX(bytes, MAX(ceilings[i].own_bytes, ceilings[i].below_bytes));
    return bytes;
}

static void apply_report(GArray *lives, const Ceiling *ceilings, guint index)
{
    Life *life = life_at(lives, index);
    const ReapedPayload *said = &ceilings[index].report->said;
    life->is_running = false;
    if (life->end.how == LOG_END_NONE)
        life->end = said->end;
    if (life->is_peak_exact || !said->lifetime_peak_bytes)
        return;
    uint64_t least_bytes = amount_less(said->lifetime_peak_bytes, RSS_SLACK_BYTES);
    if (least_bytes > most_of_others(lives, ceilings, index)) {
        life->has_later_peak |= said->lifetime_peak_bytes > life->peak_bytes;
        life->peak_bytes = MAX(life->peak_bytes, said->lifetime_peak_bytes);
    }
    life->is_peak_exact = life->peak_bytes && life->peak_bytes >= least_bytes;
}

void lives_apply_reports(GArray *lives, GArray *reports)
{
    g_autofree Ceiling *ceilings = g_new0(Ceiling, lives->len + 1);
    g_array_sort(reports, compare_keys);
    match_reports(lives, reports, ceilings);
    find_ceilings(lives, ceilings);
    for (guint i = 0; i < lives->len; i++)
        if (ceilings[i].report)
            apply_report(lives, ceilings, i);
}
