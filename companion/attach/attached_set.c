/* Starts, keeps and stops the recorders of several processes. */
#include "companion/attach/attached_set.h"

#include "analyzer/log/log_file.h"
#include "companion/attach/remote_recorder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEARTBEAT_US = 40000 };

typedef struct {
    RemoteRecorder recorder;
    char *folder; /* that was offered to its user, or NULL */
    bool has_ended;
} Attached;

struct AttachedSet {
    const AttachmentPlan *plan;
    GThread *thread;
    GMutex lock; /* for changes to the table, and for all that follows */
    GCond closed;
    GHashTable *by_pid;
    bool is_closed;
};

static void beat(void *pid G_GNUC_UNUSED, void *value, void *unused G_GNUC_UNUSED)
{
    Attached *attached = value;
    attached->has_ended = attached->has_ended || !remote_recorder_keep(&attached->recorder);
}

static void *keep_going(void *argument)
{
    AttachedSet *set = argument;
    g_mutex_lock(&set->lock);
    while (!set->is_closed) {
        g_hash_table_foreach(set->by_pid, beat, NULL);
        g_cond_wait_until(&set->closed, &set->lock, g_get_monotonic_time() + HEARTBEAT_US);
    }
    g_mutex_unlock(&set->lock);
    return NULL;
}

AttachedSet *attached_set_new(const AttachmentPlan *plan, GError **error)
{
    AttachedSet *set = g_new(AttachedSet, 1);
    *set = (AttachedSet){plan, .by_pid = g_hash_table_new(NULL, NULL)};
    g_mutex_init(&set->lock);
    g_cond_init(&set->closed);
    set->thread = g_thread_try_new("heartbeat", keep_going, set, error);
    if (set->thread)
        return set;
    attached_set_free(set);
    return NULL;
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

/* A folder with a log in it stays. */
static void attached_free(Attached *attached)
{
    if (attached->folder)
        rmdir(attached->folder);
    g_free(attached->folder);
    g_free(attached);
}

bool attached_set_add(AttachedSet *set, Target *target, const char *directory, GError **error)
{
    const AttachmentPlan *plan = set->plan;
    Attached *attached = g_new0(Attached, 1);
    attached->folder = offer_folder(target, directory, plan->run_id);
    attached->recorder.target = target;
    AttachRequest *request = &attached->recorder.request;
    *request = (AttachRequest){.run_id = plan->run_id,
                               .max_size_bytes = plan->max_size_bytes,
                               .sample_interval_bytes = plan->sample_interval_bytes};
    g_strlcpy(request->name, target->name, sizeof request->name);
    g_strlcpy(request->directory, plan->directory, sizeof request->directory);
    if (!remote_recorder_start(&attached->recorder, plan->library_path, error)) {
        attached_free(attached);
        return false;
    }
    g_mutex_lock(&set->lock);
    g_hash_table_insert(set->by_pid, GINT_TO_POINTER(target->pid), attached);
    g_mutex_unlock(&set->lock);
    return true;
}

static void detach(AttachedSet *set, Attached *attached)
{
    Target *target = attached->recorder.target;
    g_mutex_lock(&set->lock);
    g_hash_table_remove(set->by_pid, GINT_TO_POINTER(target->pid));
    g_mutex_unlock(&set->lock);
    if (!remote_recorder_stop(&attached->recorder))
        set->plan->remark(
            "%s came to no safe point, so its calls still pass through the recorder, which ends "
            "the log at the next one; attach and detach again to restore them",
            target->label);
    target_close(target);
    attached_free(attached);
}

static gboolean has_ended(void *pid G_GNUC_UNUSED, void *attached, void *unused G_GNUC_UNUSED)
{
    return ((Attached *)attached)->has_ended;
}

static Attached *find_ended(AttachedSet *set)
{
    g_mutex_lock(&set->lock);
    Attached *attached = g_hash_table_find(set->by_pid, has_ended, NULL);
    g_mutex_unlock(&set->lock);
    return attached;
}

guint attached_set_tidy(AttachedSet *set)
{
    const AttachmentPlan *plan = set->plan;
    for (Attached *attached; (attached = find_ended(set));) {
        const Target *target = attached->recorder.target;
        bool is_alive = target_is_alive(target);
        /* Workers come and go. */
        if (!plan->is_quiet && (is_alive || target->pid == plan->pid))
            plan->remark(is_alive ? "the log of %s has ended early: it is full, or this command was suspended"
                                  : "%s has ended, or has become another program",
                         target->label);
        detach(set, attached);
    }
    return g_hash_table_size(set->by_pid);
}

bool attached_set_has(const AttachedSet *set, pid_t pid)
{
    return g_hash_table_contains(set->by_pid, GINT_TO_POINTER(pid));
}

void attached_set_free(AttachedSet *set)
{
    g_autoptr(GList) all = g_hash_table_get_values(set->by_pid);
    for (const GList *link = all; link; link = link->next)
        detach(set, link->data);
    g_mutex_lock(&set->lock);
    set->is_closed = true;
    g_cond_signal(&set->closed);
    g_mutex_unlock(&set->lock);
    if (set->thread)
        g_thread_join(set->thread);
    g_mutex_clear(&set->lock);
    g_cond_clear(&set->closed);
    g_hash_table_unref(set->by_pid);
    g_free(set);
}
