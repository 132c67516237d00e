#!/usr/bin/env bats
# Figures are exact whichever allocator serves the calls, preloaded after us or linked into the program.

load harness
load exactness

# check_under NAME SOURCE [FLAG...]
check_under() {
    echo "checking $2"
    assert_unharmed_and_exact "${@:2}"
    assert_contains "$(heapprof report "$LOGS")" "$1"
}

# check_preloaded NAME LIBRARY SOURCE...
check_preloaded() {
    for source in allocators/operators.cpp targets/{producer_consumer.c,fork_while_allocating.c} "${@:3}"; do
        OTHER_PRELOAD=$2 check_under "$1" "$source"
    done
}

# check_linked NAME LIBRARY
check_linked() {
    needs_mapped_log
    for source in allocators/operators.cpp targets/{before_and_after_main.c,short_threads.c}; do
        check_under "$1" "$source" -Wl,--no-as-needed "-l:$2"
    done
}

@test "C++ operators under glibc" {
    check_under glibc allocators/operators.cpp
}

@test "jemalloc, preloaded" {
    check_preloaded jemalloc libjemalloc.so.2 targets/exceptions.cpp
}

@test "jemalloc, linked" {
    check_linked jemalloc libjemalloc.so.2
}

@test "jemalloc's mallocx family" {
    check_under jemalloc allocators/mallocx.c
}

@test "mimalloc, preloaded" {
    # Not exceptions.cpp: mimalloc aborts where a failed `new` should throw.
    check_preloaded mimalloc libmimalloc.so targets/entry_points.c
}

@test "mimalloc, linked" {
    check_linked mimalloc libmimalloc.so
}

@test "mimalloc's own entry points, and its version" {
    check_under mimalloc allocators/mimalloc_api.c
    assert_equal "$(report_query '.processes[0].allocator')" "mimalloc $("$(compile allocators/mimalloc_api.c)")"
}

@test "a block that passes through several of mimalloc's entry points has one chance to be sampled" {
    HEAPPROF_SAMPLE=2K record "$(compile allocators/mimalloc_sampled.c)"
    for mark in aligned new copy; do
        calls=$(line_figure allocators/mimalloc_sampled.c "// $mark" calls)
        echo "$mark: $calls"
        ((calls > 340000 && calls < 460000))
    done
}

@test "tcmalloc's own entry points" {
    check_under tcmalloc allocators/tcmalloc_api.cpp
}

@test "tcmalloc, preloaded" {
    check_preloaded tcmalloc libtcmalloc_minimal.so.4 targets/{entry_points.c,exceptions.cpp}
}

@test "tcmalloc, linked" {
    check_linked tcmalloc libtcmalloc_minimal.so.4
}

# assert_incomplete TEXT
assert_incomplete() {
    assert_equal "$(report_query .complete)" false
    assert_contains "$(report_query '.warnings[]')" "$1"
}

@test "an entry point that has no hook makes the report incomplete, by name" {
    for binding in lazy now; do
        rm -rf "$LOGS"
        record "$(compile allocators/unhooked.c "-Wl,-z,$binding")" </dev/null
        assert_incomplete '/unhooked imports mi_heap_destroy;'
    done
    rm -rf "$LOGS"
    record "$(compile allocators/unhooked.c -DLOADER)" </dev/null
    assert_incomplete '/libplugin.so imports mi_heap_destroy;'
}

@test "so do the entry points of a second allocator" {
    LIBRARY=$LIBRARY:libtcmalloc_minimal.so.4 record "$(compile allocators/unhooked.c)" </dev/null
    assert_incomplete mi_heap_malloc
}

@test "so does a plugin that is in no recorded stack, whether it is closed or stays" {
    for closing in '' close; do
        rm -rf "$LOGS"
        record "$(compile allocators/second_allocator.c)" ${closing:+"$closing"}
        assert_incomplete '/libplugin.so imports mi_malloc;'
    done
}

@test "names that only look like an allocator's leave the report complete" {
    program=$(compile allocators/lookalike.c)
    OTHER_PRELOAD=${program%/*}/liblookalike.so check_under glibc allocators/lookalike.c
}
