/* The recorder's side of preload/format/exit_request.h. */
#include "preload/record/exit_wait.h"

#include "preload/format/exit_request.h"
#include "preload/logfile/log_path.h"
#include "preload/sys/clock.h"
#include "preload/sys/kernel.h"
#include "preload/sys/settings.h"
#include "preload/sys/status_file.h"
#include "preload/sys/text.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

enum { FIRST_SLEEP_NS = 100000, LONGEST_SLEEP_NS = 2000000, WAITED_PER_SLEEP = 8, STALE_S = 1 };

/* Opening it for writing fails unless a companion has it open. */
static int open_queue(void)
{
    char path[PATH_MAX + 64];
    Text text = text_over(path, sizeof path);
    text_add(&text, settings.directory);
    text_add(&text, "/.");
    text_add_number(&text, settings.run_id, 16, 16);
    text_add(&text, EXIT_QUEUE_SUFFIX);
    return kernel_open_high(path, O_WRONLY | O_NONBLOCK | O_NOFOLLOW);
}

/* A companion that has left a request unread for long is stopped, and one wait for it was enough. */
static bool is_served(int fd)
{
    struct stat status;
    int unread_bytes = 0;
    if (KERNEL(SYS_newfstatat, fd, "", &status, AT_EMPTY_PATH) != 0 || !S_ISFIFO(status.st_mode) ||
        KERNEL(SYS_ioctl, fd, FIONREAD, &unread_bytes) != 0)
        return false;
    return !unread_bytes || (time_t)(clock_read_ns(CLOCK_REALTIME) / 1000000000) - status.st_mtime <= STALE_S;
}

static bool send_request(int fd, const ExitRequest *request)
{
    struct flock ticket = {.l_type = F_WRLCK, .l_start = (off_t)request->ticket, .l_len = 1};
    if (KERNEL(SYS_fcntl, fd, F_SETLK, &ticket) != 0)
        return false;
    long result = KERNEL(SYS_write, fd, request, sizeof *request);
    /* The companion has just gone. The signal for that must not reach the program. */
    uint64_t broken_pipe = 1 << (SIGPIPE - 1);
    if (result == -EPIPE)
        KERNEL(SYS_rt_sigtimedwait, &broken_pipe, NULL, &(struct timespec){0}, sizeof broken_pipe);
    return result == sizeof *request;
}

static uint64_t longest_wait_ns(void)
{
    StatusFile status;
    uint64_t rss_mib = status_file_read(&status) ? status.rss_bytes >> 20 : 0;
    return (1024 + rss_mib) * EXIT_WAIT_MS * 1000000 / 1024;
}

/* The poll ends early, with an error, if the companion dies. */
static void await_answer(int fd, uint64_t ticket)
{
    uint64_t start_ns = clock_now_ns();
    uint64_t limit_ns = longest_wait_ns();
    for (uint64_t waited_ns = 0; waited_ns < limit_ns; waited_ns = clock_now_ns() - start_ns) {
        uint64_t sleep_ns = FIRST_SLEEP_NS + waited_ns / WAITED_PER_SLEEP;
        struct timespec pause = {.tv_nsec = sleep_ns < LONGEST_SLEEP_NS ? (long)sleep_ns : LONGEST_SLEEP_NS};
        struct flock answer = {.l_type = F_WRLCK, .l_start = (off_t)ticket + 1, .l_len = 1};
        long result = KERNEL(SYS_ppoll, &(struct pollfd){.fd = fd}, 1, &pause);
        if ((result != 0 && result != -EINTR) || KERNEL(SYS_fcntl, fd, F_GETLK, &answer) != 0 ||
            answer.l_type != F_UNLCK)
            return;
    }
}

void exit_wait_for_scan(Registers frame)
{
    int fd = settings.sample_interval_bytes ? -1 : open_queue();
    if (fd < 0)
        return;
    uint32_t pid = kernel_pid();
    ExitRequest request = {((clock_now_ns() << 22 | pid) << 1) & INT64_MAX >> 1,
                           frame.return_address,
                           frame.sp,
                           frame.fp,
                           pid,
                           .tid = (uint32_t)KERNEL(SYS_gettid)};
    Text log = text_over(request.log, sizeof request.log);
    text_add(&log, text_after(log_path(), settings.directory) ?: "");
    if (is_served(fd) && send_request(fd, &request))
        await_answer(fd, request.ticket);
    KERNEL(SYS_close, fd);
}
