# Sampled logs. The interval is small enough that each range below is over six standard deviations wide.

load harness
load scenarios

setup_file() {
    HEAPPROF_SAMPLE=1k record "$(compile known_mix.c)"
}

setup() {
    LOGS=$BATS_FILE_TMPDIR/logs
}

# assert_within ACTUAL EXPECTED PERCENT
assert_within() {
    local gap=$(($1 - $2))
    ((${gap#-} * 100 <= $2 * $3)) || assert_equal "$1" "$2 within $3%"
}

@test "estimates of calls and bytes are unbiased for every size and kind of call" {
    assert_within "$(line_figure known_mix.c TINY calls)" 400000 7
    assert_within "$(line_figure known_mix.c REGROWN bytes)" 80000000 3
    assert_within "$(line_figure known_mix.c '/* RING' bytes)" 160000000 2
    assert_within "$(line_figure known_mix.c KEPT live_at_exit_bytes)" 20000000 5
    assert_equal "$(line_figure known_mix.c HUGE calls)" 40
}

@test "every sampled block's free is recorded" {
    for mark in TINY REGROWN '/* RING' HUGE; do
        assert_equal "$(line_figure known_mix.c "$mark" live_at_exit_bytes)" 0
    done
}

@test "short-lived blocks are told from others although most calls go unrecorded" {
    assert_equal "$(line_figure known_mix.c REGROWN short_lived_calls)" "$(line_figure known_mix.c REGROWN calls)"
    (($(line_figure known_mix.c '/* RING' short_lived_calls) < 100))
}

@test "the report says that its figures are estimates, and how good they are" {
    assert_equal "$(report_query '[.sample_interval_bytes, .complete]')" '[1024,true]'
    assert_within "$(line_figure known_mix.c TINY calls_error)" 8050 10
    assert_equal "$(line_figure known_mix.c HUGE bytes_error)" 0
    run -0 heapprof report --top 0 "$LOGS"
    assert_contains "$output" 'estimates'
    [[ $output =~ (±|\+/-)2% ]]
    assert_contains "$(heapprof report --filter "RING" "$LOGS")" '±1%'
}

@test "--sample takes a size as typed, and defaults to 512 KiB" {
    LOGS=$BATS_TEST_TMPDIR/logs
    heapprof record -q -o "$LOGS" --sample -- true
    assert_equal "$(report_query .sample_interval_bytes)" 524288
    heapprof record -q -o "$LOGS" '--sample=1.5 MiB' -- true
    assert_equal "$(report_query .sample_interval_bytes)" 1572864
    run -2 heapprof record --sample 64k -- true
    assert_contains "$output" '--sample=SIZE'
}

@test "a size that cannot be read is named, and the run is exact" {
    LOGS=$BATS_TEST_TMPDIR/logs
    run -0 env LD_PRELOAD="$LIBRARY" HEAPPROF_DIR="$LOGS" HEAPPROF_SAMPLE=lots true
    assert_contains "$output" 'HEAPPROF_SAMPLE=lots is not a size'
    assert_equal "$(report_query .sample_interval_bytes)" null
}

@test "a sampled log shows a leak, and with no statement does not guess between fragmentation and retention" {
    LOGS=$BATS_TEST_TMPDIR/logs
    HEAPPROF_SAMPLE=64k check_scenario growth.c leak-error-path
    HEAPPROF_SAMPLE=64k record_scenario waste.c fragmentation-mixed
    assert_equal "$(report_query .diagnosis.verdict)" unknown
    assert_contains "$(report_query .diagnosis.summary)" 'An exact run'
    run -3 heapprof check --forbid fragmentation "$LOGS"
    assert_contains "$output" 'cannot explain its RSS'
    HEAPPROF_SAMPLE=64k record_scenario waste.c fragmentation-quiet
    assert_equal "$(report_query .diagnosis.verdict)" unknown
}

@test "blocks that take the place of ended threads' stacks are heap in a sampled log too" {
    LOGS=$BATS_TEST_TMPDIR/logs
    HEAPPROF_SAMPLE=64k check_scenario waste.c healthy-after-threads
}
