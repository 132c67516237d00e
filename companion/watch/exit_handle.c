/* Asks a pidfd for the exit status that the kernel keeps while it is open. */
#include "companion/watch/exit_handle.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/proc_file.h"

#include <errno.h>
#include <glib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RESERVED_DESCRIPTORS = 64, MOST_HANDLES = 4096 };

/* The first version of struct pidfd_info, which older headers lack. */
typedef struct {
    uint64_t mask;
    uint64_t group_id;
    uint32_t ids[11];
    int32_t wait_status;
} PidInfo;

#define GET_PID_INFO _IOWR(0xFF, 11, PidInfo)
enum { PID_INFO_EXIT = 1 << 3 };

ExitHandles exit_handles_make(void)
{
    ProcFile status;
    struct rlimit limit;
    proc_file_read_status(&status, getpid());
    if (proc_file_number(&status, "Seccomp", 1) != 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return (ExitHandles){0};
    return (ExitHandles){(unsigned)MIN(amount_less(limit.rlim_cur / 2, RESERVED_DESCRIPTORS), MOST_HANDLES)};
}

/* Descriptors that we inherited count against the limit too, so the handle's own number is checked. */
static bool leaves_room(int handle)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)handle + RESERVED_DESCRIPTORS < limit.rlim_cur;
}

int exit_handle_open(ExitHandles *handles, pid_t pid)
{
    int handle = handles->spare_count ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
    if (handle < 0) {
        handles->spare_count = errno == ENOSYS ? 0 : handles->spare_count;
        return -1;
    }
    if ((ioctl(handle, GET_PID_INFO, &(PidInfo){.mask = PID_INFO_EXIT}) != 0 && errno != ESRCH) ||
        !leaves_room(handle)) {
        handles->spare_count = 0;
        close(handle);
        return -1;
    }
    handles->spare_count--;
    return handle;
}

bool exit_handle_read(int handle, int *wait_status)
{
    PidInfo info = {.mask = PID_INFO_EXIT};
    if (handle < 0 || ioctl(handle, GET_PID_INFO, &info) != 0 || !(info.mask & PID_INFO_EXIT))
        return false;
    *wait_status = info.wait_status;
    return true;
}

void exit_handle_close(ExitHandles *handles, int handle)
{
    if (handle < 0)
        return;
    close(handle);
    handles->spare_count++;
}
