/* Starts a player, feeds it and collects its answer. */
#include "analyzer/simulate/player_process.h"

#include "analyzer/base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static char **player_environment(const Trial *trial)
{
    const char *folders = g_getenv("LD_LIBRARY_PATH");
    char **variables = trial_variables(trial);
    return folders ? g_environ_setenv(variables, "LD_LIBRARY_PATH", folders, FALSE) : variables;
}

bool player_process_start(PlayerProcess *player, const char *path, const Trial *trial, GError **error)
{
    int sockets[2];
    int complaints = memfd_create("heapprof-player", MFD_CLOEXEC);
    if (complaints < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_SYSTEM, "cannot start %s: %s", path,
                    g_strerror(errno));
        if (complaints >= 0)
            close(complaints);
        return false;
    }
    *player = (PlayerProcess){.socket = sockets[0], .complaints = complaints};
    /* If our parent left this ignored, the kernel would discard the player's status. */
    signal(SIGCHLD, SIG_DFL);
    g_autofree char *interval = g_strdup_printf("%" PRIu64, trial->trim_interval_ns);
    g_auto(GStrv) environment = player_environment(trial);
    bool is_started = g_spawn_async_with_fds(NULL, (char *[]){(char *)path, interval, NULL}, environment,
                                             G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
                                             NULL, &player->pid, sockets[1], -1, complaints, error);
    close(sockets[1]);
    if (!is_started) {
        close(player->socket);
        close(player->complaints);
    }
    return is_started;
}

bool player_process_send(PlayerProcess *player, const Step *steps, size_t count)
{
    size_t size_bytes = count * sizeof *steps;
    for (size_t done = 0; done < size_bytes && !player->is_deaf;) {
        ssize_t sent = send(player->socket, (const char *)steps + done, size_bytes - done, MSG_NOSIGNAL);
        done += (size_t)MAX(sent, 0);
        player->is_deaf = sent < 0 && errno != EINTR;
    }
    return !player->is_deaf;
}

static char *describe_failure(const PlayerProcess *player, int status)
{
    char text[256] = {0};
    if (pread(player->complaints, text, sizeof text - 1, 0) > 0)
        text[strcspn(text, "\n")] = '\0';
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        return g_strdup("the player was killed, perhaps for want of memory");
    if (WIFSIGNALED(status))
        return g_strdup_printf("the player crashed (%s)%s%s", g_strsignal(WTERMSIG(status)),
                               *text ? ": " : "", text);
    return *text ? g_strdup(text) : g_strdup_printf("the player ended with status %d", WEXITSTATUS(status));
}

char *player_process_finish(PlayerProcess *player, PlayerAnswer *answer)
{
    shutdown(player->socket, SHUT_WR);
    ssize_t length = TEMP_FAILURE_RETRY(recv(player->socket, answer, sizeof *answer, MSG_WAITALL));
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(player->pid, &status, 0));
    char *failure = length == sizeof *answer ? NULL : describe_failure(player, status);
    close(player->socket);
    close(player->complaints);
    return failure;
}
