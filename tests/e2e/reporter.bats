#!/usr/bin/env bats
# `heapprof run` reads the logs while the program runs, in a process of its own.

load harness

setup() {
    program=$(compile two_acts.c -I"$SOURCE_DIR/preload/api")
    cd "$BATS_TEST_TMPDIR" || return
}

# child_named NAME PARENT: prints its pid.
child_named() {
    grep -hs "^[0-9]* ($1) . $2 " /proc/[0-9]*/stat | cut -d' ' -f1 | grep .
}

# Sets `reporter` once the one that $1 has started is reading.
find_reporter() {
    reporter=$(child_named heapprof-report "$1") && grep -qs '^Threads:.2' "/proc/$reporter/status"
}

# begin_run ARGUMENT...: starts `heapprof run`, sets `runner`, and waits for its reporter.
begin_run() {
    rm -rf go "$LOGS"
    heapprof run -q -o "$LOGS" --top 0 "$@" >said 3>&- &
    runner=$!
    await find_reporter "$runner"
}

# assert_same_report STATUS OPTION...
assert_same_report() {
    local status=0
    touch go
    wait "$runner" || status=$?
    assert_equal "$status" "$1"
    assert_contains "$(<said)" two_acts.c
    heapprof report --top 0 "${@:2}" "$LOGS" | diff - said
}

is_nicer() {
    (($(cut -d' ' -f19 /proc/"$1"/task/*/stat | sort -n | tail -1) > $(nice) || $(nice) == 19))
}

@test "the report of run is that of its finished logs, whatever the program does late" {
    for ending in exit pause fork; do
        begin_run --json -- "$program" $ending
        assert_same_report 0 --json
    done
    begin_run --json -- "$program" kill
    assert_same_report 137 --json
}

@test "so it is for several programs, with a range and a group" {
    begin_run --by thread --from 20ms -- sh -c "'$program' & '$program' fork; wait; exit 3"
    assert_same_report 3 --by thread --from 20ms
}

@test "the reporter yields its core and its memory to the program, and outlasts the program's signals" {
    begin_run -- "$program"
    await is_nicer "$reporter"
    assert_equal "$(<"/proc/$reporter/oom_score_adj")" 1000
    kill -INT "$reporter"
    kill -TERM "$reporter"
    # If they ended it, run would print the same report by itself. Blocked, they stay pending.
    assert_equal "$(awk '/^ShdPnd:/ { print $2 }' "/proc/$reporter/status")" 0000000000004002
    assert_same_report 0
}

@test "a report that cannot be written fails run, whichever process prints it" {
    for seconds in 0 0.1; do
        run -1 bash -c "heapprof run -q -- sh -c 'sleep $seconds; exit 3' >/dev/full"
        assert_contains "$output" 'cannot write to standard output'
    done
}

@test "run reports by itself if the reporter is killed, and the reporter ends with run" {
    begin_run -- "$program"
    kill -KILL "$reporter"
    assert_same_report 0

    begin_run -- "$program"
    pid=$(child_named two_acts "$runner")
    kill -KILL "$runner" "$pid"
    await has_ended "$reporter"
}
