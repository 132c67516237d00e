# What the parts of `make bench` share: the workloads, a scratch folder, and the clock.
# shellcheck shell=bash disable=SC2034

WORKLOADS=$(realpath "${0%/*}/workloads")
BUILD_DIR=$(realpath "${HEAPPROF_BUILD_DIR:-${0%/*}/../../build}")
HEAPPROF=$BUILD_DIR/heapprof
LIBRARY=$BUILD_DIR/libheapprof.so
ALL_WORKLOADS=(words python sqlite lua clang threads)
ROUNDS=${ROUNDS:-3}
export LC_ALL=C PYTHONMALLOC=malloc PYTHONHASHSEED=0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "bench: $*" >&2
    exit 1
}

# prepare WORKLOAD: builds it if need be, and sets `command`.
prepare() {
    case $1 in
    words)
        rustc -O -Cdebuginfo=1 --edition 2021 "$WORKLOADS/words.rs" -o "$work/words"
        command=("$work/words")
        ;;
    threads)
        gcc -O2 -g -pthread "$WORKLOADS/threads.c" -o "$work/threads"
        command=("$work/threads" 2)
        ;;
    python) command=(/usr/bin/python3 "$WORKLOADS/ast_walk.py") ;;
    sqlite) command=(sqlite3 :memory: -init "$WORKLOADS/orders.sql" .quit) ;;
    lua) command=(lua5.4 "$WORKLOADS/trees.lua") ;;
    clang) command=(clang -fsyntax-only -x c++ "$WORKLOADS/headers.cpp") ;;
    *) fail "there is no workload called $1" ;;
    esac
}

# measure LABEL COMMAND...: adds a row of the label and the wall, user and system seconds to $work/times.
measure() {
    local TIMEFORMAT="$1 %R %U %S"
    shift
    { time "$@" </dev/null >"$work/output" 2>&1; } 2>>"$work/times" || fail "$* failed: $(tail -3 "$work/output")"
}

# The start of an awk program over $work/times: cpu[LABEL] and wall[LABEL] are the best of the rounds.
# shellcheck disable=SC2016
BEST_TIMES='!($1 in cpu) || $3 + $4 < cpu[$1] { cpu[$1] = $3 + $4 }
    !($1 in wall) || $2 < wall[$1] { wall[$1] = $2 }'

require() {
    local program
    for program; do
        type -P "$program" >/dev/null || fail "$program is missing; './quickstart bench' installs what is needed"
    done
}

# Builds $work/shapes.
build_shapes() {
    gcc -O2 -g -pthread "$WORKLOADS/shapes.c" -o "$work/shapes"
}

# fresh NAME...: makes each an empty folder in $work.
fresh() {
    local name
    for name; do
        rm -rf "${work:?}/$name"
        mkdir "$work/$name"
    done
}

folder_bytes() {
    cat "$1"/* | wc -c
}

# require_report FOLDER FILTER: speed means nothing unless the log is whole and passes this jq filter.
require_report() {
    "$HEAPPROF" report --json "$1" | jq -e ".complete and ($2)" >/dev/null ||
        fail "the log is incomplete, or fails '$2'"
}
