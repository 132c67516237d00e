/* The recorder's messages on standard error. */
#pragma once

#include "preload/sys/text.h"

/* Which file standard error is; all zero if it is closed. */
typedef struct {
    uint64_t device;
    uint64_t inode;
} StreamIdentity;

StreamIdentity warn_stream_identity(void);

/* From now on, messages are written only while standard error is `stream`. */
void warn_start(bool is_quiet, StreamIdentity stream);

enum { WARN_LINE_BYTES = 12 << 10 };

/* Starts a line in a buffer of WARN_LINE_BYTES. */
Text warn_begin(char *buffer);

/* Ends the line and writes it, raising no signal. Call it inside deep_run(). */
void warn_send(Text *line);
