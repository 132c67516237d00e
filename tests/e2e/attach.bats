#!/usr/bin/env bats
# `heapprof record --pid`. attach_cycles.bats has the long runs.

load harness
load attach

setup() {
    require_ptrace
}

figure() {
    line_figure attach/obedient.c "$@"
}

has_logs() {
    local logs=("$LOGS"/*.heapprof)
    ((${#logs[@]} >= $1))
}

refused() {
    run -1 heapprof record -o "$LOGS" --pid "$TARGET" --duration 0.01
    assert_contains "$output" "$1"
}

@test "calls are counted exactly, however the program is bound, and are its own again afterwards" {
    for flags in -Wl,-z,lazy '-Wl,-z,now -fno-plt'; do
        read -ra flags <<<"$flags"
        start_target "$(compile attach/obedient.c "${flags[@]}")"
        attach
        tell a
        assert_equal "$ANSWER" redirected
        tell o
        detach
        tell a
        assert_equal "$ANSWER" own
        assert_equal "$(report_query '[.complete, .totals.calls, .totals.live_at_exit_bytes]')" '[true,2000,10000]'
        assert_equal "$(figure '// through libc' calls)" 1000
        teardown
    done
}

@test "Rust's boxes and C++'s new under another allocator are seen" {
    start_target "$(compile attach/obedient.rs)"
    attach
    tell $'\n'
    detach
    assert_equal "$(line_figure attach/obedient.rs '// boxed' bytes)" 8000
    teardown
    start_target env LD_PRELOAD=libjemalloc.so.2 "$(compile attach/obedient.cpp)"
    attach
    tell a
    detach
    assert_equal "$(report_query '[.totals.calls, .totals.live_at_exit_bytes]')" '[1000,0]'
    assert_contains "$(report_query '.processes[0].allocator')" jemalloc
}

@test "a library that is loaded later is recorded from its constructor on, and a forked child is not" {
    start_target "$(compile attach/obedient.c)"
    attach
    tell p
    tell f
    detach
    assert_equal "$(figure '// in the plugin' calls)" 7
    assert_no_row attach/obedient.c '// plain'
}

@test "--children records present and future descendants, also after an exec, and restores them" {
    start_target "$(compile attach/workers.c)"
    attach --children
    tell f
    tell e
    await has_logs 5
    tell w
    detach ' logs ('
    assert_equal "$(line_figure attach/workers.c '// work' calls)" 4000
    assert_equal "$(report_query '[.complete, (.processes | map(select(.calls >= 1000)) | length)]')" '[true,4]'
    tell r
    assert_equal "$ANSWER" '4 use their own malloc'
}

@test "a sampled attach estimates, an exact one after it misses nothing, and neither has the older peak" {
    start_target "$(compile attach/obedient.c)"
    attach --sample=64K
    tell m
    detach
    assert_equal "$(report_query '[.sample_interval_bytes, (.totals.calls / 200000 - 1 | fabs) < 0.15]')" '[65536,true]'
    attach
    tell a
    detach
    assert_equal "$(report_query '[.totals.calls, .totals.peak_rss_bytes / 1048576 < 60]')" '[2000,true]'
}

@test "a blocking call, errno and the signal mask are left as they were" {
    for call in read poll epoll sigsuspend; do
        start_target "$(compile attach/waits.c)" "$call"
        cycle 1
        if [[ $call == sigsuspend ]]; then
            kill -USR1 "$TARGET"
        else
            printf x >&"$TO_TARGET"
        fi
        end_target undisturbed
    done
}

@test "a sleep is neither cut short nor begun again" {
    local clock_nanosleep=230 restart_syscall=219
    start_target "$(compile attach/waits.c)" sleep
    await grep -q "^$clock_nanosleep " "/proc/$TARGET/syscall"
    cycle 1
    # With this call the kernel sleeps on to the first deadline.
    await grep -q "^$restart_syscall " "/proc/$TARGET/syscall"
    kill -ALRM "$TARGET"
    end_target undisturbed
}

@test "a process under a service's filter that kills lives through an attach" {
    start_target "$(compile sandboxes/confine.c)" k "$(compile attach/busy.c)" 1
    cycle 3
    kill "$TARGET"
    end_target sound
}

@test "a thread other than the main one can be borrowed" {
    start_one_worker own
    attach
    tell a
    detach
    assert_equal "$(line_figure attach/one_worker.c '// in the worker' calls)" 1
    printf q >&"$TO_TARGET"
    end_target 'done'
}

@test "a process whose program file has been removed is unwound from its memory" {
    cp "$(compile attach/busy.c)" "$BATS_TEST_TMPDIR/busy"
    start_target "$BATS_TEST_TMPDIR/busy" 1
    rm "$BATS_TEST_TMPDIR/busy"
    cycle 1
    kill "$TARGET"
    end_target sound
}

@test "an entry point that has no hook makes the report incomplete" {
    start_target "$(compile allocators/unhooked.c)"
    attach
    detach
    assert_equal "$(report_query .complete)" false
    assert_contains "$(report_query '.warnings[]')" '/unhooked imports mi_heap_destroy;'
}

@test "a duration may have several units" {
    start_target "$(compile attach/obedient.c)"
    attach --duration 1h30m
    detach
    assert_contains "$(<"$MESSAGES")" 'for 5400 s'
}

@test "a program that never leaves malloc for long survives attach after attach" {
    for threads in 1 3; do
        start_target "$(compile attach/busy.c)" "$threads"
        cycle 3
        kill "$TARGET"
        end_target sound
    done
}

@test "the recording ends with the program, or when the log is full" {
    needs_mapped_log
    start_target "$(compile attach/obedient.c)"
    attach --max-size 16K
    tell m
    await_recorder
    assert_equal "$(report_query .complete)" false
    attach
    tell a
    printf q >&"$TO_TARGET"
    await_recorder
    assert_equal "$(report_query '[.totals.calls, .processes[0].end]')" '[2000,"exit"]'
}

@test "a process that is being recorded is refused, until that command is gone" {
    start_target "$(compile attach/obedient.c)"
    attach
    refused 'already being recorded'
    kill -KILL "$RECORDER"
    attach
    tell a
    detach
    assert_equal "$(report_query .totals.calls)" 2000
}

@test "a refusal names its cause" {
    TARGET=2147483647 refused 'no such process'
    start_target "$(compile attach/waits.c -static)" read
    refused 'statically linked'
    teardown
    start_target env "LD_PRELOAD=$LIBRARY" "HEAPPROF_DIR=$LOGS" "$(compile attach/waits.c)" read
    rm "$LOGS"/*.heapprof
    refused 'its log is gone'
    kill -STOP "$TARGET"
    await grep -q 'State:.T' "/proc/$TARGET/status"
    refused 'kill -CONT'
}

@test "a process whose container lacks the library is refused" {
    # shellcheck disable=SC2016 # the inner shell expands these
    local hide=(unshare --mount --map-root-user sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$HEAPPROF_BUILD_DIR")
    "${hide[@]}" true || skip 'cannot mount here'
    start_target "${hide[@]}" "$(compile attach/waits.c)" read
    refused "where $LIBRARY is not visible"
}

@test "options that do not go together are bad usage" {
    run -2 heapprof record --pid 12x
    run -2 heapprof record --pid 2147483647 --duration 0
    run -2 heapprof record --pid 2147483647 -- true
    run -2 heapprof record --duration 1 -- true
    assert_contains "$output" '--duration goes with --pid'
    run -2 heapprof record --children -- true
    assert_contains "$output" '--children goes with --pid'
}
