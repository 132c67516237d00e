/* Pairs programs with the processes in logs, by pid and time, and by their mappings when in doubt. */
#include "companion/watch/standing.h"

#include "analyzer/base/amounts.h"
#include "companion/watch/cpu_budget.h"

enum {
    LOADING_MS = 20,           /* a program without the recorder's library may still be loading it */
    STARTING_MS = 2000,        /* one with the library may still be making its log */
    SECOND_THOUGHT_MS = 10000, /* for so long, one that seemed unrecorded is looked up again */
};

void standing_begin(Member *member)
{
    member->image = (Image){.path = member->stat.is_fork ? NULL : process_program(member->pid, &member->stat),
                            .code_address = member->stat.code_address,
                            .stack_address = member->stat.stack_address,
                            .first_seen_ns = member->seen_ns,
                            .is_fork = member->stat.is_fork};
    member->has_changed = true;
}

static void release_logged(Image *image)
{
    if (image->logged)
        image->logged->is_claimed = false;
    g_clear_pointer(&image->logged, g_rc_box_release);
}

void standing_end(Member *member)
{
    Image *image = &member->image;
    member->host = member_nearest_log(member);
    /* The next program must not take this one's place, even if the log has no word of the exec. */
    if (image->logged && image->logged->end == LOG_END_NONE)
        image->logged->end = LOG_END_EXEC;
    release_logged(image);
    g_free(image->path);
    *image = (Image){0};
}

/* Processes in different pid namespaces can log the same pid. */
static bool has_log_mapped(const Member *member, const WatchedLog *log)
{
    g_autofree char *mappings = process_mappings(member->pid);
    return !mappings || strstr(mappings, strrchr(log->path, '/'));
}

bool standing_fits(const Member *member, const LoggedProcess *logged)
{
    return logged && !logged->is_claimed && logged->start_ns >= member->born_ns &&
           logged->end != LOG_END_EXEC && (!logged->is_fork || member->image.is_fork) &&
           (member->own_pid == (uint32_t)member->pid || has_log_mapped(member, logged->log));
}

LoggedProcess *standing_look_up(const Member *member, LogDirectory *logs)
{
    const Image *image = &member->image;
    LoggedProcess *logged = log_directory_find_process(logs, member->own_pid, LOOK_AT_KNOWN);
    if (standing_fits(member, logged))
        return logged;
    bool is_young = amount_less(clock_now_ns(), image->first_seen_ns) < SECOND_THOUGHT_MS * MS_NS;
    bool is_in_doubt = image->standing == STANDING_UNDECIDED ||
                       (image->standing == STANDING_UNRECORDED && is_young && !image->is_fork);
    /* An attach names the log after the process, even after a fork. */
    if (is_in_doubt)
        logged = log_directory_find_process(logs, member->own_pid, LOOK_BY_NAME);
    if (image->is_fork && (is_in_doubt || image->standing == STANDING_SILENT) &&
        !standing_fits(member, logged))
        logged = log_directory_find_process(logs, member->own_pid, LOOK_EVERYWHERE);
    return standing_fits(member, logged) ? logged : NULL;
}

static void use_log(Image *image, WatchedLog *log)
{
    if (image->log)
        image->log->user_count--;
    image->log = log;
    log->user_count++;
}

void standing_claim(Member *member, LoggedProcess *logged)
{
    Image *image = &member->image;
    release_logged(image);
    use_log(image, logged->log);
    image->standing = STANDING_RECORDED;
    image->logged = g_rc_box_acquire(logged);
    image->written = image->deep_written = (ReadingMark){0};
    logged->is_claimed = member->is_counted = member->has_changed = true;
}

static void decide_on_fork(Member *member, const Member *parent, LogDirectory *logs, const char *mappings)
{
    Image *image = &member->image;
    WatchedLog *log = mappings ? log_directory_find_mapped(logs, mappings)
                      : parent ? parent->image.log
                               : NULL;
    if (log) {
        use_log(image, log);
        image->standing = STANDING_SILENT;
    } else if (mappings ? !strstr(mappings, LOG_SUFFIX)
                        : parent && parent->image.standing == STANDING_UNRECORDED) {
        image->standing = STANDING_UNRECORDED;
    }
}

/* A program that maps some log is recorded, be it in another run or in a file that has been moved. */
void standing_decide(Member *member, const Member *parent, LogDirectory *logs, bool is_final)
{
    Image *image = &member->image;
    uint64_t age_ns = amount_less(clock_now_ns(), image->first_seen_ns);
    if (image->standing != STANDING_UNDECIDED || !member->is_counted ||
        (!is_final && age_ns < LOADING_MS * MS_NS))
        return;
    g_autofree char *mappings = process_mappings(member->pid);
    if (image->is_fork)
        decide_on_fork(member, parent, logs, mappings);
    else if (!mappings || !strstr(mappings, "/libheapprof") ||
             (age_ns >= STARTING_MS * MS_NS && !strstr(mappings, LOG_SUFFIX)))
        image->standing = STANDING_UNRECORDED;
    if (image->standing != STANDING_UNRECORDED)
        return;
    image->has_preload = process_has_variable(member->pid, "LD_PRELOAD=", "heapprof");
    image->path = image->path ? image->path : process_program(member->pid, &member->stat);
}

/*
 * A brief program is passed over if it may have been a recorded one: a log that began later may be its own,
 * and one that ended earlier may be that of a program which was still on its way into the exec.
 */
void standing_decide_late(Member *member, LogDirectory *logs, bool has_execed)
{
    Image *image = &member->image;
    if (image->is_fork && member->host)
        watched_log_refresh(member->host, true);
    LoggedProcess *logged =
        log_directory_find_process(logs, member->own_pid, image->is_fork ? LOOK_AT_KNOWN : LOOK_BY_NAME);
    if (!has_execed && standing_fits(member, logged))
        standing_claim(member, logged);
    else if (member->is_counted && !image->is_fork &&
             (!logged || logged->start_ns < member->born_ns ||
              (!has_execed && logged->end == LOG_END_EXEC && logged->end_ns < image->first_seen_ns)))
        image->standing = STANDING_UNRECORDED;
}
