# What the end-to-end tests share: the built binaries, test programs, recording, and questions to a report.
# Outside `make check`, run a file with `HEAPPROF_BUILD_DIR=build bats tests/e2e/NAME.bats`.

bats_require_minimum_version 1.5.0

SOURCE_DIR=$(realpath "${BASH_SOURCE[0]%/*}/../..")
BUILD_DIR=$(realpath "${HEAPPROF_BUILD_DIR:-$SOURCE_DIR/build}")
export PROGRAMS=$SOURCE_DIR/tests/programs
export LIBRARY=$BUILD_DIR/libheapprof.so
export HEAPPROF_BUILD_DIR=$BUILD_DIR
export PATH=$BUILD_DIR:$PATH

export MIB=1048576

# Where `record` puts the logs of the current test.
LOGS=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/logs

unset HEAPPROF_DIR HEAPPROF_SAMPLE HEAPPROF_KEEP HEAPPROF_MAX_SIZE HEAPPROF_QUIET HEAPPROF_RUN DEBUGINFOD_URLS
# A report's characters and layout follow these.
export LANG=C.UTF-8
unset LC_ALL LC_CTYPE COLUMNS LINES NO_COLOR
# These name the descriptors of make's job server, which bats reuses; rustc and cargo would read from them.
unset MAKEFLAGS MFLAGS MAKELEVEL

# directive SOURCE KEY: prints the values of a test program's `// KEY: value` lines.
directive() {
    sed -n "s|^// $2: ||p" "$1"
}

# Lets the tests use black_box (Rust 1.66) and line-tables-only (1.71) with Debian's older compiler.
rustc() {
    local minor
    minor=$(command rustc --version | cut -d. -f2)
    ((minor >= 71)) || set -- "${@/debuginfo=line-tables-only/debuginfo=1}"
    if ((minor >= 66)); then
        command rustc "$@"
    else
        RUSTC_BOOTSTRAP=1 command rustc '-Zcrate-attr=feature(bench_black_box)' "$@"
    fi
}

# compile SOURCE [FLAG...]: builds an optimised program, once per test file, and prints its path.
# SOURCE is absolute or under tests/programs/. Its `// BUILD: FLAG...` lines add flags, and each
# `// PLUGIN: NAME FLAG...` line builds it again as a library beside the program. COMPILER replaces the compiler.
compile() {
    local source=$1 compiler flags plugin
    shift
    [[ $source == /* ]] || source=$PROGRAMS/$source
    local name=${source##*/} folder
    folder=$BATS_FILE_TMPDIR/$(cksum <<<"$source ${COMPILER:-} $*" | cut -d' ' -f1)
    local program=$folder/${name%.*}
    if [[ ! -e $program ]]; then
        read -ra flags <<<"$(directive "$source" BUILD | tr '\n' ' ')"
        case $source in
        *.c) compiler=("${COMPILER:-gcc}" -O2 -g -pthread) ;;
        *.cpp) compiler=("${COMPILER:-g++}" -O2 -g -pthread) ;;
        *.rs)
            compiler=("${COMPILER:-rustc}" -O -Cdebuginfo=1)
            [[ ${flags[*]} == *--edition* ]] || compiler+=(--edition 2021)
            ;;
        esac
        mkdir -p "$folder"
        while read -ra plugin; do
            "${compiler[@]}" -shared -fPIC "$source" -o "$folder/${plugin[0]}" "${plugin[@]:1}" >&2 || return
        done < <(directive "$source" PLUGIN)
        "${compiler[@]}" "$source" -o "$program" "${flags[@]}" "$@" >&2 || return
    fi
    echo "$program"
}

# record COMMAND...: runs it with the recorder preloaded, quietly, adding its logs to $LOGS.
record() {
    LD_PRELOAD=$LIBRARY HEAPPROF_DIR=$LOGS HEAPPROF_QUIET=1 "$@"
}

# Skips the test if the recorder keeps events in memory here, as on btrfs and XFS; the header's flags say so.
needs_mapped_log() {
    LOGS=$BATS_TEST_TMPDIR/probe record env true
    (($(od -An -tu4 -j64 -N4 "$BATS_TEST_TMPDIR"/probe/true.*) % 2 == 0)) || skip "needs a mapped log"
    rm -r "$BATS_TEST_TMPDIR/probe"
}

needs_x86_64() {
    [[ $(uname -m) == x86_64 ]] || skip 'needs x86-64'
}

# needs_kernel VERSION
needs_kernel() {
    printf '%s\n' "$1" "$(uname -r)" | sort -CV || skip "needs a newer kernel"
}

# report_query FILTER [OPTION...]: prints what a jq filter makes of the whole JSON report on $LOGS.
report_query() {
    local json
    json=$(heapprof report --json --top 0 "${@:2}" "$LOGS") || return
    jq -rc "$1" <<<"$json"
}

# holds FILTER [OPTION...]: whether there is a report yet, and the filter is true of it.
holds() {
    [[ $(report_query "$@" 2>/dev/null) == true ]]
}

# line_of SOURCE TEXT: prints the number of the first line that holds TEXT.
line_of() {
    local source=$1
    [[ $source == /* ]] || source=$PROGRAMS/$source
    grep -nF -m1 -- "$2" "$source" | cut -d: -f1 | grep .
}

# line_figure SOURCE TEXT FIELD [OPTION...]: prints a field of the report, summed over the rows of that line.
# It fails if the line has no row.
line_figure() {
    local line
    line=$(line_of "$1" "$2") || return
    report_query "[.lines[] | select(.line == $line and (.file | endswith(\"${1##*/}\"))) | .$3] | add // error(\"no row for line $line\")" "${@:4}"
}

# assert_no_row SOURCE TEXT [OPTION...]: the report, which must have rows, has none for that line.
assert_no_row() {
    local line
    line=$(line_of "$1" "$2") || return
    assert_equal "$(report_query "[.lines[] | .line == $line and (.file | endswith(\"${1##*/}\"))] | unique" "${@:3}")" '[false]'
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] && return
    printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2
    return 1
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] && return
    printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2
    return 1
}

# await COMMAND...: waits up to 30 seconds for the command to succeed.
await() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || return
        sleep 0.01
    done
}

# has_ended PID: a zombie has too.
has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# count_logs [FOLDER]: prints how many logs there are, at any depth.
count_logs() {
    find "${1:-$LOGS}" -type f -name '*.heapprof' | wc -l
}
