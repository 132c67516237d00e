#!/usr/bin/env bash
# Sets each row of `heapprof replay` beside a real run with the same variables. The arguments are C sources of
# programs that take no input and run for a second or more. A real run's late RSS is its RSS at 90% of the run.
set -eu
heapprof=${HEAPPROF_BUILD_DIR:-build}/heapprof
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# watch_run VARIABLE... PROGRAM: prints its peak and late RSS in KiB.
watch_run() {
    env "$@" >/dev/null &
    while awk '/^VmHWM/ { peak = $2 } /^VmRSS/ { print peak, $2; seen = 1 } END { exit !seen }' "/proc/$!/status"; do
        sleep 0.02
    done 2>/dev/null | awk '{ peak = $1 > peak ? $1 : peak; rss[NR] = $2 } END { print peak, rss[int(NR * 0.9)] }'
    wait
}

echo '| Program | Row | Peak, replayed | Peak, real | Late, replayed | Late, real |'
echo '|---|---|--:|--:|--:|--:|'
for source; do
    name=$(basename "$source" .c)
    gcc -O2 -g -pthread "$source" -o "$work/$name"
    "$heapprof" record -q -o "$work/$name.logs" -- "$work/$name" >/dev/null
    "$heapprof" replay --json "$work/$name.logs" |
        jq -r '.allocators[] | select(.trim_interval_ns == null) | [.name, .peak_rss_bytes, .late_rss_bytes] +
            (.environment | to_entries | map("\(.key)=\(.value)")) | join(" ")' >"$work/rows"
    while read -ra row; do
        echo "$name ${row[*]:0:3} $(watch_run "${row[@]:3}" "$work/$name")"
    done <"$work/rows" |
        awk '{ printf "| %s | %s | %.1f | %.1f | %.1f | %.1f |\n", $1, $2, $3 / 2^20, $5 / 2^10, $4 / 2^20, $6 / 2^10 }'
done
