/* Reads requests from the FIFO, and answers them with locks. */
#include "companion/scan/exit_queue.h"

#include "preload/format/layout.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20 };

struct ExitQueue {
    char *directory;
    char *path;
    int fd;
    GQueue exits;
    GArray *answered; /* tickets */
};

static bool has_reader(const char *path)
{
    int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

ExitQueue *exit_queue_open(const char *directory, uint64_t run_id)
{
    g_autofree char *path = g_strdup_printf("%s/.%016" PRIx64 EXIT_QUEUE_SUFFIX, directory, run_id);
    if (has_reader(path))
        return NULL;
    unlink(path);
    int fd = mkfifo(path, 0600) == 0 ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW) : -1;
    if (fd < 0)
        return NULL;
    /* Root's programs may become another user. A request can only have its own sender scanned. */
    struct stat status;
    if (geteuid() == 0 && fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode))
        fchmod(fd, 0622);
    fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
    ExitQueue *queue = g_new(ExitQueue, 1);
    *queue = (ExitQueue){g_strdup(directory), g_steal_pointer(&path), fd, G_QUEUE_INIT,
                         g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    return queue;
}

void exit_free(Exit *exit)
{
    g_free(exit->log_path);
    g_free(exit);
}

void exit_queue_close(ExitQueue *queue)
{
    if (!queue)
        return;
    unlink(queue->path);
    close(queue->fd);
    g_queue_clear_full(&queue->exits, (GDestroyNotify)exit_free);
    g_array_unref(queue->answered);
    g_free(queue->path);
    g_free(queue->directory);
    g_free(queue);
}

int exit_queue_fd(const ExitQueue *queue)
{
    return queue->fd;
}

/* The process that holds a ticket; 0 if none does, and -1 if it has no pid here. */
static pid_t holder_of(const ExitQueue *queue, uint64_t ticket)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)ticket, .l_len = 1};
    return fcntl(queue->fd, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK ? 0
           : lock.l_pid > 0                                                ? lock.l_pid
                                                                           : -1;
}

static void set_answer(const ExitQueue *queue, uint64_t ticket, short type)
{
    fcntl(queue->fd, F_SETLK, &(struct flock){.l_type = type, .l_start = (off_t)ticket + 1, .l_len = 1});
}

void exit_queue_answer(ExitQueue *queue, const Exit *exit)
{
    set_answer(queue, exit->said.ticket, F_RDLCK);
    for (guint i = queue->answered->len; i-- > 0;) {
        if (!holder_of(queue, g_array_index(queue->answered, uint64_t, i))) {
            set_answer(queue, g_array_index(queue->answered, uint64_t, i), F_UNLCK);
            g_array_remove_index_fast(queue->answered, i);
        }
    }
    g_array_append_val(queue->answered, exit->said.ticket);
}

bool exit_queue_is_waiting(const ExitQueue *queue, const Exit *exit)
{
    return holder_of(queue, exit->said.ticket) == exit->pid;
}

static void read_requests(ExitQueue *queue)
{
    for (ExitRequest said; read(queue->fd, &said, sizeof said) == sizeof said;) {
        said.log[sizeof said.log - 1] = '\0';
        Exit exit = {said, holder_of(queue, said.ticket), NULL};
        if (exit.pid > 0 && g_str_has_suffix(said.log, LOG_SUFFIX) && !strstr(said.log, "../")) {
            exit.log_path = g_build_filename(queue->directory, said.log, NULL);
            g_queue_push_tail(&queue->exits, g_memdup2(&exit, sizeof exit));
        } else if (exit.pid) {
            exit_queue_answer(queue, &exit);
        }
    }
}

const Exit *exit_queue_peek(ExitQueue *queue)
{
    read_requests(queue);
    while (queue->exits.head && !exit_queue_is_waiting(queue, queue->exits.head->data))
        exit_free(g_queue_pop_head(&queue->exits));
    return g_queue_peek_head(&queue->exits);
}

Exit *exit_queue_take(ExitQueue *queue)
{
    return exit_queue_peek(queue) ? g_queue_pop_head(&queue->exits) : NULL;
}
