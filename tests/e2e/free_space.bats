#!/usr/bin/env bats
# Retention and fragmentation under each allocator: the mechanism is named, each piece of advice makes RSS fall,
# and what is called no help is none.

load harness
load advice

export SHAPES=free_space.c

has_fast_bins() {
    [[ $(printf '%s\n' 'glibc 2.43' "$(getconf GNU_LIBC_VERSION)" | sort -V | head -1) != 'glibc 2.43' ]]
}

@test "glibc: the blocks that left the pages name the mechanism, not the line's usual size" {
    diagnose glibc retention/heap-top MAKE rows
    assert_equal "$(finding related.line)" "$(marked TOP)"
    assert_saves malloc_trim
    assert_no_help 'trim threshold' MALLOC_TRIM_THRESHOLD_=0
}

@test "glibc: fast bins are blamed only where no live block holds the top, and only if there are any" {
    diagnose glibc retention/heap-top MAKE small-beneath
    assert_saves malloc_trim
    diagnose glibc "retention/$(has_fast_bins && echo fast-bins || echo heap-top)" MAKE small
    assert_saves malloc_trim
    assert_saves "$(advised GLIBC_TUNABLES)"
}

@test "glibc: a freed block in the thread's cache holds the top" {
    diagnose glibc retention/heap-top MAKE cached GLIBC_TUNABLES=glibc.malloc.mxfast=0
    assert_contains "$(finding advice)" 'set glibc.malloc.tcache_count=0 in GLIBC_TUNABLES'
    assert_falls GLIBC_TUNABLES=glibc.malloc.mxfast=0:glibc.malloc.tcache_count=0
    assert_saves malloc_trim
}

@test "glibc: the block that raised the thresholds is named" {
    diagnose glibc retention/mmap-threshold MAKE large
    assert_equal "$(finding related.line)" "$(marked RAISE)"
    assert_saves MALLOC_MMAP_THRESHOLD_=131072
    assert_saves malloc_trim
    diagnose glibc retention/mmap-threshold MAKE raised
    assert_saves MALLOC_TRIM_THRESHOLD_=131072
    assert_saves malloc_trim
    diagnose glibc retention/mmap-threshold MAKE raised memalign
    assert_equal "$(finding related.line)" "$(marked RAISE)"
    assert_saves MALLOC_TRIM_THRESHOLD_=131072
}

@test "glibc: a setting that keeps the pages is the one to change" {
    diagnose glibc retention/heap-top MAKE plain MALLOC_TRIM_THRESHOLD_=1000000000
    assert_saves MALLOC_TRIM_THRESHOLD_=131072
    diagnose glibc retention/heap-top MAKE plain MALLOC_TOP_PAD_=1000000000
    assert_saves MALLOC_TOP_PAD_=131072
    diagnose glibc retention/mmap-threshold MAKE large MALLOC_MMAP_THRESHOLD_=4000000
    assert_saves MALLOC_MMAP_THRESHOLD_=131072
}

@test "glibc: one arena is advised for threads that take turns, and not once it is set" {
    diagnose glibc retention/thread-arenas MAKE rows-in-threads
    assert_saves malloc_trim
    assert_saves MALLOC_ARENA_MAX=1
    diagnose glibc retention/heap-top MAKE rows-in-threads MALLOC_ARENA_MAX=1
    [[ $(finding advice) != *ARENA_MAX* ]]
}

@test "glibc: malloc_trim is advised for the top of a thread's arena only if it reaches there" {
    diagnose glibc retention/arena-top MAKE small-in-threads
    assert_saves "$(advised GLIBC_TUNABLES)"
    if has_fast_bins; then
        [[ $(finding advice) != *malloc_trim* ]]
    else
        assert_saves malloc_trim
    fi
    diagnose glibc retention/arena-top MAKE plain-in-threads MALLOC_TRIM_THRESHOLD_=1000000000
    assert_saves MALLOC_TRIM_THRESHOLD_=131072
    [[ $(finding advice) != *malloc_trim* ]]
    assert_no_help malloc_trim malloc_trim
}

@test "glibc: aligned buffers whose gaps are never reused" {
    diagnose glibc fragmentation/aligned NOTE small-ring
    assert_equal "$(finding related.line)" "$(marked BUFFER)"
    assert_saves unaligned
    diagnose glibc retention/aligned BUFFER large-ring
    assert_saves unaligned
    assert_saves reuse
}

@test "jemalloc: a background thread or no delay, whichever is not set and would work" {
    diagnose jemalloc retention/decay MAKE backlog
    assert_saves MALLOC_CONF=dirty_decay_ms:0
    assert_no_help malloc_trim malloc_trim
    assert_contains "$(finding advice)" MALLOC_CONF=background_thread:true
    # The usual delay would make the test wait for 10 s.
    assert_falls MALLOC_CONF=background_thread:true,dirty_decay_ms:200
    for options in dirty_decay_ms:-1 background_thread:true,dirty_decay_ms:600000; do
        diagnose jemalloc retention/decay MAKE backlog MALLOC_CONF=$options
        [[ $(finding advice) == 'set dirty_decay_ms:0 in MALLOC_CONF'* && $(finding advice) != *background* ]]
        assert_falls MALLOC_CONF=$options,dirty_decay_ms:0
    done
}

@test "mimalloc: the setting has the name that this version knows" {
    diagnose mimalloc retention/decay MAKE backlog MIMALLOC_PURGE_DELAY=600000 MIMALLOC_DECOMMIT_DELAY=600000
    [[ $(advised MIMALLOC_) =~ ^MIMALLOC_[A-Z]+_DELAY=0$ ]]
    assert_saves "$(advised MIMALLOC_)"
    assert_no_help malloc_trim malloc_trim
}

@test "mimalloc: empty pages in a slab that is in use are pinned, so purging is no help" {
    diagnose mimalloc fragmentation/thinned MAKE scattered
    assert_no_help purging "$(advised MIMALLOC_)"
    assert_saves copy "$(advised MIMALLOC_)"
}

@test "tcmalloc: its call, or its eager setting" {
    diagnose tcmalloc retention/decay MAKE backlog
    assert_saves ReleaseFreeMemory
    assert_saves TCMALLOC_AGGRESSIVE_DECOMMIT=true
    assert_no_help malloc_trim malloc_trim
}

# check_fragmentation ALLOCATOR PREFIX: the advice ends in a setting with that prefix, or in malloc_trim.
check_fragmentation() {
    local release=malloc_trim
    diagnose "$1" fragmentation/mixed SURVIVOR mixed
    [[ -z $2 ]] || release=$(advised "$2")
    assert_saves pool "$release"
    assert_no_help alone "$release"
    diagnose "$1" fragmentation/thinned MAKE thinned
    assert_saves copy "$release"
    assert_no_help alone "$release"
    diagnose "$1" fragmentation/aligned ALIGNED aligned
    assert_saves smaller
}

@test "glibc: a pool, a copy or a smaller alignment ends fragmentation" {
    check_fragmentation glibc ''
}

@test "jemalloc: a pool, a copy or a smaller alignment ends fragmentation" {
    check_fragmentation jemalloc MALLOC_CONF
}

@test "mimalloc: a pool, a copy or a smaller alignment ends fragmentation" {
    check_fragmentation mimalloc MIMALLOC_
}

@test "tcmalloc: a pool, a copy or a smaller alignment ends fragmentation" {
    check_fragmentation tcmalloc TCMALLOC_
}

@test "a pool is advised where one line serves survivors and freed blocks from different callers" {
    diagnose glibc fragmentation/mixed MAKE shared-line
    [[ $(finding will_not_help) != *pool* ]]
    assert_saves pool malloc_trim
}

@test "an allocator that purges at once is not told to" {
    diagnose tcmalloc fragmentation/mixed SURVIVOR mixed TCMALLOC_AGGRESSIVE_DECOMMIT=1
    [[ $(finding advice) != *TCMALLOC* ]]
    assert_saves pool
}

@test "pages that were freed lazily are told apart, with the setting that ends it" {
    diagnose mimalloc retention/lazily-freed MAKE rows MIMALLOC_PAGE_RESET=1 MIMALLOC_PURGE_DE{LAY,COMMITS}=0
    assert_saves "$(advised MIMALLOC_)"
    diagnose jemalloc retention/lazily-freed MAKE backlog MALLOC_CONF=background_thread:true,dirty_decay_ms:10,muzzy_decay_ms:-1
    assert_contains "$(finding advice)" 'dirty_decay_ms:0 in MALLOC_CONF'
    assert_falls MALLOC_CONF=background_thread:true,dirty_decay_ms:0,muzzy_decay_ms:-1
}

@test "huge pages around a few small blocks are the allocator's free space" {
    needs_huge_pages
    diagnose jemalloc retention/huge-pages MAKE sparse-in-threads MALLOC_CONF=thp:always,narenas:16
    assert_contains "$(finding advice)" 'thp:never in MALLOC_CONF'
    assert_falls MALLOC_CONF=thp:never,narenas:16
}

@test "the other allocators do without huge pages by the setting or the call that is advised" {
    needs_huge_pages
    diagnose glibc retention/huge-pages MAKE sparse-in-threads GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304
    assert_saves PR_SET_THP_DISABLE
    # From version 3 on, mimalloc gives a thread no segment of its own, so this shape wastes nothing.
    [[ $(LD_PRELOAD=${ALLOCATORS[mimalloc]} cat /proc/self/maps) != */libmimalloc.so.[12]* ]] || {
        diagnose mimalloc retention/huge-pages MAKE sparse-in-threads MIMALLOC_{LARGE_OS_PAGES=1,EAGER_COMMIT_DELAY=0}
        assert_saves "$(advised MIMALLOC_ || echo PR_SET_THP_DISABLE)"
    }
}
