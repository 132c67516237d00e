/* GLib reports most failed allocations as fatal errors, and aborts outright if it has no room to say so. */
#include "cli/out_of_memory.h"

#include "cli/message.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has_run_out;

/* It is registered first and so runs last, after a full-screen view has been closed. */
static void advise_at_exit(void)
{
    if (has_run_out)
        fputs("heapprof: out of memory. Reading a log takes up to 48 bytes for each live block; allow more "
              "memory, read an earlier part with --to, or record again with --sample\n",
              stderr);
}

static void end_for_lack_of_memory(void)
{
    has_run_out = true;
    exit(EXIT_BAD_INPUT);
}

static void handle_message(const char *domain, GLogLevelFlags level, const char *text, void *data)
{
    if (level & G_LOG_LEVEL_ERROR && strstr(text, "failed to allocate"))
        end_for_lack_of_memory();
    g_log_default_handler(domain, level, text, data);
}

static void handle_abort(int number)
{
    if (errno == ENOMEM)
        end_for_lack_of_memory();
    raise(number);
}

void out_of_memory_catch(void)
{
    atexit(advise_at_exit);
    g_log_set_default_handler(handle_message, NULL);
    struct sigaction old;
    /* A program that we start must inherit an ignored signal as such. */
    if (sigaction(SIGABRT, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
        sigaction(SIGABRT, &(struct sigaction){.sa_handler = handle_abort, .sa_flags = SA_RESETHAND}, NULL);
}
