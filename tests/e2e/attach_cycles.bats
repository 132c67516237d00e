#!/usr/bin/env bats
# The tests of `heapprof record --pid` that take minutes: `make check-attach`.
# shellcheck disable=SC2030,SC2031 # each test has a TARGET of its own

load harness
load attach
load exactness

setup() {
    require_ptrace
}

@test "a threaded program that allocates without pause survives 200 attaches" {
    start_target "$(compile attach/busy.c)" 3
    cycle 200
    kill "$TARGET"
    end_target sound
}

@test "with jemalloc or tcmalloc linked in, it survives 50 attaches" {
    for name in jemalloc tcmalloc; do
        read -ra flags <<<"$(LINKED=$name linked_flags busy.c)"
        start_target "$(compile attach/busy.c "${flags[@]}")" 3
        cycle 50
        kill "$TARGET"
        end_target sound
    done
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

# die_at STEP: attaches, and is killed at that ptrace call, counted from when it borrows a thread.
die_at() {
    local shim
    shim=$(compile attach/die_at.c -shared -fPIC)
    run -137 env LD_PRELOAD="$shim" DIE_AT="$1" ASAN_OPTIONS=verify_asan_link_order=0 \
        heapprof record -q -o "$LOGS-abandoned" --pid "$TARGET" --duration 0.001
}

@test "a program survives the command's death at each step of an attach, and can be attached again" {
    for step in {1..20} {30..600..30}; do
        start_target "$(compile attach/busy.c)" 1
        die_at "$step"
        cycle 1
        kill "$TARGET"
        end_target sound
        start_target "$(compile attach/waits.c)" epoll
        die_at "$step"
        printf x >&"$TO_TARGET"
        end_target undisturbed
    done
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

@test "a thread on a small stack, or on a coroutine's, is not borrowed" {
    for stack in small coroutine; do
        start_one_worker "$stack"
        run -1 heapprof record -o "$LOGS" --pid "$TARGET" --duration 0.01
        assert_contains "$output" 'no thread came to a safe point'
        printf q >&"$TO_TARGET"
        end_target 'done'
    done
}
