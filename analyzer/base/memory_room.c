/* Takes the free memory of the machine, or the room in our control group if that is less. */
#include "analyzer/base/memory_room.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/control_group.h"
#include "analyzer/base/proc_file.h"

#include <glib.h>
#include <sys/resource.h>
#include <unistd.h>

uint64_t memory_room_of_process_bytes(void)
{
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
    struct rlimit data = space;
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    if (space.rlim_cur == RLIM_INFINITY && data.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    ProcFile own;
    proc_file_read(&own, "/proc/self/status");
    return amount_less(MIN(space.rlim_cur, data.rlim_cur), proc_file_number(&own, "VmSize", 0));
}

uint64_t memory_room_bytes(void)
{
    ProcFile machine;
    proc_file_read(&machine, "/proc/meminfo");
    uint64_t room_bytes = proc_file_number(&machine, "MemAvailable", UINT64_MAX);
    ControlGroup *group = control_group_of(getpid());
    GroupMemory memory;
    if (group && control_group_read(group, &memory) && memory.limit_bytes)
        room_bytes = MIN(room_bytes, amount_less(memory.limit_bytes, memory.used_bytes));
    control_group_free(group);
    return room_bytes;
}
