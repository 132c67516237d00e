/*
 * A priority cannot be raised again, so a thread of low priority reads ahead, and the first thread takes over
 * from it. Until then that one watches the memory.
 */
#include "companion/launch/reporter.h"

#include "analyzer/base/memory_room.h"
#include "analyzer/base/proc_file.h"
#include "companion/watch/cpu_budget.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* It gets a tenth of a contested core. With less, a busy machine would hold up the handover. */
    NICE_STEPS = 10,
    SLICE_US = 1000,
    SHORTEST_REST_MS = 10,
    LONGEST_REST_MS = 1000,
    RESTS_PER_AGE = 64,
    REST_PER_SEARCH = 20, /* looking for news takes at most this share of the time */
    MOST_RESTARTS = 8,
    MEMORY_CHECK_MS = 100,
    /* It leaves this much free, and so many times what it holds itself. */
    LEAST_ROOM_BYTES = 256 << 20,
    ROOM_PER_OWN_BYTE = 2,
};

typedef struct {
    const char *directories[2];
    uint64_t run_id;
    LoadOptions options;
    int go_fd;
    Loader *loader; /* NULL until the run has a log */
} Lookahead;

static bool await_go(const Lookahead *ahead, uint64_t wait_ns)
{
    return poll(&(struct pollfd){ahead->go_fd, POLLIN, 0}, 1, (int)(wait_ns / MS_NS)) > 0;
}

/* Returns the CPU time that went into finding out what is new. */
static uint64_t read_round(Lookahead *ahead)
{
    uint64_t start_cpu_ns = clock_cpu_ns();
    if (!ahead->loader) {
        g_autoptr(LogSet) logs = log_set_of_run(ahead->directories[0], ahead->run_id);
        ahead->loader = logs ? analysis_loader_new(logs, &ahead->options) : NULL;
    }
    bool is_over = !ahead->loader || loader_read(ahead->loader, 0);
    uint64_t search_ns = clock_cpu_ns() - start_cpu_ns;
    while (!is_over && !await_go(ahead, 0))
        is_over = loader_read(ahead->loader, SLICE_US);
    if (ahead->loader && !await_go(ahead, 0))
        loader_prepare(ahead->loader);
    return search_ns;
}

static void *read_ahead(void *argument)
{
    Lookahead *ahead = argument;
    /* On Linux these concern only the thread. */
    if (setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICE_STEPS) != 0)
        return NULL;
    uint64_t start_ns = clock_now_ns();
    for (unsigned restarts = 0; restarts <= MOST_RESTARTS;) {
        uint64_t round_ns = clock_now_ns();
        uint64_t search_ns = read_round(ahead);
        if (ahead->loader && loader_is_spoilt(ahead->loader)) {
            g_clear_pointer(&ahead->loader, loader_free);
            restarts++;
        }
        uint64_t rest_ns = MAX(
            CLAMP((round_ns - start_ns) / RESTS_PER_AGE, SHORTEST_REST_MS * MS_NS, LONGEST_REST_MS * MS_NS),
            MIN(search_ns * REST_PER_SEARCH, round_ns - start_ns));
        if (await_go(ahead, amount_less(round_ns + rest_ns, clock_now_ns())))
            break;
    }
    return NULL;
}

static bool has_room(void)
{
    ProcFile own;
    proc_file_read(&own, "/proc/self/status");
    return MIN(memory_room_bytes(), memory_room_of_process_bytes()) >=
           LEAST_ROOM_BYTES + proc_file_number(&own, "RssAnon", 0) * ROOM_PER_OWN_BYTE;
}

/* Returns the descriptor that standard error has moved to. A failure here is for the caller to meet again. */
static int withdraw(int go_fd, int answer_fd)
{
    int score_fd = open("/proc/self/oom_score_adj", O_WRONLY);
    G_GNUC_UNUSED ssize_t written_bytes = write(score_fd, "1000", 4);
    /* A core dump would overwrite the program's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_NAME, "heapprof-report");
    /* A process that exits must find the scanner's socket closed once the scanner has gone. */
    for (int fd = STDERR_FILENO + 1; fd < MAX(go_fd, answer_fd); fd++)
        if (fd != go_fd && fd != answer_fd)
            close(fd);
    closefrom(MAX(go_fd, answer_fd) + 1);
    int error_fd = dup(STDERR_FILENO);
    int null_fd = open("/dev/null", O_RDWR);
    if (error_fd < 0 || dup2(null_fd, STDIN_FILENO) < 0 || dup2(null_fd, STDERR_FILENO) < 0)
        _exit(EXIT_FAILURE);
    return error_fd;
}

G_GNUC_NORETURN static void serve(const Reporter *reporter, Lookahead *ahead, int answer_fd)
{
    int error_fd = withdraw(ahead->go_fd, answer_fd);
    ahead->options.followed = ahead->directories;
    ahead->options.is_head_start = true;
    mallopt(M_ARENA_MAX, 1);
    /* A program that is soon over needs none of this. */
    GThread *thread = !await_go(ahead, SHORTEST_REST_MS * MS_NS) && has_room()
                          ? g_thread_try_new("head-start", read_ahead, ahead, NULL)
                          : NULL;
    if (!thread)
        _exit(EXIT_FAILURE);
    while (!await_go(ahead, MEMORY_CHECK_MS * MS_NS))
        if (!has_room())
            _exit(EXIT_FAILURE);
    g_autoptr(LogSet) logs = log_set_of_run(ahead->directories[0], ahead->run_id);
    g_thread_join(thread);
    ReportEnd end = {EXIT_FAILURE, 0};
    if (!logs || dup2(error_fd, STDERR_FILENO) < 0 || write(answer_fd, &end, sizeof end) != sizeof end)
        _exit(EXIT_FAILURE);
    end = reporter->print(reporter->context, logs, ahead->loader);
    exit(write(answer_fd, &end, sizeof end) == sizeof end ? end.status : EXIT_FAILURE);
}

void reporter_start(Reporter *reporter, const char *directory, uint64_t run_id)
{
    int go[2];
    int answer[2];
    /* A range that counts from the end is unknown until then. A closed output's number may be one of ours. */
    if (!reporter || reporter->options->last_ns || fcntl(STDOUT_FILENO, F_GETFD) != 0 ||
        fcntl(STDERR_FILENO, F_GETFD) != 0 || pipe2(go, O_CLOEXEC) != 0)
        return;
    if (go[0] == STDIN_FILENO || pipe2(answer, O_CLOEXEC) != 0) {
        close(go[0]);
        close(go[1]);
        return;
    }
    pid_t parent_pid = getpid();
    reporter->pid = fork();
    if (reporter->pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent_pid)
            _exit(EXIT_FAILURE);
        serve(reporter, &(Lookahead){{directory}, run_id, *reporter->options, go[0], NULL}, answer[1]);
    }
    close(go[0]);
    close(answer[1]);
    reporter->go_fd = go[1];
    reporter->answer_fd = answer[0];
}

bool reporter_finish(Reporter *reporter, ReportEnd *end, int *wait_status)
{
    *wait_status = 0;
    if (!reporter->pid)
        return false;
    close(reporter->go_fd);
    /* The first answer says that it has begun, and the second that it has printed. */
    unsigned answer_count = 0;
    while (TEMP_FAILURE_RETRY(read(reporter->answer_fd, end, sizeof *end)) == sizeof *end)
        answer_count++;
    close(reporter->answer_fd);
    int status = 0;
    if (reporter->pid > 0 && TEMP_FAILURE_RETRY(waitpid(reporter->pid, &status, 0)) > 0 &&
        (answer_count == 1 || (answer_count && status != W_EXITCODE(end->status, 0))))
        *wait_status = status;
    reporter->pid = 0;
    return answer_count;
}

void reporter_cancel(Reporter *reporter)
{
    /* If SIGCHLD is ignored, one that has ended no longer holds its pid. */
    if (reporter->pid > 0 && waitpid(reporter->pid, NULL, WNOHANG) == 0)
        kill(reporter->pid, SIGKILL);
    reporter_finish(reporter, &(ReportEnd){0}, &(int){0});
}
