/* Reading and writing a log through a descriptor, for the code that the recorder and the command share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

/* A failure is a negative errno value. The recorder defines this first, to bypass libc. */
#ifndef LOG_SYSTEM_CALL
#include <errno.h>
#include <unistd.h>

static inline long log_result_or_errno(long result)
{
    return result == -1 ? -errno : result;
}

#define LOG_SYSTEM_CALL(...) log_result_or_errno(syscall(__VA_ARGS__))
#endif

/* These succeed only if all the bytes were transferred. */
static inline bool log_read_at(int fd, void *data, size_t bytes, uint64_t offset)
{
    return LOG_SYSTEM_CALL(SYS_pread64, fd, data, bytes, offset) == (long)bytes;
}

static inline bool log_write_at(int fd, const void *data, size_t bytes, uint64_t offset)
{
    return LOG_SYSTEM_CALL(SYS_pwrite64, fd, data, bytes, offset) == (long)bytes;
}
