#!/usr/bin/env bats
# The tests of `heapprof record --pid` that take minutes: `make check-attach`.

load harness
load attach

setup() {
    require_ptrace
}

@test "a threaded program that allocates without pause survives 200 attaches" {
    start_target "$(compile attach/busy.c)" 3
    cycle 200
    kill "$TARGET"
    end_target sound
}

@test "redis-server under redis-benchmark survives 50 attaches" {
    command -v redis-server redis-benchmark >/dev/null || skip 'redis is not installed'
    cd "$BATS_TEST_TMPDIR"
    redis-server --port 0 --unixsocket redis.sock --save '' >redis.txt 3>&- &
    TARGET=$!
    await test -S redis.sock
    redis-benchmark -s redis.sock -l -q -r 10000 -t set,get,lpush,lpop,hset >benchmark.txt 3>&- &
    CLIENT=$!
    cycle 50
    assert_equal "$(report_query '.totals.calls > 0')" true
    kill -0 "$CLIENT"
    assert_equal "$(redis-cli -s redis.sock ping)" PONG
    redis-cli -s redis.sock shutdown nosave
    wait "$TARGET"
}

@test "a program survives the command's death at any moment" {
    start_target "$(compile attach/busy.c)" 1
    for round in {1..60}; do
        timeout -s KILL "0.0$((round % 5))$((round % 9 + 1))" heapprof record -q -o "$LOGS" --pid "$TARGET" || true
        # The next command would otherwise spend its short life watching the heartbeat.
        heapprof record -q -o "$LOGS" --pid "$TARGET" --duration 0.001
        rm -rf "$LOGS"
    done
    kill "$TARGET"
    end_target sound
}

has_detached() {
    [[ $(report_query '.processes[0].end') == detach ]]
}

@test "the recording ends by itself when the command is killed" {
    start_target "$(compile attach/busy.c)" 1
    attach --sample
    kill -KILL "$RECORDER"
    await has_detached
    kill "$TARGET"
    end_target sound
}

@test "a process with no safe point is left untouched" {
    start_target "$(compile attach/waits.c)" handler
    await grep -q '^0 ' "/proc/$TARGET/syscall"
    run -1 heapprof record -o "$LOGS" --pid "$TARGET"
    assert_contains "$output" 'no thread came to a safe point'
    run -1 grep libheapprof "/proc/$TARGET/maps"
    printf x >&"$TO_TARGET"
    end_target undisturbed
}
