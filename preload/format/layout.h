/* The layout of a log file: its header, its chunks and their payloads. docs/log-format.md draws it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define LOG_MAGIC "HEAPPROF"
#define LOG_SUFFIX ".heapprof"

/*
 * A program that gives up root leaves a folder with this suffix beside its log. The programs that it runs
 * as the new user put their logs there.
 */
#define LOG_FOLDER_SUFFIX LOG_SUFFIX ".d"

enum {
    LOG_VERSION = 1,
    LOG_FOLDED_VERSION = 2, /* a log gets it with its first checkpoint */
    LOG_FIRST_CHUNK_OFFSET = 1024,
    LOG_CHUNK_ALIGNMENT = 8,
    LOG_MAX_PAYLOAD_BYTES = 8 << 20,
    LOG_MAX_STREAMS = 1 << 15,
    LOG_MAX_LISTED_WRITERS = 80,

    /* Slots hold the threads' raw buffers, at the far end of the file, where trimming cuts them off. */
    LOG_LARGE_SLOT_BYTES = 1 << 20,
    LOG_SMALL_SLOT_BYTES = 64 << 10,
    LOG_MAX_LARGE_SLOTS = 32,
    LOG_MAX_SMALL_SLOTS = 4064,
    LOG_MAX_SLOTS = LOG_MAX_LARGE_SLOTS + LOG_MAX_SMALL_SLOTS,
};

/* The default for HEAPPROF_MAX_SIZE, and the most that it can be. */
#define LOG_USUAL_LIMIT_BYTES ((uint64_t)4 << 30)
#define LOG_MOST_LIMIT_BYTES ((uint64_t)1 << 40)

/* The user is warned once logs on tmpfs take this much. */
enum { LOG_IN_MEMORY_WARNING_BYTES = 16 << 20 };

/* A block of N bytes is sampled with the chance 1 - exp(-(N + this) / interval), so empty ones count too. */
enum { LOG_SAMPLE_EXTRA_BYTES = 16 };

enum {
    LOG_FLAG_BUFFERED = 1, /* written with plain writes, so a sudden end loses each thread's last events */

    /* These three are set only in the copies that `export --format portable` writes. */
    LOG_FLAG_PORTABLE = 2,
    LOG_FLAG_CONTINUED = 4, /* another log follows in the file, at this one's end_offset */
    LOG_FLAG_SNAPSHOT = 8,  /* the program was still running, and events after stop_ns do not count */

    LOG_FLAG_MAY_FOLD = 16, /* its writers know ring.h, and never trim it once it has a checkpoint */
};

typedef enum {
    LOG_STOP_NONE,
    LOG_STOP_MAX_SIZE,
    LOG_STOP_FILE_SIZE_LIMIT,
    LOG_STOP_DISK_FULL,
    LOG_STOP_NO_MEMORY,
    LOG_STOP_FILE_LOST,
    LOG_STOP_TOO_MANY_THREADS,
    LOG_STOP_SANDBOX,
    LOG_STOP_MEMORY_LIMIT,
} LogStop;

/* The processes that may write to the file, for file systems whose locks do not tell; see writers.h. */
typedef struct {
    uint32_t is_in_use;
    uint32_t join_count;       /* it only rises, so two equal copies show that nobody joined between them */
    uint32_t unlisted_count;   /* writers not in `pids`: being forked, in another namespace, or too many */
    uint32_t pid_namespace;    /* of `pids`: the inode number of /proc/self/ns/pid, or 0 if unknown */
    uint32_t last_join_boot_s; /* by CLOCK_BOOTTIME; a process that started later has only reused a pid */
    uint32_t inode;            /* the low half of the file's number, which a copy does not share; or 0 */
    uint32_t pids[LOG_MAX_LISTED_WRITERS]; /* 0 for a free place */
} LogWriters;

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t page_bytes;
    uint64_t run_id;
    uint64_t start_monotonic_ns;
    uint64_t start_unix_ns;
    uint64_t sample_interval_bytes;
    uint64_t slots_offset;
    uint32_t large_slot_count;
    uint32_t small_slot_count;
    uint32_t flags;
    uint32_t checksum; /* of all the above */

    /* The processes that share the file change the rest atomically. */
    uint64_t end_offset; /* where the next chunk goes */
    uint64_t stop_ns;
    uint32_t stop; /* LogStop */
    uint32_t sealed_chunk_count;
    uint32_t process_count;
    uint32_t module_count;
    uint64_t child_count;
    uint64_t busy_slots[LOG_MAX_SLOTS / 64];

    /* The first release left the rest zero. */
    uint64_t open_buffer_count; /* the file holds at least so many for which raw_buffer_is_open() */
    LogWriters writers;

    /* These are zero unless the log is bounded; see ring.h. Only the companion changes the last four. */
    uint64_t keep_bytes;
    uint64_t checkpoint_number; /* of the one that counts, from 1 */
    uint64_t ring_start;
    uint64_t dropped_offset;  /* chunks before it may be gone */
    uint64_t reusable_offset; /* the space before it is zeros again */

    uint32_t has_packer; /* these two are in handover.h */
    uint32_t handed_slots;
} LogHeader;

_Static_assert(sizeof(LogHeader) <= LOG_FIRST_CHUNK_OFFSET, "the header must end before the first chunk");

static inline bool log_slot_is_busy(const LogHeader *header, uint32_t slot)
{
    return header->busy_slots[slot / 64] >> slot % 64 & 1;
}

static inline uint64_t log_slot_bytes(const LogHeader *header, uint32_t slot)
{
    return slot < header->large_slot_count ? LOG_LARGE_SLOT_BYTES : LOG_SMALL_SLOT_BYTES;
}

/* The large slots come first. */
static inline uint64_t log_slot_offset(const LogHeader *header, uint32_t slot)
{
    uint64_t large = slot < header->large_slot_count ? slot : header->large_slot_count;
    return header->slots_offset + large * LOG_LARGE_SLOT_BYTES + (slot - large) * LOG_SMALL_SLOT_BYTES;
}

/* The size of an untrimmed file. */
static inline uint64_t log_full_size_bytes(const LogHeader *header)
{
    return log_slot_offset(header, header->large_slot_count + header->small_slot_count);
}

/* One store to `magic` turns an open chunk into a sealed one, so a kill never leaves half a chunk. */
#define CHUNK_OPEN 0x6f4b48c3U
#define CHUNK_SEALED 0x734b48c3U

typedef enum {
    CHUNK_IMAGE = 1,
    CHUNK_PROCESS,
    CHUNK_MODULE,
    CHUNK_RAW_EVENTS, /* the only kind that can be read while open */
    CHUNK_PACKED_EVENTS,
    CHUNK_READING,
    CHUNK_CHILD,
    CHUNK_END,
    CHUNK_PAUSED,   /* no payload: the program has paused the recording at least once */
    CHUNK_REPORTED, /* no payload: the program reports blocks through heapprof.h */
    CHUNK_UNHOOKED,
    CHUNK_UNSAVED, /* no payload: a process of a LOG_FLAG_BUFFERED log ended with events still in memory */
    CHUNK_DETAILS, /* of the recorder's reading that follows with the same time; see details.h */
    CHUNK_OUTSIDE_READING, /* as CHUNK_READING, with READING_HAS_DETAILS */
    CHUNK_REAPED = 16,     /* these three are in outside.h */
    CHUNK_WATCHED,
    CHUNK_RUN,
    CHUNK_SCAN,        /* see scan.h */
    CHUNK_LINKED = 24, /* in linked.h */

    CHUNK_SYMBOLS = 28, /* what the command learnt from binaries; see analyzer/symbols/answer_chunks.c */
    CHUNK_LOSS,         /* a sentence on what the original of a portable log lacked */

    CHUNK_CHECKPOINT, /* these four are in checkpoint.h */
    CHUNK_BUNDLE,     /* a zstd frame of whole chunks */
    CHUNK_PAST_STACKS,
    CHUNK_PAST,
    /* No payload. In a plain log, the process has several threads, whose events up to this time are in it. */
    CHUNK_SAVED,
} ChunkKind;

typedef struct {
    uint32_t magic;
    uint32_t checksum; /* of the rest of the header and the payload */
    uint32_t payload_bytes;
    uint32_t kind;
    uint32_t process;
    uint32_t stream;
    uint64_t time_ns; /* of an event chunk: the time of its first event */
} ChunkHeader;

static inline uint64_t chunk_span_bytes(uint64_t payload_bytes)
{
    return (sizeof(ChunkHeader) + payload_bytes + LOG_CHUNK_ALIGNMENT - 1) & -(uint64_t)LOG_CHUNK_ALIGNMENT;
}

enum {
    IMAGE_MALLOC_HIDDEN = 1,
    IMAGE_ATTACHED = 2,
    IMAGE_TELLS_CALL_FACTS = 4, /* its recorder writes RECORD_FAILURE and RECORD_ALIGNMENT */
};

/* Then NUL-ended strings: the allocator, its version, the arguments, and the allocator's settings. */
typedef struct {
    uint32_t flags;
    uint32_t program_module;
    uint32_t argument_count;
} ImagePayload;

/*
 * The companion adds a fork that grows without a call. If that joins the log after all, its own entry counts.
 */
enum { PROCESS_SILENT_FORK = 2 };

typedef struct {
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t is_fork; /* 0, 1 or PROCESS_SILENT_FORK */
} ProcessPayload;

typedef enum {
    MODULE_LIBRARY,
    MODULE_PROGRAM,   /* the main executable */
    MODULE_ALLOCATOR, /* holds the malloc in use; under glibc's malloc that is libc */
    MODULE_PROFILER,  /* libheapprof.so; its frames mean nothing to the user */
} ModuleRole;

enum { LOG_MAX_BUILD_ID_BYTES = 36 };

/* Then the path. Ids count from 1. */
typedef struct {
    uint32_t id;
    uint32_t role;
    uint32_t build_id_bytes;
    uint8_t build_id[LOG_MAX_BUILD_ID_BYTES];
} ModulePayload;

/* Then NUL-ended names: the entry points of an allocator that the module imports, and that have no hook. */
typedef struct {
    uint32_t module;
} UnhookedPayload;

enum {
    READING_HAS_PAGES = 1,
    READING_FROM_OUTSIDE = 2,
    READING_NO_HIGH_WATER = 4, /* the kernel keeps no peak, so the peak is only that of the readings so far */
    READING_HAS_DETAILS = 8,   /* they lie before the runs */
    READING_FILES_ARE_EXACT = 16, /* REGION_FILE lists the pages that are mapped, not those that are cached */
    READING_IS_LAST = 32,         /* the process is about to exit or exec, or is being detached from */
    READING_ONLY_FOR_DETAILS = 64, /* a checkpoint has kept it for what it adds to the next one */
};

typedef enum {
    REGION_ANONYMOUS,
    REGION_BREAK,      /* [heap] */
    REGION_MAIN_STACK, /* [stack] */
    REGION_STATIC,     /* the data and bss of a module */
    REGION_FILE,       /* any other file or shared mapping */
    REGION_SHARED,     /* never written: a reader gives it to REGION_FILE within a DETAIL_SHARED_RANGE */
} RegionKind;

enum { LOG_REGION_BITS = 3 };

/*
 * Then two varints for each run of resident pages: the pages since the last run's end, and the run's pages
 * above its region. A reading from outside still counts the profiler's memory, whose size it gives if it
 * knows it; the reader takes it off.
 */
typedef struct {
    uint64_t rss_bytes;
    uint64_t anonymous_bytes;
    uint64_t peak_rss_bytes;
    uint64_t profiler_bytes;
    uint32_t flags;
    uint32_t thread_count; /* 0 if unknown */
} ReadingPayload;

enum { CHILD_HAS_PRELOAD = 1, CHILD_FAILED = 2 };

/* Then the path. CHILD_FAILED cancels this pid's last entry, and the end that its exec wrote. */
typedef struct {
    uint32_t pid;
    uint32_t flags;
} ChildPayload;

typedef enum {
    LOG_END_NONE,   /* never written: the process still runs, or was killed unobserved */
    LOG_END_EXIT,   /* the code is the exit status */
    LOG_END_EXEC,   /* it became another program */
    LOG_END_SIGNAL, /* the code is the signal; only another process can see this */
    LOG_END_DETACH,
} LogEnd;

typedef struct {
    uint32_t how;
    int32_t code;
} EndPayload;
