/* The recorder's messages on standard error. */
#include "preload/sys/warn.h"

#include "preload/sys/kernel.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static StreamIdentity first_stream;

StreamIdentity warn_stream_identity(void)
{
    struct stat status = {0};
    KERNEL(SYS_fstat, STDERR_FILENO, &status);
    return (StreamIdentity){status.st_dev, status.st_ino};
}

void warn_start(bool is_quiet, StreamIdentity stream)
{
    first_stream = is_quiet ? (StreamIdentity){0} : stream;
}

Text warn_begin(char *buffer)
{
    Text line = text_over(buffer, WARN_LINE_BYTES);
    text_add(&line, "heapprof: ");
    return line;
}

void warn_send(Text *line)
{
    if (!first_stream.inode)
        return;
    StreamIdentity stream = warn_stream_identity();
    if (stream.device != first_stream.device || stream.inode != first_stream.inode)
        return;
    uint64_t pending = 0;
    KERNEL(SYS_rt_sigpending, &pending, sizeof pending);
    text_add(line, "\n");
    long result = KERNEL(SYS_write, STDERR_FILENO, line->data, line->length);
    if (result != -EPIPE && result != -EFBIG)
        return;
    /* The write raised a signal, which is blocked for now. Discard it, unless one was pending before. */
    uint64_t raised = (uint64_t)1 << ((result == -EPIPE ? SIGPIPE : SIGXFSZ) - 1) & ~pending;
    struct timespec no_wait = {0};
    KERNEL(SYS_rt_sigtimedwait, &raised, NULL, &no_wait, sizeof raised);
}
