/* Binds here, so a bad address fails before the program starts, and hands the socket to heapprof-server. */
#include "companion/launch/listener.h"

#include "analyzer/base/error.h"
#include "companion/launch/installed_file.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOOPBACK "127.0.0.1"

enum { BACKLOG = 64 };

const char *listen_address_parse(const char *text, ListenAddress *address)
{
    g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(?:http://)?(?:(\\[[^\\]]+\\]|[^:/\\[]*)(:))?([0-9]{1,5})/?\\z", word, G_REGEX_RAW, 0);
    if (g_strv_length(parts) != 5 || g_ascii_strtoull(parts[3], NULL, 10) > UINT16_MAX ||
        strlen(parts[1]) >= sizeof address->host)
        return "write a port, or a host and a port, as in 6060, 10.0.0.5:6060 or [::1]:6060";
    char *host = g_strstrip(g_strdelimit(parts[1], "[]", ' '));
    if (!*host && *parts[2])
        return "write the bare port for this machine alone, or 0.0.0.0:PORT to let every other machine in";
    g_strlcpy(address->host, *host && !g_str_equal(host, "localhost") ? host : LOOPBACK,
              sizeof address->host);
    g_strlcpy(address->port, parts[3], sizeof address->port);
    return NULL;
}

/* Returns a descriptor, or -1 with errno set. */
static int listen_at(const struct addrinfo *place)
{
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                   bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, BACKLOG) == 0))
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static int open_socket(const ListenAddress *address, GError **error)
{
    struct addrinfo *places = NULL;
    int status =
        getaddrinfo(address->host, address->port,
                    &(struct addrinfo){.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, &places);
    int fd = -1;
    for (const struct addrinfo *place = places; place && fd < 0; place = place->ai_next)
        fd = listen_at(place);
    if (fd < 0)
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_SYSTEM,
                    "cannot listen on port %s of %s: %s; give --listen another address", address->port,
                    address->host, status ? gai_strerror(status) : g_strerror(errno));
    g_clear_pointer(&places, freeaddrinfo);
    return fd;
}

/* The kernel chooses the port for 0. */
static void name_socket(Listener *listener, int fd)
{
    struct sockaddr_storage own = {0};
    socklen_t size_bytes = sizeof own;
    char host[64] = "";
    char port[8] = "";
    getsockname(fd, (struct sockaddr *)&own, &size_bytes);
    getnameinfo((struct sockaddr *)&own, size_bytes, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    g_snprintf(listener->url, sizeof listener->url,
               own.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

/* It outlasts a Ctrl-C, as the program may, but never us. */
static void detach_from_terminal(void *unused G_GNUC_UNUSED)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

bool listener_start(Listener *listener, const ListenAddress *address, uint64_t run_id,
                    const char *const *directories, GError **error)
{
    g_autofree char *server = installed_file_find("heapprof-server", HEAPPROF_PKGLIBEXECDIR, error);
    int fd = server ? open_socket(address, error) : -1;
    if (fd < 0)
        return false;
    name_socket(listener, fd);
    g_autofree char *run = g_strdup_printf("%016" PRIx64, run_id);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, server);
    g_ptr_array_add(words, run);
    do
        g_ptr_array_add(words, (char *)*directories);
    while (*directories++);
    bool has_started = g_spawn_async_with_fds(NULL, (char **)words->pdata, NULL,
                                              G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                                              detach_from_terminal, NULL, &listener->pid, fd, -1, -1, error);
    close(fd);
    return has_started;
}

void listener_stop(Listener *listener, RemarkFunction remark)
{
    int status = 0;
    if (!listener->pid)
        return;
    if (waitpid(listener->pid, &status, WNOHANG) == 0) {
        kill(listener->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(listener->pid, NULL, 0));
    } else if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGTERM) {
        remark("%s stopped answering before the recording ended (%s); the logs lack nothing for that",
               listener->url, WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "it failed");
    }
    listener->pid = 0;
}
