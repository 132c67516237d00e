#!/usr/bin/env bats
# Processes with many threads, many mappings or a wide address space. Work is counted here, never timed.

load harness
load exactness
load scenarios

# record_wide RULES ARGUMENT...: sets `most_reads` and `all_reads`.
record_wide() {
    local status=0
    record "$(compile sandboxes/confine.c)" "$1" "$(compile large/wide.c)" "${@:2}" >"$LOGS.out" || status=$?
    ((status != 77)) || skip "this kernel does not count reads"
    read -r most_reads all_reads <"$LOGS.out"
    echo "$most_reads reads in one call, of $all_reads"
}

last_reading() {
    report_query ".rss_samples[-1] | $1" --process wide
}

assert_pages_are_listed() {
    assert_equal "$(last_reading .estimated)" false
    assert_near "$(last_reading .parts.mappings_bytes)" $((40 * MIB)) 1
}

@test "a thousand threads that allocate at once are counted exactly, and sleep while they wait" {
    assert_unharmed_and_exact large/crowd.c
}

@test "a thousand threads share one workspace under a limit on address space" {
    compile large/crowd.c
    (
        ulimit -v 900000
        MALLOC_ARENA_MAX=1 record "$(compile large/crowd.c)"
    )
    assert_equal "$(line_figure large/crowd.c EXPECT calls)" 200000
}

@test "a reading of 20,000 mappings is spread over many calls, and lists them all" {
    needs_kernel 6.11
    record_wide k mappings kill
    ((all_reads >= 10240 && most_reads < all_reads / 2))
    assert_pages_are_listed
}

@test "a sampled run spreads its readings too" {
    needs_kernel 6.11
    HEAPPROF_SAMPLE=1 record_wide k mappings kill
    ((all_reads >= 10240 && most_reads < all_reads / 2))
    assert_near "$(last_reading .parts.mappings_bytes)" $((40 * MIB)) 1
}

@test "the gaps in a reserved terabyte are skipped, and the pages between them found" {
    needs_kernel 6.7
    record_wide k reserved kill
    ((all_reads < 4000))
    assert_pages_are_listed
}

@test "a list of pages that takes several steps to write is whole" {
    needs_kernel 6.7
    record_wide k scattered kill
    assert_equal "$(last_reading .estimated)" false
    assert_near "$(last_reading .parts.mappings_bytes)" $((200 * MIB)) 1
    assert_near "$(last_reading .rss_bytes)" $((202 * MIB)) 1
}

@test "a list of pages that went stale while it was made is not written" {
    needs_kernel 6.11
    record_wide k mappings shift
    assert_equal "$(last_reading .estimated)" true
    assert_near "$(last_reading .rss_bytes)" $((42 * MIB)) 5
}

@test "a kernel that cannot resume a list of mappings gives RSS meanwhile, and the pages at exit" {
    record_wide ki mappings exit
    ((most_reads < 10240 / 2))
    assert_near "$(report_query '.rss_samples[-2].rss_bytes' --process wide)" $((42 * MIB)) 5
    assert_pages_are_listed
}
