#!/usr/bin/env bats
# A log of each released format must open, whole, for ever. These files are never made again; a new format
# adds its own. Both are runs of tests/fuzz/seed.c: three times N rounds of a malloc and a realloc, a pool's
# block and a thread's own.

load harness

@test "format 1, exact" {
    LOGS=$SOURCE_DIR/tests/logs/format-1-exact.log
    assert_equal "$(report_query '[.complete, (.processes | length), .phases[0].name]')" '[true,2,"threads"]'
    assert_equal "$(report_query '.totals | [.calls, .bytes, .peak_bytes, .live_at_exit_bytes, .peak_rss_bytes]')" \
        '[15002,45832835,103938,207538,2101248]'
}

@test "a log of the first release tells nothing of failed calls and alignments" {
    LOGS=$SOURCE_DIR/tests/logs/format-1-exact.log
    assert_equal "$(report_query '[.failed_calls, (.lines | map(.aligned_calls) | unique)]')" '[null,[null]]'
    assert_contains "$(heapprof replay --allocator glibc "$LOGS" | tr -s '\n ' ' ')" 'holds no alignments'
}

@test "format 1, sampled" {
    # shellcheck disable=SC2034 # report_query reads it
    LOGS=$SOURCE_DIR/tests/logs/format-1-sampled.log
    assert_equal "$(report_query '[.complete, .sample_interval_bytes, .totals.bytes]')" '[true,65536,2939466]'
}
