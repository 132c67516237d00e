/*
 * What the programs that try advice share. They are run as `PROGRAM SHAPE [STEP...]`, where each step is a
 * word from a piece of advice to follow. With AWAIT_BYTES set, they wait until RSS is that low, for a minute
 * at most. With HOLD_FILE set, the step "serve" goes on for as long as that file exists.
 */
#pragma once

#include "scenarios/scenario.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <unistd.h>

static char **steps;

static bool follows(const char *step)
{
    for (char **each = steps; *each; each++)
        if (strcmp(*each, step) == 0)
            return true;
    return false;
}

static void take_steps(char **words)
{
    steps = words;
    if (follows("PR_SET_THP_DISABLE"))
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

static size_t rss_bytes(void)
{
    char text[128] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    if (fd < 0 || read(fd, text, sizeof text - 1) <= 0)
        abort();
    close(fd);
    return strtoul(strchr(text, ' '), NULL, 10) * (size_t)getpagesize();
}

/* Work that goes on beside the shape, and is too slight to make an allocator tidy up. */
static void serve_lightly(void)
{
    const char *hold = getenv("HOLD_FILE");
    for (int i = 0; i < 30000 || (hold && access(hold, F_OK) == 0); i++) {
        free(FILLED(8));
        if (i % 100 == 0)
            pause_ms(1);
    }
}

static void await_rss(void)
{
    const char *awaited = getenv("AWAIT_BYTES");
    for (int i = 0; awaited && i < 6000 && rss_bytes() > strtoul(awaited, NULL, 10); i++)
        pause_ms(10);
}
