#!/usr/bin/env bats
# `record --listen`: what pprof gets, and what other clients cannot do. Every server here has a free port of 127.0.0.1.

load harness
load attach

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# serve OPTION... -- COMMAND...: records in the background, and sets $RECORDER, $PORT and $URL.
serve() {
    heapprof record -o "$LOGS" --listen 0 "$@" 2>messages 3>&- &
    RECORDER=$!
    await grep -qs serving messages
    PORT=$(sed -n 's|^heapprof: serving http://127.0.0.1:\([0-9]*\)/debug/pprof/heap$|\1|p' messages | grep .)
    URL=http://127.0.0.1:$PORT/debug/pprof
}

finish() {
    touch go
    wait "$RECORDER"
    RECORDER=
}

# status_of CURL-ARGUMENT...: prints the HTTP status, and leaves the body in ./body.
status_of() {
    curl --noproxy '*' -s -m 30 -o body -w '%{http_code}' "$@" || true
}

pprof() {
    local tool
    tool=$(find /usr/lib/go*/pkg/tool -name pprof 2>/dev/null | head -1)
    if [[ -n $tool ]]; then set -- "$tool" "$@"; else set -- go tool pprof "$@"; fi
    PPROF_TMPDIR=$BATS_TEST_TMPDIR "$@" 2>/dev/null
}

# has_flat FIGURE FUNCTION PAGE [OPTION...]: whether pprof gives the function that figure.
has_flat() {
    [[ $(pprof -top -unit=B -nodefraction=0 "${@:4}" "$URL/$3" | awk -v name="$2" '$6 == name { sum += $1 } END { print sum + 0 }') == "$1" ]]
}

is_refused() {
    [[ $(status_of "$URL/heap") == 000 ]]
}

@test "pprof gets what is in use now and all that was allocated, of this run alone" {
    cat >keep.c <<'END'
#include <stdlib.h>
#include <unistd.h>
void *keep(size_t size) { return malloc(size); }
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i += 2) {
        keep(atoi(argv[i]));
        for (int tries = 0; access(argv[i + 1], F_OK) && tries < 6000; tries++)
            usleep(10000);
    }
}
END
    gcc -g keep.c -o keep
    record ./keep 5 .
    serve -- sh -c './keep 70 .; ./keep 1000 more 30000 go 0 secret/../.'
    mkdir secret
    await has_flat 1000 keep heap
    touch more
    await has_flat 31000 keep heap
    await has_flat 31070 keep allocs
    has_flat 3 keep heap -sample_index=alloc_objects
    run -0 pprof -raw "$URL/heap"
    assert_contains "$output" "Time: $(date +%Y)"
    [[ $output != *Duration:* && $output != *secret* && $output != *'return malloc'* ]]
    finish
    is_refused
}

# Grafana Alloy adds up the stacks whose addresses are equal, and subtracts what they had at its last visit.
@test "each frame has an address of its own, which it keeps from one profile to the next" {
    frames() {
        pprof -raw "$URL/allocs" | awk '$2 ~ /^0x/ && $3 ~ /^M=/ { print $2, $4, $5 }' | sort -u
    }
    serve -- "$(compile steps.c)" 10 await=more 5 await=go
    await has_flat 10 work allocs -sample_index=alloc_objects
    frames >before
    touch more
    await has_flat 15 work allocs -sample_index=alloc_objects
    frames >after
    (($(wc -l <before) >= 2))
    assert_equal "$(comm -23 before after)$(cut -d ' ' -f 1 after | uniq -d)" ''
    finish
}

@test "it is read-only, bounds requests, and is not held up by idle clients" {
    local idle
    serve -- "$(compile steps.c)" 100 touch=ready await=go 100000
    await test -e ready
    for _ in {1..20}; do
        exec {idle}<>"/dev/tcp/127.0.0.1/$PORT"
        printf 'GET /debug/pprof/heap HTT' >&"$idle"
    done
    assert_equal "$(status_of "$URL/heap?gc=1") $(status_of -I "$URL/allocs")" '200 200'
    assert_equal "$(status_of -d x "$URL/heap") $(status_of "$URL/heap?seconds=5") $(status_of "$URL/cmdline")" '405 400 404'
    assert_contains "$(<body)" /debug/pprof/heap
    assert_equal "$(status_of -H "X: $(printf '%020000d' 0)" "$URL/heap")" 431
    for _ in {1..20}; do
        exec {idle}<>"/dev/tcp/127.0.0.1/$PORT"
    done
    is_refused
    finish
    assert_equal "$(line_figure steps.c COUNTED calls) $(report_query .complete)" '100100 true'
}

@test "a log that has stopped gives an error, and no stale heap" {
    serve --max-size 1M -- "$(compile steps.c)" 3000000 touch=ready await=go
    await test -e ready
    assert_equal "$(status_of "$URL/heap")" 503
    assert_contains "$(<body)" 'has stopped'
    finish
}

@test "an attached process is served, and the server ends with a killed command" {
    require_ptrace
    "$(compile steps.c)" touch=ready await=more 1234 await=go 3>&- &
    TARGET=$!
    await test -e ready
    serve --pid "$TARGET"
    await grep -q 'recording process' messages
    touch more
    await has_flat 1234 work allocs -sample_index=alloc_objects
    kill -KILL "$RECORDER"
    await is_refused
}

@test "a bad or busy address fails before the program starts, which never gets the socket" {
    serve -- sh -c 'ls -l /proc/self/fd/ >descriptors; exec "$@"' sh "$(compile steps.c)" touch=ready await=go </dev/null >/dev/null
    await test -e ready
    run -1 grep socket descriptors
    run -1 heapprof record -o "$LOGS" --listen "localhost:$PORT" -- touch started
    assert_contains "$output" "cannot listen on port $PORT of 127.0.0.1: Address already in use"
    for address in :6060 70000 127.0.0.1 ::1:6060 ''; do
        run -2 heapprof record -o "$LOGS" --listen "$address" -- touch started
    done
    [[ ! -e started ]]
    finish
}
