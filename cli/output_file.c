/* Writes through a temporary file and a rename. */
#include "cli/output_file.h"

#include "analyzer/base/error.h"
#include "analyzer/log/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

struct OutputFile {
    char *name; /* for messages */
    char *target;
    char *temporary; /* NULL if the stream is written in place */
    FILE *stream;
};

static const char *volatile unfinished_path;

static void remove_unfinished(void)
{
    if (unfinished_path)
        unlink(unfinished_path);
}

static void remove_and_raise(int signal_number)
{
    remove_unfinished();
    raise(signal_number);
}

static void remove_on_early_end(const char *path)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    unfinished_path = path;
    atexit(remove_unfinished);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        struct sigaction old;
        if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(endings[i],
                      &(struct sigaction){.sa_handler = remove_and_raise, .sa_flags = SA_RESETHAND}, NULL);
    }
    /* A file size limit then fails the write, which is reported. */
    signal(SIGXFSZ, SIG_IGN);
}

static bool fail(const OutputFile *output, const char *cause, GError **error)
{
    g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_SYSTEM,
                "cannot write %s: %s; name another file with -o", output->name, cause);
    return false;
}

/* The file that a chain of symbolic links ends in, which need not exist. */
static char *follow_links(const char *path)
{
    char *current = g_strdup(path);
    for (int i = 0; i < MAX_LINKS; i++) {
        g_autofree char *link = g_file_read_link(current, NULL);
        if (!link)
            break;
        g_autofree char *directory = g_path_get_dirname(current);
        g_free(current);
        current = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(directory, link, NULL);
    }
    return current;
}

static int open_temporary(OutputFile *output, const struct stat *existing)
{
    g_autofree char *directory = g_path_get_dirname(output->target);
    g_autofree char *temporary = g_build_filename(directory, ".heapprof-output-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, existing ? 0600 : 0666);
    if (descriptor < 0)
        return -1;
    output->temporary = g_steal_pointer(&temporary);
    remove_on_early_end(output->temporary);
    if (existing)
        fchmod(descriptor, existing->st_mode & ACCESSPERMS);
    return descriptor;
}

/* Returns a descriptor, or -1 with errno set. */
static int open_descriptor(OutputFile *output, const char *path)
{
    struct stat existing;
    struct stat standard;
    if (g_str_equal(path, "-"))
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (stat(path, &existing) != 0)
        return errno == ENOENT && *path ? open_temporary(output, NULL) : -1;
    /* /dev/stdout may lead to a file that the shell has opened to append to. */
    if (fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == existing.st_dev &&
        standard.st_ino == existing.st_ino)
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (!S_ISREG(existing.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return access(path, W_OK) == 0 ? open_temporary(output, &existing) : -1;
}

static const char *find_objection(const char *target, bool is_portable)
{
    LogSummary summary;
    if (!is_portable)
        return g_str_has_suffix(target, LOG_SUFFIX) ? "names that end in " LOG_SUFFIX " are for logs" : NULL;
    bool is_log = g_file_test(target, G_FILE_TEST_IS_REGULAR) && log_file_peek(target, &summary, NULL);
    return is_log && !summary.is_portable ? "it is a recorded log" : NULL;
}

static OutputFile *open_output(const char *path, bool is_portable, GError **error)
{
    g_autoptr(OutputFile) output = g_new0(OutputFile, 1);
    output->name = g_strdup(g_str_equal(path, "-") ? "to standard output" : path);
    output->target = follow_links(path);
    const char *objection = find_objection(output->target, is_portable);
    if (objection) {
        fail(output, objection, error);
        return NULL;
    }
    int descriptor = open_descriptor(output, path);
    output->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!output->stream) {
        fail(output, g_strerror(errno), error);
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    return g_steal_pointer(&output);
}

OutputFile *output_file_open(const char *path, GError **error)
{
    return open_output(path, false, error);
}

OutputFile *output_file_open_portable(const char *path, GError **error)
{
    return open_output(path, true, error);
}

FILE *output_file_stream(const OutputFile *output)
{
    return output->stream;
}

bool output_file_commit(OutputFile *output, GError **error)
{
    /* A write that failed earlier has left its cause in errno, unless the flush finds a newer one. */
    bool has_failed = ferror(output->stream);
    if (fclose(g_steal_pointer(&output->stream)) != 0 || has_failed)
        return fail(output, errno ? g_strerror(errno) : "a write failed", error);
    if (output->temporary && rename(output->temporary, output->target) != 0)
        return fail(output, g_strerror(errno), error);
    unfinished_path = NULL;
    g_clear_pointer(&output->temporary, g_free);
    return true;
}

void output_file_free(OutputFile *output)
{
    if (!output)
        return;
    if (output->stream)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    unfinished_path = NULL;
    g_free(output->temporary);
    g_free(output->target);
    g_free(output->name);
    g_free(output);
}
