/* What one process's RSS was made of over time, line by line and page by page. */
#pragma once

#include "analyzer/history/time_axis.h"
#include "analyzer/log/memory_reading.h"
#include "analyzer/rss/stack_levels.h"
#include "analyzer/symbols/row_index.h"

typedef enum {
    PART_LIVE,       /* the requested bytes of live blocks, where they are resident */
    PART_PADDING,    /* the allocator's headers and rounding */
    PART_PINNED,     /* free space on pages, or in slabs, that a live block keeps in use */
    PART_RELEASABLE, /* the other heap pages with no live block */
    PART_MAPPINGS,   /* the program's own mmap and brk, and all shared memory */
    PART_STACKS,
    PART_FILES, /* code, static data and libc's own files */
    PART_OLDER, /* inherited through fork, or there before an attach: no event describes it */
    PART_REMAINDER,
    PART_COUNT,
} RssPart;

/* One line at one reading. */
typedef struct {
    RowId row;
    uint64_t calls;          /* so far */
    uint64_t lifetime_ticks; /* summed over the blocks that have ended so far */
    uint64_t live_blocks;
    uint64_t live_bytes;
    uint64_t low_bytes;       /* the least that was live since the point before */
    uint64_t resident_bytes;  /* of its live blocks */
    uint64_t mapped_bytes;    /* resident in the mappings that it made */
    uint64_t file_bytes;      /* the part of those that is files or shared memory */
    uint64_t shared_bytes;    /* the part of that which is shared memory */
    uint64_t inherited_bytes; /* the part of that which it mapped in an ancestor of this process */
    uint64_t stack_bytes;     /* resident in the stacks of the threads that it created */
    uint64_t lazy_free_bytes; /* these two are within its mappings and stacks, as far as smaps told */
    uint64_t locked_bytes;
} LineLevel;

/* One line's part in the heap's pages. */
typedef struct {
    RowId row;
    const Allocator *allocator; /* that its blocks come from */
    uint64_t blocks;
    uint64_t live_bytes;
    uint64_t resident_bytes;
    uint64_t pool_bytes;       /* the part of its live bytes that is a pool's free space; see lenders.h */
    uint64_t padding_bytes;    /* of its blocks, resident or not */
    uint64_t large_bytes;      /* the part of that in blocks of many pages */
    uint64_t thinned_bytes;    /* the part of its live bytes from stacks whose freed blocks left gaps too */
    uint64_t pinned_bytes;     /* free space on its pages; lines that share a page share its free space */
    uint64_t alone_bytes;      /* the part of that on pages which would empty without this line */
    uint64_t own_gap_bytes;    /* the part that its own freed blocks left */
    RowId gap_row;             /* the other line whose freed blocks left the most of it */
    uint64_t left_gap_bytes;   /* free space that its freed blocks left, whichever line pins it */
    uint64_t releasable_bytes; /* pages that are empty, and last held its blocks */
    /* Only in a sampled census. The true amounts are within the errors 19 times in 20. */
    uint64_t sample_count; /* of its live blocks */
    uint64_t pinned_error_bytes;
    uint64_t releasable_error_bytes;
} LinePages;

enum { STRETCH_PINNERS = 3 };

typedef struct {
    RowId row; /* ROW_NONE in an unused entry */
    uint64_t bytes;
} RowBytes;

/* Resident heap pages that follow one another in address order: one cell of a map of the heap. */
typedef struct {
    uint64_t address;    /* of the first page; later ones may lie beyond a hole */
    uint64_t live_bytes; /* with padding */
    uint64_t pinned_bytes;
    uint64_t releasable_bytes;
    RowId freed_row;                   /* the line whose freed blocks left the most free space */
    RowBytes pinners[STRETCH_PINNERS]; /* the lines that pin the most, greatest first */
} PageStretch;

/* The size of a freed block, by what glibc would do with it. */
typedef enum {
    FREED_NOTHING, /* no block has lain there; the line is that of a block in the same huge page */
    FREED_TINY,    /* fit for a fast bin */
    FREED_SMALL,   /* fit for a thread's cache */
    FREED_MIDDLING,
    FREED_LARGE, /* fit for a mapping of its own */
    FREED_SIZE_COUNT,
} FreedSize;

/* Releasable pages that are alike. */
typedef struct {
    RowId row; /* whose blocks last lay there */
    FreedSize freed;
    bool is_in_break; /* under glibc, the rest are in threads' arenas */
    bool is_top;      /* under glibc, no live block of their arena lies above them */
    uint64_t bytes;
    uint64_t largest_top_bytes; /* of one of those arenas, whoever left it */
} EmptyPages;

enum { MAX_STRETCHES = 1024 };

typedef struct {
    uint64_t pinned_bytes;
    uint64_t releasable_bytes;
} FreeBytes;

static inline uint64_t free_bytes_sum(FreeBytes bytes)
{
    return bytes.pinned_bytes + bytes.releasable_bytes;
}

/* The live blocks laid over the resident pages. */
typedef struct {
    GArray *lines;             /* LinePages, by row */
    GArray *stretches;         /* PageStretch, by address */
    uint64_t stretch_bytes;    /* the size of each but the last */
    GArray *empty_pages;       /* EmptyPages */
    StackLevels *pinners;      /* the free space that each stack pins; NULL if there is none */
    StackLevels *freers;       /* likewise, the releasable pages that each left */
    RowId top_row;             /* the line of the highest live block in the main heap */
    RowBytes largest_unmapped; /* the block so far whose free can have raised glibc's thresholds most */
    bool is_sampled;  /* then it tells only whose the free space and the padding are, and has no stretches and
                         no top row */
    HeapSpace stated; /* the allocator's last statement, if there was one */
    FreeBytes lineless; /* the free space that only the statement shows */
} PageCensus;

typedef struct {
    const char *name; /* interned; NULL in an unused entry */
    const char *module_path;
    uint64_t size_bytes;
    uint64_t resident_bytes;
} VariableLevel;

enum { LISTED_VARIABLES = 4, LISTED_COPY_LINES = 8 };

/* The resident data and bss of the modules. It lies within PART_FILES. */
typedef struct {
    KnownAmount bytes;
    VariableLevel
        variables[LISTED_VARIABLES]; /* of the large ones, those with the most resident; greatest first */
} StaticData;

/* Pages that a process shared with its forked children, and that a write by either side has had copied. */
typedef struct {
    uint64_t bytes; /* of the copies, at the time when there were most; 0 if none was seen */
    uint64_t time_ns;
    uint32_t child_count;
    uint32_t compared_count;           /* if it is less, the bytes are a lower bound */
    RowBytes lines[LISTED_COPY_LINES]; /* whose blocks and mappings lay there; greatest first */
} ForkCopies;

typedef struct {
    uint64_t time_ns;
    uint64_t rss_bytes;
    uint64_t high_rss_bytes;    /* the most since the point before */
    uint64_t parts[PART_COUNT]; /* they add up to rss_bytes */
    uint64_t older_bytes;       /* PART_OLDER, with what a statement has shown to be free */
    uint64_t pool_bytes;        /* of the heap's parts, what is no allocator's; see Piece */
    uint64_t live_bytes;        /* resident or not */
    uint64_t live_blocks;
    uint64_t low_bytes; /* the least and the most that was live since the point before */
    uint64_t high_bytes;
    uint64_t low_ns; /* when the live bytes last fell markedly since then; 0 if they did not */
    uint64_t calls;  /* so far, like the next two */
    uint64_t bytes;
    uint32_t stack_count; /* how many have allocated */
    uint64_t huge_bytes;  /* as in the facts; if those lack it, what lies in runs of pages that look huge */
    bool is_from_outside; /* then its count of waits is an earlier one */
    MemoryFacts facts;
    StaticData static_data;
    GArray *lines;        /* LineLevel, by row; lines that hold next to nothing are left out */
    StackLevels *stacks;  /* NULL where they were not worth their cost */
    StackLevels *mappers; /* what is resident in the mappings and thread stacks that each made; may be NULL */
    PageCensus *census;   /* if NULL, the heap's own parts are estimates, carried on from the last census */
} RssPoint;

/* Points are shared, so a list of them is cheap to copy. They lie in order of time, unevenly spaced. */
GPtrArray *rss_points_new(void);
GPtrArray *rss_points_copy(const GPtrArray *points);

/* Merges points, until at most two are left for each bucket of the run so far, and the last few. */
void rss_points_thin(GPtrArray *points, TimeAxis axis);

static inline const RssPoint *rss_point_at(const GPtrArray *points, guint index)
{
    return g_ptr_array_index(points, index);
}

/* Whether its parts come from laying every block over the pages. */
static inline bool rss_point_is_exact(const RssPoint *point)
{
    return point->census && !point->census->is_sampled;
}

/* For a list to take over, and for a point. */
RssPoint *rss_point_new(void);
PageCensus *page_census_new(RowBytes largest_unmapped);

/* All zeroes for a line that is left out. */
LineLevel rss_point_line(const RssPoint *point, RowId row);
LinePages page_census_line(const PageCensus *census, RowId row);

/* The shared memory among the mappings that is charged to no line. */
uint64_t rss_point_lineless_shared_bytes(const RssPoint *point);

/* "live", "padding" and so on. */
const char *rss_part_name(RssPart part);

/* "shared", "lazy_free" and so on. */
const char *page_state_name(PageState state);
