/* Chooses the processes to follow, and puts the worker's results into their logs. */
#include "companion/scan/scanner.h"

#include "analyzer/base/arrays.h"
#include "analyzer/base/memory_room.h"
#include "companion/scan/scan_worker.h"
#include "companion/scan/thread_hold.h"
#include "companion/watch/cpu_budget.h"
#include "preload/format/scan.h"

#include <unistd.h>

enum {
    LIST_MS = 10,
    /* A process that has neither worked nor grown by so much is read only at its exit. */
    LEAST_CPU_TICKS = 5,
    LEAST_FAULTS = 512,
    LEAST_GROWTH_BYTES = 8 << 20,
    /* Under a lower limit of our own, running out would also end our watch over the program. */
    LEAST_ROOM_BYTES = 512 << 20,
};

struct Scanner {
    WorkerPlan plan;
    char *root;
    ScanWorker *worker;
    uint64_t listed_ns;
};

Scanner *scanner_open(const char *directory, uint64_t run_id, const char *root)
{
    ExitQueue *exits =
        memory_room_of_process_bytes() >= LEAST_ROOM_BYTES ? exit_queue_open(directory, run_id) : NULL;
    if (!exits)
        return NULL;
    Scanner *scanner = g_new0(Scanner, 1);
    scanner->root = g_strdup(root);
    scanner->plan = (WorkerPlan){exits, run_id, scanner->root, .may_stop = thread_hold_is_allowed()};
    return scanner;
}

void scanner_start(Scanner *scanner, RunWatch *watch)
{
    if (!scanner)
        return;
    scanner->plan.thin = packing_thin_chunks(run_watch_packing(watch));
    if (!(scanner->worker = scan_worker_start(&scanner->plan)))
        g_clear_pointer(&scanner->plan.exits, exit_queue_close);
}

static void subject_clear(void *subject)
{
    g_free(((Subject *)subject)->log_path);
}

static bool is_worth_following(const Member *member)
{
    return member->image.standing == STANDING_RECORDED &&
           (member->stat.cpu_ticks >= LEAST_CPU_TICKS || member->stat.fault_count >= LEAST_FAULTS ||
            member->stat.rss_pages * (uint64_t)getpagesize() >=
                member->image.first_rss_bytes + LEAST_GROWTH_BYTES);
}

static GArray *list_subjects(const RunWatch *watch)
{
    GArray *subjects = array_of(sizeof(Subject), subject_clear);
    for (GSequenceIter *turn = g_sequence_get_begin_iter(roster_members(run_watch_roster(watch)));
         !g_sequence_iter_is_end(turn); turn = g_sequence_iter_next(turn)) {
        const Member *member = g_sequence_get(turn);
        if (is_worth_following(member))
            g_array_append_val(subjects,
                               ((Subject){member->pid, member->own_pid, g_strdup(member->image.log->path),
                                          member->stat.cpu_ticks + member->stat.fault_count,
                                          member->stat.rss_pages * (uint64_t)getpagesize()}));
    }
    return subjects;
}

static void write_results(const Scanner *scanner, const RunWatch *watch)
{
    for (ScanResult *result; (result = scan_worker_take_result(scanner->worker)); scan_result_free(result)) {
        size_t size_bytes = 0;
        const void *said = g_bytes_get_data(result->payload, &size_bytes);
        bool is_at_exit = result->kind == CHUNK_SCAN && ((const ScanPayload *)said)->is_at_exit;
        WatchedLog *log = log_directory_find_path(run_watch_logs(watch), result->log_path);
        if (log)
            watched_log_put(log, (OutsideChunk){result->kind, is_at_exit ? WORTH_ENDING : WORTH_CHANGE,
                                                result->process, result->time_ns, said, size_bytes});
    }
}

void scanner_step(Scanner *scanner, RunWatch *watch)
{
    if (!scanner || !scanner->worker)
        return;
    write_results(scanner, watch);
    if (clock_now_ns() - scanner->listed_ns < LIST_MS * MS_NS)
        return;
    scanner->listed_ns = clock_now_ns();
    scan_worker_set_subjects(scanner->worker, list_subjects(watch));
}

void scanner_close(Scanner *scanner, RunWatch *watch)
{
    if (!scanner)
        return;
    if (scanner->worker)
        scan_worker_stop(scanner->worker);
    exit_queue_close(scanner->plan.exits);
    if (scanner->worker) {
        write_results(scanner, watch);
        scan_worker_free(scanner->worker);
    }
    g_free(scanner->root);
    g_free(scanner);
}
