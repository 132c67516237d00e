/* Finds out which allocators load, then streams the script to their players in rounds. */
#include "analyzer/simulate/runner.h"

#include "analyzer/base/error.h"
#include "analyzer/base/memory_room.h"
#include "analyzer/base/units.h"
#include "analyzer/simulate/player_process.h"

/* Players beyond one for each core save only the reading of the log, which is worth no more than this. */
#define SMALL_ROUND_BYTES ((uint64_t)1 << 30)

enum { MAX_ROUND = 16 };

typedef struct {
    const char *player_path;
    uint64_t idle_bytes; /* what a player measures that the recording's non-heap memory already stands for */
    const Progress *progress;
    guint done_count;
    guint trial_count;
    guint round_count;
    PlayerProcess round[MAX_ROUND];
} Runner;

static char *measure_idle(const Runner *runner, const Trial *trial, PlayerAnswer *answer)
{
    g_autoptr(GError) error = NULL;
    PlayerProcess player;
    if (!player_process_start(&player, runner->player_path, trial, &error))
        return g_strdup(error->message);
    player_process_send(&player, &(Step){STEP_MEASURE, true, 0}, 1);
    return player_process_finish(&player, answer);
}

/* The loader only warns of a library that it cannot preload, so the player says whose malloc it has. */
static void probe(const Runner *runner, Trial *trial, PlayerAnswer *answer)
{
    for (char **library = trial->libraries;; library++) {
        trial->library = g_strdup(*library);
        trial->failure = measure_idle(runner, trial, answer);
        if (trial->failure)
            trial->state = TRIAL_FAILED;
        if (trial->failure || !*library || answer->is_malloc_replaced)
            return;
        g_clear_pointer(&trial->library, g_free);
        if (!library[1]) {
            trial->state = TRIAL_ABSENT;
            return;
        }
    }
}

static bool fail_trial(const Trial *trial, GError **error)
{
    if (trial->state == TRIAL_FAILED)
        return FAIL(error, SYSTEM, "the replay under %s failed: %s", trial->name, trial->failure);
    if (trial_package(trial))
        return FAIL(error, SYSTEM,
                    "%s is not installed (Debian package: %s); install it, or give --allocator its path",
                    trial->allocator, trial_package(trial));
    return FAIL(error, BAD_INPUT,
                "%s: it cannot be preloaded, or defines no malloc; name an allocator's shared library",
                trial->allocator);
}

/* The recording's files include the code of its allocator, which each player brings for itself. */
static bool calibrate(Runner *runner, const Subject *subject, GError **error)
{
    g_autoptr(Trial) plain = trial_parse("glibc", NULL);
    PlayerAnswer idle = {0};
    probe(runner, plain, &idle);
    if (plain->state != TRIAL_PENDING)
        return fail_trial(plain, error);
    runner->idle_bytes = idle.late_rss_bytes;
    g_autoptr(Trial) recorded = trial_as_recorded(subject);
    if (!recorded || !*recorded->libraries)
        return true;
    PlayerAnswer loaded = {0};
    probe(runner, recorded, &loaded);
    if (recorded->state == TRIAL_PENDING && loaded.file_bytes > idle.file_bytes)
        runner->idle_bytes += loaded.file_bytes - idle.file_bytes;
    return true;
}

/* Returns how many players may run at once, or 0 if not even one fits. */
static guint plan_rounds(const Subject *subject, GError **error)
{
    uint64_t outside_bytes = UINT64_MAX;
    for (guint i = 0; i < subject->checkpoints->len; i++)
        outside_bytes = MIN(outside_bytes, g_array_index(subject->checkpoints, Checkpoint, i).outside_bytes);
    uint64_t peak_bytes = profile_lead(subject->profile)->peak_rss_bytes;
    uint64_t heap_bytes = amount_less(peak_bytes, outside_bytes);
    uint64_t room_bytes = memory_room_bytes();
    if (heap_bytes > room_bytes)
        return FAIL(
            error, SYSTEM,
            "%s: a replay needs as much memory as the program did, %s, and only %s is free; use a larger "
            "machine, or replay an earlier part with --to",
            log_file_info(subject->file)->path, label_bytes(heap_bytes).text, label_bytes(room_bytes).text);
    uint64_t player_bytes = heap_bytes + (16 << 20);
    uint64_t count = MAX(g_get_num_processors(), SMALL_ROUND_BYTES / player_bytes);
    return (guint)CLAMP(MIN(count, room_bytes / 3 / player_bytes), 1, MAX_ROUND);
}

static bool send_steps(void *context, const Step *steps, size_t count)
{
    Runner *runner = context;
    bool is_heard = false;
    for (guint i = 0; i < runner->round_count; i++)
        is_heard |= player_process_send(&runner->round[i], steps, count);
    return is_heard;
}

static void show_progress(void *context, double share)
{
    Runner *runner = context;
    progress_tell(runner->progress, (runner->done_count + share * runner->round_count) / runner->trial_count);
}

static void collect(const Runner *runner, PlayerProcess *player, Trial *trial)
{
    PlayerAnswer answer = {0};
    trial->failure = player_process_finish(player, &answer);
    trial->state = trial->failure ? TRIAL_FAILED : TRIAL_DONE;
    trial->peak_rss_bytes = amount_less(answer.peak_rss_bytes, runner->idle_bytes);
    trial->late_rss_bytes = amount_less(answer.late_rss_bytes, runner->idle_bytes);
    trial->page_faults = answer.page_faults;
}

static bool run_round(Runner *runner, TrialSet *set, Trial **trials, guint count, GError **error)
{
    runner->round_count = 0;
    while (runner->round_count < count &&
           player_process_start(&runner->round[runner->round_count], runner->player_path,
                                trials[runner->round_count], error))
        runner->round_count++;
    ScriptListener listener = {send_steps, show_progress, runner};
    bool is_played =
        runner->round_count == count && script_write(set->subject, &listener, &set->totals, error);
    for (guint i = 0; i < runner->round_count; i++)
        collect(runner, &runner->round[i], trials[i]);
    runner->done_count += count;
    return is_played;
}

bool runner_run(TrialSet *set, const char *player_path, bool are_all_wanted, const Progress *progress,
                GError **error)
{
    Runner runner = {.player_path = player_path, .progress = progress};
    guint round_size = plan_rounds(set->subject, error);
    if (!round_size || !calibrate(&runner, set->subject, error))
        return false;
    g_autoptr(GPtrArray) ready = g_ptr_array_new();
    for (guint i = 0; i < set->trials->len; i++) {
        Trial *trial = set->trials->pdata[i];
        probe(&runner, trial, &(PlayerAnswer){0});
        if (trial->state == TRIAL_PENDING)
            g_ptr_array_add(ready, trial);
        else if (are_all_wanted)
            return fail_trial(trial, error);
    }
    runner.trial_count = ready->len;
    bool is_played = true;
    while (is_played && runner.done_count < ready->len)
        is_played = run_round(&runner, set, (Trial **)ready->pdata + runner.done_count,
                              MIN(round_size, ready->len - runner.done_count), error);
    return is_played && (trial_set_best(set, TRIAL_LATE) || fail_trial(set->trials->pdata[0], error));
}
