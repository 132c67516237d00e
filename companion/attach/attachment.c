/* An attached recording from start to end. */
#include "companion/attach/attachment.h"

#include "companion/attach/attached_set.h"
#include "companion/attach/descendants.h"
#include "companion/watch/process_facts.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* Each takes about a dozen open files. */
enum { MOST_PROCESSES = 512 };

typedef struct {
    const AttachmentPlan *plan;
    AttachedSet *set;
    Descendants *descendants; /* NULL unless they are wanted */
    RunWatch *watch;
} Attachment;

/* Returns our path to the directory that the process, which writes the log, knows by this name. */
static char *reach_directory(const Target *target, const char *directory, GError **error)
{
    g_autofree char *inside = target_path(target, directory);
    struct stat theirs;
    if (stat(inside, &theirs) != 0) {
        target_refuse(target, error,
                      "it runs in a container or a chroot, where %s is not visible; name a directory with -o "
                      "that exists on both sides, such as /tmp",
                      directory);
        return NULL;
    }
    return paths_are_same_file(directory, inside) ? g_strdup(directory) : g_steal_pointer(&inside);
}

/*
 * Ctrl-Z is blocked but for a moment between steps, because a thread that we hold would stay stopped as long
 * as we do.
 */
static void hold_suspension(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    sigprocmask(how, &signals, NULL);
}

static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* Returns our path to the logs' directory, and the process's label if it is asked for; or NULL. */
static char *attach_to(const Attachment *attachment, pid_t pid, char **label, GError **error)
{
    g_autoptr(Target) target = target_open(pid, error);
    g_autofree char *directory = target ? reach_directory(target, attachment->plan->directory, error) : NULL;
    if (!directory)
        return NULL;
    if (attached_set_tidy(attachment->set) >= MOST_PROCESSES) {
        target_refuse(target, error, "%d are being recorded already; attach to it by its own id",
                      MOST_PROCESSES);
        return NULL;
    }
    if (!attached_set_add(attachment->set, target, directory, error))
        return NULL;
    if (label)
        *label = g_strdup(target->label);
    target = NULL;
    return g_steal_pointer(&directory);
}

/* One that refuses is watched all the same, so that the report counts its memory and names it. */
static void take_in_descendants(const Attachment *attachment)
{
    g_autoptr(GArray) pids = descendants_take_new(attachment->descendants);
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        g_autoptr(GError) error = NULL;
        ProcessStat stat;
        if (!attached_set_has(attachment->set, pid))
            g_free(attach_to(attachment, pid, NULL, &error));
        if (error && process_stat_read(pid, &stat) && !stat.is_zombie)
            attachment->plan->remark("%s", error->message);
        run_watch_add_older(attachment->watch, pid);
    }
}

static bool goes_on(const void *context)
{
    const Attachment *attachment = context;
    hold_suspension(SIG_UNBLOCK);
    hold_suspension(SIG_BLOCK);
    if (attachment->descendants) {
        attached_set_tidy(attachment->set);
        take_in_descendants(attachment);
    }
    return attached_set_tidy(attachment->set) > 0;
}

static void announce(const char *label, const AttachmentPlan *plan)
{
    const char *others = plan->has_children ? " and its descendants" : "";
    if (plan->stay.duration_us)
        plan->remark("recording %s%s for %g s; Ctrl-C stops sooner", label, others,
                     (double)plan->stay.duration_us / G_TIME_SPAN_SECOND);
    else
        plan->remark("recording %s%s; Ctrl-C stops", label, others);
}

static char *record(Attachment *attachment, GError **error)
{
    const AttachmentPlan *plan = attachment->plan;
    g_autofree char *label = NULL;
    char *directory = attach_to(attachment, plan->pid, &label, error);
    if (!directory) {
        attached_set_free(attachment->set);
        return NULL;
    }
    WatchPlan watched = {plan->pid, directory, plan->run_id, .is_attached = true, .keep = plan->keep};
    attachment->watch = run_watch_new(&watched);
    if (plan->has_children) {
        allow_many_files();
        attachment->descendants = descendants_new(plan->pid);
        take_in_descendants(attachment);
    }
    run_watch_read_heaps(attachment->watch);
    if (!plan->is_quiet)
        announce(label, plan);
    stay_keep(&plan->stay, &watched, attachment->watch, goes_on, attachment);
    run_watch_read_heaps(attachment->watch);
    g_clear_pointer(&attachment->descendants, descendants_free);
    attached_set_free(attachment->set);
    run_watch_finish(attachment->watch, NULL);
    return directory;
}

char *attachment_record(const AttachmentPlan *plan, GError **error)
{
    sigset_t before = stay_block_signals();
    hold_suspension(SIG_BLOCK);
    Attachment attachment = {plan, .set = attached_set_new(plan, error)};
    char *directory = attachment.set ? record(&attachment, error) : NULL;
    stay_restore_signals(&before);
    return directory;
}
