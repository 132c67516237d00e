# Checks programs that state their own figures in `EXPECT calls=N bytes=N` comments.

# wrong_lines SOURCE: reads a JSON report and prints each marked line whose figures differ, or that has a block
# live at exit. Prints nothing if all is right. A linked-in allocator is not recorded "before any library".
wrong_lines() {
    jq -r --rawfile source "$PROGRAMS/$1" --arg name "/${1##*/}" '
        [.lines[] | select("/" + (.file // "") | endswith($name))] as $rows
        | [$source | split("\n") | to_entries[] | (.key + 1) as $line
            | .value | select(env.LINKED == null or (contains("before any library") | not))
            | capture("EXPECT calls=(?<calls>\\d+) bytes=(?<bytes>\\d+)")
            | {$line, want: [(.calls, .bytes | tonumber), 0]}]
        | if length == 0 then "the source marks no line" else .[] | .line as $line
            | [$rows[] | select(.line == $line)] as $here
            | [("inclusive_calls", "inclusive_bytes", "live_at_exit_bytes") as $key | [$here[][$key]] | add // 0] as $got
            | select($got != .want) | "line \($line): calls, bytes and live at exit are \($got), not \(.want)"
        end'
}

# outcome PRELOAD PROGRAM: runs it in an empty directory and prints its output, its errors and its status.
# QEMU names an emulator to run it with.
outcome() {
    local folder status=0 preload=(LD_PRELOAD="$1")
    [[ -z ${QEMU:-} ]] || preload=("$QEMU" -E LD_PRELOAD="$1")
    folder=$(mktemp -d "$BATS_TEST_TMPDIR/run.XXXXXX")
    timeout -s KILL 60 env -C "$folder" HEAPPROF_DIR="$LOGS" HEAPPROF_QUIET=1 "${preload[@]}" "$2" \
        </dev/null >"$folder.out" 2>"$folder.err" 3>&- || status=$?
    cat "$folder.out"
    sed 's/^/stderr: /' "$folder.err"
    echo "status $status"
}

# linked_flags SOURCE: prints the flags that link in the allocator that LINKED names, if any.
linked_flags() {
    local name archive
    case ${LINKED:-} in
    jemalloc) name=jemalloc_pic ;;
    tcmalloc) name=tcmalloc_minimal ;;
    *) return 0 ;;
    esac
    archive=$(gcc -print-file-name=lib$name.a)
    if [[ $1 == *.rs ]]; then
        echo "-Clink-arg=-Wl,-u,malloc -L${archive%/*} -lstatic=$name -lstdc++"
    else
        echo "-Wl,-u,malloc $archive -lstdc++ -lm"
    fi
}

# assert_unharmed_and_exact SOURCE [FLAG...]: the program behaves as it does alone, and each marked line is right.
# A `// NOT WITH: NAME..., REASON` line skips it for those values of LINKED.
# OTHER_PRELOAD names a library that is preloaded in both runs. Leaves the JSON report in $report.
assert_unharmed_and_exact() {
    local program plain signal status=0
    if [[ -n ${LINKED:-} ]] && directive "$PROGRAMS/$1" 'NOT WITH' | grep -q "$LINKED"; then
        skip "not with $(directive "$PROGRAMS/$1" 'NOT WITH')"
    fi
    # shellcheck disable=SC2046
    program=$(compile "$@" $(linked_flags "$1"))
    signal=$(directive "$PROGRAMS/$1" DIES)
    [[ -z $signal ]] || status=$((128 + $(kill -l "$signal")))
    plain=$(outcome "${OTHER_PRELOAD:-}" "$program")
    assert_equal "${plain##*$'\n'}" "status $status"
    rm -rf "$LOGS"
    assert_equal "$(outcome "$LIBRARY${OTHER_PRELOAD:+:$OTHER_PRELOAD}" "$program")" "$plain"
    report=$(heapprof report --json --top 0 "$LOGS")
    assert_equal "$(wrong_lines "$1" <<<"$report" 2>&1 || echo 'jq failed')" ""
    assert_equal "$(jq .complete <<<"$report")" true
    [[ -z ${LINKED:-} ]] || assert_contains "$(jq '[.processes[].allocator]' <<<"$report")" "$LINKED"
}
