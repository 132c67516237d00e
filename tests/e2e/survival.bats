#!/usr/bin/env bats
# The log survives the death of its program, and the program survives the failures of its recorder.

load harness
load exactness

COUNTS=$BATS_TEST_TMPDIR/counts

start_endless() {
    local program
    program=$(compile endless.c)
    rm -rf "$COUNTS" "$LOGS"
    LD_PRELOAD=$LIBRARY HEAPPROF_DIR=$LOGS "$program" "$COUNTS" 3>&- &
    endless=$!
    await test -e "$COUNTS"
}

kill_endless() {
    kill -KILL "$endless"
    wait "$endless" || true
    endless=
}

teardown() {
    [[ -z ${endless:-} ]] || kill_endless
}

returned_calls() {
    od -An -v -tu8 -w8 "$COUNTS" | awk '{ sum += $1 } END { printf "%d\n", sum }'
}

has_returned() {
    (($(returned_calls) >= $1))
}

@test "a threaded program killed at random moments loses no call that had returned" {
    needs_mapped_log
    RANDOM=2026
    for _ in {1..12}; do
        start_endless
        sleep "0.0$((RANDOM % 80 + 10))"
        kill_endless
        returned=$(returned_calls)
        reported=$(line_figure endless.c COUNTED calls)
        echo "$returned calls had returned; the report has $reported"
        # Each of the three threads may have been between a call and its count.
        ((reported >= returned && reported <= returned + 3))
    done
}

@test "a log can be read while its process runs, and the process goes on" {
    start_endless
    for _ in 1 2; do
        await has_returned $((${after:-0} + 100000))
        before=$(returned_calls)
        reported=$(line_figure endless.c COUNTED calls)
        after=$(returned_calls)
        echo "$before calls had returned before the report and $after after it; it has $reported"
        ((reported >= before && reported <= after + 3))
    done
}

@test "whichever system call of the recorder fails, the program is unharmed and the report is honest" {
    needs_x86_64
    driver=$(compile fail_call.c)
    program=$(compile small_family.c)
    note=$BATS_TEST_TMPDIR/failed-call
    plain=$("$program" 2>&1)
    for ((n = 1; ; n++)); do
        rm -rf "$LOGS" "$note"
        status=0
        output=$(HEAPPROF_DIR=$LOGS HEAPPROF_QUIET=1 "$driver" $n "$note" "$LIBRARY" "$program" 2>&1) || status=$?
        ((status != 77)) || skip "ptrace is refused here"
        [[ -e $note ]] || break
        echo "call $n is system call $(<"$note")"
        assert_equal "$status: $output" "0: $plain"

        report=$(heapprof report --json --top 0 "$LOGS" 2>"$note") || status=$?
        if ((status != 0)); then
            assert_equal "$status" 1
            assert_contains "$(<"$note")" "heapprof: $LOGS"
        elif [[ $report != *'"complete": false'* ]]; then
            assert_equal "$(wrong_lines small_family.c <<<"$report" 2>&1)" ""
        fi
    done
    ((n > 10))
}
