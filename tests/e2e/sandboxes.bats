#!/usr/bin/env bats
# Sandboxes that the program is started in or enters: seccomp filters, gVisor, and a counter that is turned off.

load harness
load exactness
load scenarios

# confined RULES COMMAND...
confined() {
    "$(compile sandboxes/confine.c)" "$@"
}

# record_confined RULES COMMAND...: the filter is there before the recorder.
record_confined() {
    confined "$1" env LD_PRELOAD="$LIBRARY" HEAPPROF_DIR="$LOGS" HEAPPROF_QUIET=1 "${@:2}"
}

# The sandbox has no network, and works on the real files so that the logs remain. Run by root, runsc gives its
# standard streams to the user nobody, so none of them may be /dev/null.
in_gvisor() {
    local options=(--root "$BATS_TEST_TMPDIR/runsc" --network=none --ignore-cgroups)
    ((EUID == 0)) || options+=(--rootless)
    true | runsc "${options[@]}" "do" --force-overlay=false "$@" 3>&- | cat
    return "${PIPESTATUS[1]}"
}

# Some builds of runsc run `true`, but panic on a program with threads, with no recorder in it.
needs_gvisor() {
    in_gvisor "$(compile targets/short_threads.c)" || skip "gVisor cannot run here"
}

# A third of the block is resident. A list that called every page resident, or none, would be wrong.
assert_half_touched_has_no_pages() {
    assert_equal "$(line_figure sandboxes/half_touched.c EXPECT calls)" 100
    assert_equal "$(report_query '[.rss_samples[].estimated] | unique')" '[true]'
    assert_near "$(report_query '.rss_samples[-1].rss_bytes')" $((35 * MIB)) 12
    assert_near "$(report_query '.rss_samples[-1].parts.live_bytes')" $((33 * MIB)) 10
}

assert_waste_is_unexplained() {
    assert_equal "$(report_query .diagnosis.verdict)" unknown
    assert_contains "$(report_query .diagnosis.summary)" 'sandbox that hides the resident pages'
}

@test "under a service's filter that kills, the program lives and the verdict is right" {
    record_confined k "$(compile scenarios/waste.c)" fragmentation-mixed
    assert_diagnosis waste.c fragmentation-mixed
}

@test "under a service's filter that fails calls, the verdict is right" {
    record_confined e "$(compile scenarios/waste.c)" retention-heap-top
    assert_diagnosis waste.c retention-heap-top
}

@test "under a service's filter, threads, forks and execs are recorded exactly" {
    for source in targets/{short_threads,spawn_family,exec_chain,plugin_swap}.c; do
        rm -rf "$LOGS"
        record_confined k "$(compile "$source")"
        report=$(heapprof report --json --top 0 "$LOGS")
        assert_equal "$(wrong_lines "$source" <<<"$report" 2>&1)" ""
        assert_equal "$(jq .complete <<<"$report")" true
    done
}

@test "the command records and reports under a service's filter" {
    run -0 confined k heapprof run -o "$LOGS" -- "$(compile scenarios/waste.c)" fragmentation-mixed
    assert_contains "$output" FRAGMENTATION
}

@test "where no pages can be asked about, readings have the right RSS and no list" {
    record_confined kp "$(compile sandboxes/half_touched.c)"
    assert_half_touched_has_no_pages
}

@test "where no pages can be asked about, fragmentation is not called healthy" {
    record_confined kp "$(compile scenarios/waste.c)" fragmentation-mixed
    assert_waste_is_unexplained
}

@test "under gVisor, fragmentation is not called healthy" {
    needs_gvisor
    in_gvisor env LD_PRELOAD="$LIBRARY" HEAPPROF_DIR="$LOGS" "$(compile scenarios/waste.c)" fragmentation-mixed
    assert_waste_is_unexplained
}

@test "under gVisor, readings have the right RSS and no list" {
    needs_gvisor
    in_gvisor env LD_PRELOAD="$LIBRARY" HEAPPROF_DIR="$LOGS" "$(compile sandboxes/half_touched.c)"
    assert_half_touched_has_no_pages
}

@test "under gVisor, the command records threads and forks exactly" {
    needs_gvisor
    for source in targets/{short_threads,spawn_family}.c; do
        rm -rf "$LOGS"
        in_gvisor "$BUILD_DIR/heapprof" record -o "$LOGS" -- "$(compile "$source")"
        report=$(in_gvisor "$BUILD_DIR/heapprof" report --json --top 0 "$LOGS")
        assert_equal "$(wrong_lines "$source" <<<"$report" 2>&1)" ""
        assert_equal "$(jq .complete <<<"$report")" true
    done
}

@test "unharmed and exact: the counter is turned off while threads run" {
    assert_unharmed_and_exact sandboxes/counter_off.c
    assert_unharmed_and_exact sandboxes/counter_off.c -DBY_SYSCALL
}

@test "unharmed and exact: the counter is off before the recorder starts" {
    assert_unharmed_and_exact sandboxes/counter_off.c -DEARLY
}

@test "a sampled program may turn the counter off" {
    HEAPPROF_SAMPLE=64K run -0 record "$(compile sandboxes/counter_off.c)"
    assert_equal "$output" "the child ended with 0"
    assert_near "$(line_figure sandboxes/counter_off.c EXPECT bytes)" 25000000 30
}
