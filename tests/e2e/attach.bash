# What the tests of `heapprof record --pid` share. A test has one target, $TARGET, which it starts itself.

# require_ptrace: skips the test unless a process may trace its sibling.
require_ptrace() {
    needs_x86_64
    "$(compile attach/can_trace.c)" || skip 'ptrace is refused here'
}

teardown() {
    local pid
    for pid in ${RECORDER:-} ${CLIENT:-} ${TARGET:-}; do
        kill -KILL "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
}

# start_target COMMAND...: runs it between two pipes, and waits for its first line.
start_target() {
    local pipes
    pipes=$(mktemp -d -p "$BATS_TEST_TMPDIR")
    mkfifo "$pipes/in" "$pipes/out"
    "$@" <"$pipes/in" >"$pipes/out" 3>&- &
    TARGET=$!
    exec {TO_TARGET}>"$pipes/in" {FROM_TARGET}<"$pipes/out"
    hear
}

# start_one_worker STACK: starts attach/one_worker.c, and waits until its main thread waits for the lock.
start_one_worker() {
    local futex=202
    start_target "$(compile attach/one_worker.c)" "$1"
    await grep -q "^$futex " "/proc/$TARGET/syscall"
}

# hear: reads the target's next line into $ANSWER.
hear() {
    read -r -t 30 -u "$FROM_TARGET" ANSWER
}

# tell TEXT: sends it to the target and waits for the answer.
tell() {
    printf %s "$1" >&"$TO_TARGET"
    hear
}

# end_target LINE: expects that as the target's last line, and then a clean exit.
end_target() {
    hear
    assert_equal "$ANSWER" "$1"
    wait "$TARGET"
    TARGET=
}

# attach [OPTION...]: starts recording into an empty $LOGS, and waits until it has begun.
attach() {
    MESSAGES=$BATS_TEST_TMPDIR/messages
    rm -rf "$LOGS"
    : >"$MESSAGES"
    heapprof record -o "$LOGS" --pid "$TARGET" "$@" 2>"$MESSAGES" 3>&- &
    RECORDER=$!
    await test -s "$MESSAGES"
    assert_contains "$(<"$MESSAGES")" 'recording process'
}

# await_recorder [TEXT]: expects `heapprof record` to end well, and to say that.
await_recorder() {
    wait "$RECORDER"
    RECORDER=
    assert_contains "$(<"$MESSAGES")" "${1:-wrote 1 log}"
}

# detach [TEXT]: as by Ctrl-C.
detach() {
    kill -INT "$RECORDER"
    await_recorder "${1:-}"
}

# cycle COUNT: attaches and detaches that often, sampling every third time, and checks each log.
cycle() {
    local round options messages
    for ((round = 1; round <= $1; round++)); do
        options=()
        ((round % 3)) || options=(--sample=4K)
        rm -rf "$LOGS"
        messages=$(heapprof record -q -o "$LOGS" --pid "$TARGET" --duration 0.03 "${options[@]}" 2>&1) || true
        assert_equal "round $round: $messages" "round $round: "
        assert_equal "round $round: $(report_query '[.complete, (.processes[] | .end)]')" \
            "round $round: [true,\"detach\"]"
    done
}
