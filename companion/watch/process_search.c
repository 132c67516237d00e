/* Lists /proc whenever the kernel has handed out a pid, and looks at each new process once. */
#include "companion/watch/process_search.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/proc_file.h"
#include "companion/watch/cpu_budget.h"

#include <dirent.h>
#include <unistd.h>

/* An orphan joins a log only with its first call to the allocator. */
enum { ORPHAN_TRIAL_MS = 10000, MOST_ANCESTORS = 64 };

/* Halfway through an exec, a process shows no environment. */
enum { NEW_ASKINGS = 16 };

/* So that a crowd is taken in over several searches, each of which the budget can bear. */
enum { MOST_ADDED = 64 };

typedef struct {
    ino_t inode; /* of its folder, which is new when a pid is used again */
    unsigned listing_number;
} Listed;

/* A new process that is not known to belong to the run. */
typedef struct {
    pid_t pid;
    ProcessStat stat;
    uint64_t found_ns;
    unsigned asked_count;
} Candidate;

struct ProcessSearch {
    SearchClient client;
    pid_t first_pid;
    pid_t last_pid; /* the newest that the kernel had handed out at the last search; 0 if it does not say */
    bool was_changing;
    unsigned listing_number;
    GHashTable *listed;    /* pid to Listed */
    GHashTable *ancestors; /* ours, one of which adopts the run's orphans */
    GArray *candidates;
};

ProcessSearch *process_search_new(pid_t first_pid, SearchClient client)
{
    ProcessSearch *search = g_new(ProcessSearch, 1);
    *search = (ProcessSearch){client, first_pid, .listed = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                              .candidates = g_array_new(FALSE, FALSE, sizeof(Candidate))};
    return search;
}

void process_search_free(ProcessSearch *search)
{
    if (!search)
        return;
    g_hash_table_unref(search->listed);
    g_clear_pointer(&search->ancestors, g_hash_table_unref);
    g_array_unref(search->candidates);
    g_free(search);
}

static pid_t read_last_pid(void)
{
    ProcFile load;
    proc_file_read(&load, "/proc/loadavg");
    const char *last = strrchr(load.lines, ' ');
    return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

/* Pids go round. */
static bool is_older_than_run(const ProcessSearch *search, pid_t pid, pid_t last_pid)
{
    if (!last_pid || !search->first_pid)
        return false;
    return search->first_pid <= last_pid ? pid < search->first_pid || pid > last_pid
                                         : pid < search->first_pid && pid > last_pid;
}

static void consider(ProcessSearch *search, pid_t pid)
{
    Candidate candidate = {pid, .found_ns = clock_now_ns()};
    if (!search->client.is_member(pid, search->client.context) && process_stat_read(pid, &candidate.stat))
        g_array_append_val(search->candidates, candidate);
}

static gboolean is_unlisted(void *pid G_GNUC_UNUSED, void *listed, void *search)
{
    return ((Listed *)listed)->listing_number != ((ProcessSearch *)search)->listing_number;
}

static void list_processes(ProcessSearch *search)
{
    DIR *folder = opendir("/proc");
    if (!folder)
        return;
    bool is_first = !search->listing_number++;
    g_autoptr(GArray) new_pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        Listed *listed = g_hash_table_lookup(search->listed, GINT_TO_POINTER(pid));
        if (pid > 0 && (!listed || listed->inode != entry->d_ino))
            g_array_append_val(new_pids, pid);
        if (!listed)
            g_hash_table_insert(search->listed, GINT_TO_POINTER(pid), listed = g_new(Listed, 1));
        *listed = (Listed){entry->d_ino, search->listing_number};
    }
    closedir(folder);
    g_hash_table_foreach_remove(search->listed, is_unlisted, search);
    pid_t last_pid = is_first ? read_last_pid() : 0;
    for (guint i = 0; i < new_pids->len; i++)
        if (!is_older_than_run(search, g_array_index(new_pids, pid_t, i), last_pid))
            consider(search, g_array_index(new_pids, pid_t, i));
}

static bool may_be_orphan(ProcessSearch *search, const Candidate *candidate)
{
    if (!search->ancestors) {
        search->ancestors = g_hash_table_new(NULL, NULL);
        g_hash_table_add(search->ancestors, GINT_TO_POINTER(1));
        ProcessStat stat = {.parent_pid = getpid()};
        for (int i = 0; i < MOST_ANCESTORS && stat.parent_pid > 0; i++) {
            g_hash_table_add(search->ancestors, GINT_TO_POINTER(stat.parent_pid));
            if (!process_stat_read(stat.parent_pid, &stat))
                break;
        }
    }
    return g_hash_table_contains(search->ancestors, GINT_TO_POINTER(candidate->stat.parent_pid));
}

static bool belongs(ProcessSearch *search, Candidate *candidate, bool may_ask)
{
    const SearchClient *client = &search->client;
    if (client->is_member(candidate->stat.parent_pid, client->context))
        return true;
    if (!may_ask || !client->claims_orphan || !may_be_orphan(search, candidate))
        return false;
    bool is_new = candidate->asked_count++ < NEW_ASKINGS;
    return client->claims_orphan(candidate->pid, &candidate->stat, is_new, client->context);
}

static int compare_sizes(const void *first, const void *second)
{
    return COMPARE(((const Candidate *)second)->stat.rss_pages, ((const Candidate *)first)->stat.rss_pages);
}

/* Returns how many it added. The others stay for a while, in case their parent turns out to belong. */
static unsigned add_members(ProcessSearch *search, unsigned most, bool may_ask)
{
    GArray *candidates = search->candidates;
    uint64_t now_ns = clock_now_ns();
    unsigned added = 0;
    guint kept = 0;
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        if (!g_hash_table_contains(search->listed, GINT_TO_POINTER(candidate->pid)))
            continue;
        if (added < most && belongs(search, candidate, may_ask)) {
            search->client.add(candidate->pid, &candidate->stat, search->client.context);
            added++;
        } else if (added == most || now_ns - candidate->found_ns < ORPHAN_TRIAL_MS * MS_NS) {
            g_array_index(candidates, Candidate, kept++) = *candidate;
        }
    }
    g_array_set_size(candidates, kept);
    return added;
}

/* A process appears a moment after its pid is taken, so each change is followed by one more listing. */
void process_search_run(ProcessSearch *search)
{
    pid_t last_pid = read_last_pid();
    bool is_changing = !last_pid || last_pid != search->last_pid;
    if (is_changing || search->was_changing)
        list_processes(search);
    search->last_pid = last_pid;
    search->was_changing = is_changing;
    g_array_sort(search->candidates, compare_sizes);
    unsigned added = add_members(search, MOST_ADDED, true);
    for (unsigned more = added; more && added < MOST_ADDED; added += more)
        more = add_members(search, MOST_ADDED - added, false);
}
