#!/usr/bin/env bats
# The companion packs a busy thread's buffers, and the thread does it again as soon as the companion does not.

load harness
load attach
load long_service

setup() {
    needs_mapped_log
    [[ $(stat -f -c %T "$BATS_TEST_TMPDIR") != tmpfs ]] || skip 'needs a log on disk'
    cd "$BATS_TEST_TMPDIR" || return
}

# A thread's second slot is the first of the upper 16. The third byte of `busy_slots` has its bit.
has_second_slot() {
    (($(od -An -tu1 -j114 -N1 "$LOGS"/*.heapprof) & 1))
}

# Sets $ROUNDS to how often the program had to work for that.
work_until_handed_over() {
    for ((ROUNDS = 1; ROUNDS < 200; ROUNDS++)); do
        tell w
        has_second_slot && return
    done
    false
}

assert_served() {
    assert_equal "$(report_query .complete) $(figures SERVE calls live_at_exit_blocks)" "true [$(($1 * 100000)),4096]"
}

@test "buffers that are handed over count once: while it runs, in a fork's parent, and after a kill" {
    start --no-scan
    work_until_handed_over
    tell w
    assert_served $((ROUNDS + 1))
    tell f
    tell w
    kill -KILL "$TARGET"
    wait "$RECORDER" || true
    assert_equal "$(report_query '[.complete, (.processes[] | select(.forked) | .calls)]')" '[true,100000]'
    assert_equal "$(figures SERVE calls)" "[$(((ROUNDS + 3) * 100000))]"
}

@test "a companion that is stopped, and then killed, holds up nothing and loses nothing" {
    start --no-scan
    work_until_handed_over
    kill -STOP "$RECORDER"
    tell w
    tell w
    kill -CONT "$RECORDER"
    tell w
    kill -KILL "$RECORDER"
    tell w
    assert_served $((ROUNDS + 4))
    exec {TO_TARGET}>&-
    await test ! -e "/proc/$TARGET/fd/0"
    assert_served $((ROUNDS + 4))
    # No event lies there unpacked, at 16 bytes.
    (($(cat "$LOGS"/* | wc -c) < (ROUNDS + 4) * 600000))
}
