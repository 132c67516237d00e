/* An attached recording from start to end. */
#include "companion/attach/attachment.h"

#include "analyzer/log/log_file.h"
#include "companion/attach/remote_recorder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns our path to the directory that the process, which writes the log, knows by this name. */
static char *reach_directory(const Target *target, const char *directory, GError **error)
{
    g_autofree char *inside = target_path(target, directory);
    struct stat ours;
    struct stat theirs;
    if (stat(inside, &theirs) != 0) {
        target_refuse(target, error,
                      "it runs in a container or a chroot, where %s is not visible; name a directory with -o "
                      "that exists on both sides, such as /tmp",
                      directory);
        return NULL;
    }
    bool is_same =
        stat(directory, &ours) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
    return is_same ? g_strdup(directory) : g_steal_pointer(&inside);
}

/*
 * For a process of another user, which may have no right to write in the directory: makes the folder that the
 * recorder then tries, and returns its path. Only the empty folder that we have just made is given away.
 */
static char *offer_folder(const Target *target, const char *directory, uint64_t run_id)
{
    if (geteuid() != 0 || target->uid == 0)
        return NULL;
    char *folder = g_strdup_printf("%s/uid-%u.%016" PRIx64 LOG_FOLDER_SUFFIX, directory, target->uid, run_id);
    int fd = mkdir(folder, 0700) == 0 ? open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    struct stat status;
    if (fd < 0)
        return folder;
    if (fstat(fd, &status) != 0 || status.st_uid != 0 || (status.st_mode & 0777) != 0700 ||
        fchown(fd, target->uid, (gid_t)-1) != 0)
        rmdir(folder);
    close(fd);
    return folder;
}

/* Ctrl-Z is blocked while we hold a thread, because that thread would stay stopped as long as we do. */
static void hold_suspension(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    sigprocmask(how, &signals, NULL);
}

static bool is_kept(const void *recorder)
{
    return remote_recorder_keep(recorder);
}

static void announce(const Target *target, const AttachmentPlan *plan)
{
    if (plan->stay.duration_us)
        plan->remark("recording %s for %g s; Ctrl-C stops sooner", target->label,
                     (double)plan->stay.duration_us / G_TIME_SPAN_SECOND);
    else
        plan->remark("recording %s; Ctrl-C stops", target->label);
}

static bool record(Target *target, const AttachmentPlan *plan, const char *directory, GError **error)
{
    RemoteRecorder recorder = {
        .target = target,
        .request = {.run_id = plan->run_id,
                    .max_size_bytes = plan->max_size_bytes,
                    .sample_interval_bytes = plan->sample_interval_bytes},
    };
    g_strlcpy(recorder.request.name, target->name, sizeof recorder.request.name);
    g_strlcpy(recorder.request.directory, plan->directory, sizeof recorder.request.directory);
    hold_suspension(SIG_BLOCK);
    if (!remote_recorder_start(&recorder, plan->library_path, error))
        return false;
    hold_suspension(SIG_UNBLOCK);
    if (!plan->is_quiet)
        announce(target, plan);
    WatchPlan watched = {target->pid, directory, plan->run_id, .is_attached = true};
    RunWatch *watch = run_watch_new(&watched);
    if (!stay_keep(&plan->stay, &watched, watch, is_kept, &recorder) && !plan->is_quiet)
        plan->remark(target_is_alive(target)
                         ? "the log of %s has ended early: it is full, or this command was suspended"
                         : "%s has ended, or has become another program",
                     target->label);
    hold_suspension(SIG_BLOCK);
    if (!remote_recorder_stop(&recorder, NULL))
        plan->remark("%s came to no safe point, so its calls still pass through the recorder, which ends the "
                     "log at the next one; attach and detach again to restore them",
                     target->label);
    run_watch_finish(watch, NULL);
    return true;
}

char *attachment_record(const AttachmentPlan *plan, GError **error)
{
    g_autoptr(Target) target = target_open(plan->pid, error);
    g_autofree char *directory = target ? reach_directory(target, plan->directory, error) : NULL;
    if (!directory)
        return NULL;
    g_autofree char *folder = offer_folder(target, directory, plan->run_id);
    sigset_t before = stay_block_signals();
    bool is_recorded = record(target, plan, directory, error);
    stay_restore_signals(&before);
    if (folder)
        rmdir(folder);
    return is_recorded ? g_steal_pointer(&directory) : NULL;
}
