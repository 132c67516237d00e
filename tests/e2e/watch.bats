#!/usr/bin/env bats
# What `heapprof record` reads from outside. A program holds each state until the test has seen it in the log.

load harness

setup() {
    quiet=$(compile watch/quiet.c)
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    rm -f "$BATS_TEST_TMPDIR"/*.mark
}

# start COMMAND...: runs it in the background, as $companion.
start() {
    "$@" >>said 2>&1 3>&- &
    companion=$!
}

watch() {
    start heapprof record -q -o "$LOGS" "$@"
}

# pass MARK FILTER [OPTION...]: lets the program go on from its mark, once the filter holds. It stays there
# for 0.1 s at least, since a reading from outside counts only where the recorder's own are so far apart.
pass() {
    await test -e "$1"
    sleep 0.1
    await holds "${@:2}"
    rm "$1"
}

# near MIB: a jq test of a number of bytes.
near() {
    echo "(. != null and . >= $1 * 1048576 and . < ($1 + 6) * 1048576)"
}

has_reading() {
    echo "any(.rss_samples[].rss_bytes; $(near "$1"))"
}

has_process() {
    echo "any(.processes[]; (.peak_rss_bytes | $(near "$1")) and ${2:-true})"
}

@test "a program that grows without calls is read while it runs" {
    watch -- "$quiet" 20 @a.mark 20 @b.mark 20
    pass a.mark "$(has_reading 20)"
    pass b.mark "$(has_reading 40)"
    wait "$companion"
    holds "$(has_reading 20) and $(has_reading 40) and .complete and .warnings == []"
    (($(stat -c %s "$LOGS"/*) < 1 << 20))
}

@test "a companion that is killed leaves its readings, and the program and its log go on" {
    watch -- "$quiet" 20 @a.mark 20
    await holds "$(has_reading 20)"
    kill -KILL "$companion"
    pass a.mark true
    await holds '.processes[0].end == "exit"'
    holds "$(has_reading 20) and $(has_reading 40) and .complete"
}

@test "a plain preload says where RSS moved with no reading" {
    start record "$quiet" call @a.mark 40 call
    await test -e a.mark
    sleep 0.6
    rm a.mark
    wait "$companion"
    assert_contains "$(report_query '.warnings[]')" "with no reading for"
    assert_contains "$(report_query '.warnings[]')" "heapprof run"
    holds '.totals.peak_run_bytes == null and .cgroup == null'
}

# In a new pid namespace with the old /proc, the companion cannot tell which process is which.
record_unread() {
    rm -rf "$LOGS"
    unshare --pid --fork heapprof record -q -o "$LOGS" "$@"
}

@test "a run whose companion could read nothing is not told to get one" {
    unshare --pid --fork true || skip "needs root"
    start record_unread -- "$quiet" call @a.mark 40 call
    await test -e a.mark
    sleep 0.6
    rm a.mark
    wait "$companion"
    local said
    said=$(report_query '.warnings[]')
    assert_contains "$said" "heapprof could not read it from outside"
    record_unread -- sh -c '{ env -i echo started & } | cat' >/dev/null
    said+=$(report_query .diagnosis.summary)
    assert_contains "$said" "Its RSS could not be read from outside"
    record_unread --no-scan -- "$quiet" call
    said+=$(heapprof report --by holder "$LOGS" | tr -s ' \n' ' ')
    assert_contains "$said" "there was no scan; heapprof was given --no-scan, or"
    run -1 grep -E 'heapprof (run|record)' <<<"$said"
}

@test "an attached process is read too, and not given the peak that it had before" {
    start "$(compile watch/spent.c)" attach
    program=$companion
    await test -e a.mark
    watch --pid "$program"
    pass a.mark '.processes | length == 1'
    await holds "$(has_reading 20)"
    holds "$(has_process 20)"
    pass b.mark true
    wait "$companion"
}

@test "a daemon that has lost its parent and its environment is found" {
    watch -- sh -c "'$quiet' daemon call 30 @a.mark; '$quiet' @b.mark"
    pass a.mark "$(has_process 30 '.end == "running"')"
    pass b.mark true
    wait "$companion"
}

@test "a fork that grows with no call is listed, and once if it makes a call after all" {
    watch -- "$quiet" fork @a.mark 30 @b.mark call
    pass a.mark '.totals.peak_run_bytes != null'
    pass b.mark "$(has_process 30 .forked)"
    wait "$companion"
    assert_equal "$(report_query '[.processes[] | [.forked, .end]]')" '[[false,"exit"],[true,"exit"]]'
    holds '.unfollowed_children == [] and .complete'
}

@test "a launcher's unrecorded program and its descendants get their peaks and ends" {
    watch -- env -i "$quiet" 10 fork 30 @a.mark kill
    pass a.mark "any(.unfollowed_children[]; .end == \"running\" and (.peak_rss_bytes | $(near 40)))"
    wait "$companion"
    holds ".unfollowed_children | length == 2 and .[0].end == \"exit\" and (.[0].peak_rss_bytes | $(near 10))
        and .[1].parent_pid == .[0].pid and .[1].end != \"running\" and .[1].peak_rss_is_lower_bound"
}

@test "a peak that an unrecorded descendant reaches between two readings is not lost" {
    watch -- sh -c "env -i '$quiet' fork 10 @a.mark 190 kill; true"
    pass a.mark '.unfollowed_children | length == 2'
    wait "$companion"
    holds "[.unfollowed_children[].peak_rss_bytes] | max | . > 198 * 1048576 and . < 206 * 1048576"
}

@test "the end of an orphan that is killed is known, where the kernel keeps it" {
    needs_kernel 6.15
    grep -q '^Seccomp:.0' /proc/self/status || skip "needs a newer kernel"
    watch -- sh -c "('$quiet' 30 @a.mark kill &); '$quiet' @b.mark"
    pass a.mark "$(has_process 30)"
    pass b.mark "$(has_process 30 '.end == "signal" and .end_code == 9 and .peak_rss_is_lower_bound')"
    wait "$companion"
}

@test "a process that hides from its own user is read as far as it can be" {
    ((EUID == 0)) || skip "needs root"
    start setpriv --bounding-set -sys_ptrace heapprof record -q -o "$LOGS" -- "$quiet" hide 30 @a.mark
    pass a.mark "$(has_reading 30)"
    wait "$companion"
}

@test "a static daemon is found by its environment" {
    watch -- sh -c "(setsid '$(compile watch/quiet.c -static)' 30 @a.mark &); '$quiet' @b.mark"
    pass a.mark "any(.unfollowed_children[]; .peak_rss_bytes | $(near 30))"
    pass b.mark true
    wait "$companion"
    holds '.unfollowed_children | length == 1'
}

@test "a killed program that had a child gets its exact peak" {
    run -137 heapprof record -q -o "$LOGS" -- "$(compile watch/spent.c)"
    holds "$(has_process 200 '.end == "signal" and (.peak_rss_is_lower_bound | not)')"
}

@test "a program that exits after its log was cut is known to have exited, with its peak" {
    heapprof record -q -o "$LOGS" --max-size 256K -- "$quiet" churn 200
    holds "$(has_process 200 '.end == "exit" and .end_code == 0') and .complete == false"
    holds 'all(.rss_samples[]; .rss_bytes < 20 * 1048576)'
    (($(stat -c %s "$LOGS"/*) <= 256 << 10))
}

@test "a process in a pid namespace of its own is read" {
    unshare --pid --fork true || skip "needs root"
    watch -- unshare --pid --fork "$quiet" 30 @a.mark
    pass a.mark "$(has_process 30 '.pid == 1')"
    wait "$companion"
}

@test "the companion works under a service's filter that kills" {
    # LeakSanitizer traces its own process.
    export ASAN_OPTIONS=detect_leaks=0
    start "$(compile sandboxes/confine.c)" k heapprof record -q -o "$LOGS" -- "$quiet" fork call 30 @a.mark
    pass a.mark "$(has_process 30) and .totals.peak_run_bytes != null"
    wait "$companion"
}

# The sum of PSS over the pids in a file.
summed_pss_bytes() {
    # shellcheck disable=SC2016 # awk expands them
    sed 's|.*|/proc/&/smaps_rollup|' "$1" | xargs awk '$1 == "Pss:" { kib += $2 } END { print kib * 1024 }'
}

@test "the run's total is the summed PSS that a pre-forking server has without the profiler" {
    prefork=$(compile watch/prefork.c)
    start "$prefork" 6 40 10 a.mark
    await test -e a.mark
    truth=$(summed_pss_bytes a.mark)
    rm a.mark
    wait "$companion"
    watch -- "$prefork" 6 40 10 a.mark
    pass a.mark ".totals.peak_run_bytes > $truth * 0.98"
    wait "$companion"
    holds ".totals.peak_run_bytes < $truth * 1.02"
    assert_contains "$(heapprof report "$LOGS")" "Together they took at least 10"
}

@test "1,000 processes are watched with 16 descriptors" {
    prefork=$(compile watch/prefork.c)
    start bash -c 'exec 4>&- 5>&-; ulimit -n 16; exec "$@"' _ heapprof record -q -o "$LOGS" -- \
        sh -c "'$prefork' 1000 0 0 a.mark & '$quiet' @b.mark 30 @c.mark; wait"
    await test -e a.mark
    pass b.mark true
    pass c.mark "$(has_process 30)" --process quiet
    rm a.mark
    wait "$companion"
    holds '.totals.peak_run_bytes | . == null or . > 20 * 1048576'
    holds '.complete and ([.processes[] | select(.name == "prefork" and .end == "exit")] | length == 1001)'
}

# in_group VERSION COMMAND...: shows it files that stand in for the kernel's. The limit is on the group's parent.
in_group() {
    local group=groups/service limit=memory.max usage=memory.current prefix='' line=0::/service/task events=memory.events
    if (($1 == 1)); then
        group=groups/memory/service limit=memory.limit_in_bytes usage=memory.usage_in_bytes prefix=total_
        line=4:memory:/service/task events=memory.oom_control
    fi
    mkdir -p $group/task
    echo $line >membership
    echo $((100 << 20)) >$group/$limit
    echo $((99 << 20)) | tee $group/$usage >$group/task/$usage
    echo "${prefix}inactive_file $((4 << 20))" >$group/memory.stat
    printf 'oom_kill_disable 0\noom_kill 7\n' >$group/task/$events
    ln -sf $group/task/$events events
    # shellcheck disable=SC2016 # the inner shells expand them
    unshare --mount sh -c 'mount --bind groups /sys/fs/cgroup && exec "$@"' _ heapprof record -q -o "$LOGS" -- \
        sh -c 'mount --bind membership /proc/$$/cgroup && exec "$@"' _ "${@:2}"
}

@test "the control group's use, limit and kills are reported, in both versions" {
    unshare --mount true || skip "needs root"
    for version in 1 2; do
        rm -rf "$LOGS"
        start in_group $version "$quiet" @a.mark @b.mark
        pass a.mark '.cgroup == {peak_bytes: (95 * 1048576), limit_bytes: (100 * 1048576), oom_kills: 0}'
        assert_contains "$(report_query '.warnings[]')" "it used 95 MiB of 100 MiB"
        echo 'oom_kill 9' >events
        pass b.mark true
        wait "$companion"
        assert_equal "$(report_query .cgroup.oom_kills)" 2
        assert_contains "$(heapprof report "$LOGS" | tr -s '\n ' ' ')" "killed 2 processes for lack of memory"
    done
}
