/*
 * `heapprof-server RUN DIRECTORY...`: answers pprof's requests on the listening socket that is its standard
 * input. `record --listen` starts and ends it. It is a program of its own because libmicrohttpd brings in TLS
 * libraries, which would slow the start of every other command.
 */
#include "analyzer/base/proc_file.h"
#include "viewer/serve/live_run.h"

#include <microhttpd.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_CONNECTIONS = 64,
    MOST_CONNECTIONS_OF_ONE_HOST = 32,
    CONNECTION_BYTES = 16 << 10, /* a request's line and headers must fit */
    IDLE_S = 10,
    /* A profile is served again for this long, or for so many times as long as it took to make. */
    LEAST_REUSE_US = 250000,
    REUSE_PER_COST = 4,
    MOST_REUSE_US = 10000000,
};

typedef struct {
    const char *path;
    Figure figure;
    struct MHD_Response *response; /* the latest, which connections share */
    unsigned status;
    gint64 stale_us;
} Page;

static Page pages[] = {{.path = "/debug/pprof/heap", .figure = FIGURE_LIVE},
                       {.path = "/debug/pprof/allocs", .figure = FIGURE_BYTES}};

static struct MHD_Response *response_new(const void *bytes, size_t size_bytes, const char *type)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size_bytes, (void *)bytes, MHD_RESPMEM_MUST_COPY);
    if (!response)
        g_error("failed to allocate a response");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    return response;
}

static struct MHD_Response *refusal_new(const char *reason)
{
    g_autofree char *line = g_strconcat(reason, "\n", NULL);
    struct MHD_Response *response = response_new(line, strlen(line), "text/plain; charset=utf-8");
    /* With this, pprof shows the text to its user. */
    MHD_add_response_header(response, "X-Go-Pprof", "1");
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    return response;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *reason)
{
    struct MHD_Response *response = refusal_new(reason);
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static void refresh(Page *page, LiveRun *run)
{
    gint64 start_us = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) pprof = live_run_pprof(run, page->figure, &error);
    g_clear_pointer(&page->response, MHD_destroy_response);
    page->response = pprof ? response_new(g_bytes_get_data(pprof, NULL), g_bytes_get_size(pprof),
                                          "application/octet-stream")
                           : refusal_new(error->message);
    page->status = pprof ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
    gint64 now_us = g_get_monotonic_time();
    page->stale_us = now_us + CLAMP(REUSE_PER_COST * (now_us - start_us), LEAST_REUSE_US, MOST_REUSE_US);
}

static bool asks_for(struct MHD_Connection *connection, const char *parameter)
{
    const char *value = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, parameter);
    return value && !g_str_equal(value, "0");
}

/* It answers as soon as the headers are in, so no body is ever read. The types are libmicrohttpd's. */
static enum MHD_Result answer(void *run, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version G_GNUC_UNUSED,
                              const char *body G_GNUC_UNUSED,
                              size_t *body_bytes G_GNUC_UNUSED, // NOLINT(readability-non-const-parameter)
                              void **state G_GNUC_UNUSED)
{
    if (!g_str_equal(method, MHD_HTTP_METHOD_GET) && !g_str_equal(method, MHD_HTTP_METHOD_HEAD))
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "heapprof takes only GET and HEAD");
    for (Page *page = pages; page < pages + G_N_ELEMENTS(pages); page++) {
        if (!g_str_equal(path, page->path))
            continue;
        if (asks_for(connection, "seconds") || asks_for(connection, "debug"))
            return refuse(connection, MHD_HTTP_BAD_REQUEST,
                          "heapprof serves only whole profiles, in pprof's binary form; for a change, fetch "
                          "two and use pprof's -diff_base");
        if (g_get_monotonic_time() >= page->stale_us)
            refresh(page, run);
        return MHD_queue_response(connection, page->status, page->response);
    }
    return refuse(connection, MHD_HTTP_NOT_FOUND,
                  "heapprof serves /debug/pprof/heap and /debug/pprof/allocs");
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("heapprof-server: only 'heapprof record --listen' runs this program\n", stderr);
        return 2;
    }
    /* If memory runs out, the kernel should take this process before the program. */
    proc_file_write("/proc/self/oom_score_adj", "1000");
    LiveRun *run = live_run_new(g_ascii_strtoull(argv[1], NULL, 16), argv + 2);
    struct MHD_Daemon *daemon =
        MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, answer, run, MHD_OPTION_LISTEN_SOCKET, STDIN_FILENO,
                         MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, MHD_OPTION_PER_IP_CONNECTION_LIMIT,
                         MOST_CONNECTIONS_OF_ONE_HOST, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
                         (size_t)CONNECTION_BYTES, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_S, MHD_OPTION_END);
    while (daemon && MHD_run_wait(daemon, live_run_follow(run)) == MHD_YES)
        continue;
    fputs("heapprof: libmicrohttpd cannot serve the address of --listen; the recording goes on without it\n",
          stderr);
    return 1;
}
