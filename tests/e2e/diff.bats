#!/usr/bin/env bats
# `heapprof diff` across rebuilds, and the saved reports that it reads.

load harness

# build FOLDER SED-SCRIPT [FLAG...]: builds an edited copy of the program, and records it into FOLDER/logs.
build() {
    mkdir -p "$1"
    sed "$2" "$PROGRAMS/gate/orders.c" >"$1/orders.c"
    gcc -O2 -g "$1/orders.c" -o "$1/orders" "${@:3}"
    LOGS=$1/logs record "$1/orders" >/dev/null
}

# Moves all code down, edits one line, runs one twin more often, drops one line and adds one.
EDITS='1s/^/\n\n\n\n\n/; s/malloc(100)/malloc(120)/; s/i < 60/i < 65/; s/^    load_settings();/    kept = strdup(argv[0] + strlen(argv[0]));/'
CHANGES='[["edited",13,18,0,18140],["gone",35,null,-1,-777],["kept",28,33,5,240],["new",null,49,1,1]]'

# changes OLD NEW [OPTION...]: prints each changed line's status, old and new number, calls and bytes.
changes() {
    heapprof diff --json "$@" | jq -c '[.lines[] | [.status, .old.line, .new.line, .change.calls, .change.bytes]]'
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build old ''
    build "new place/src" "$EDITS"
    ln -s "new place/src/logs" new
    heapprof report --json --top 0 old/logs >old.json
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "lines match after a rebuild elsewhere, moved and edited, from logs or a saved report" {
    assert_equal "$(changes old/logs new)" "$CHANGES"
    assert_equal "$(changes old.json new)" "$CHANGES"
    assert_equal "$(heapprof diff --json old.json new | jq -c '[.change.calls, .change.bytes, .unchanged_lines, .notes]')" '[5,17604,3,[]]'
    assert_equal "$(changes old.json old/logs)" '[]'
    assert_equal "$(changes --sort calls --top 1 old.json new)" '[["kept",28,33,5,240]]'
}

@test "the text shows totals, and each line's change and source" {
    run -0 heapprof diff old.json new
    [[ $output =~ calls\ +1,000\ +1,005\ +\+5\ +\+0\.5% ]]
    assert_contains "$output" $'orders.c:18  edited\n    - kept = malloc(100);\n    + kept = malloc(120);'
    assert_contains "$output" "orders.c:35  gone"
    assert_contains "$output" "4 lines changed, and 3 did not."
}

@test "a tiny change has its sign and its first digit" {
    jq '.totals.bytes = 1000000' old.json >million.json
    jq '.totals.bytes = 999960' old.json >less.json
    assert_contains "$(heapprof diff million.json less.json)" ' -0.004%'
}

@test "the report that release 0.1.0 saved still compares" {
    run -0 heapprof diff --json "$PROGRAMS/gate/orders-0.1.0.json" new
    assert_equal "$(jq -c '.old | [.complete, .verdict, .totals.calls]' <<<"$output")" '[true,"healthy",1000]'
    assert_equal "$(jq -c '[.lines[] | select(.source | contains("puts") | not) | [.status, .old.line, .new.line, .change.calls, .change.bytes]]' <<<"$output")" "$CHANGES"
}

@test "a rebuild in place loses an old log's lines and says so; a saved report keeps them" {
    build place ''
    mv place/logs before
    heapprof report --json --top 0 before >before.json
    build place "$EDITS"
    assert_equal "$(changes before.json place/logs)" "$CHANGES"
    run -0 heapprof diff --json before place/logs
    assert_contains "$output" "Before the next rebuild, save them: heapprof report --json --top 0"
    assert_equal "$(jq .change.calls <<<"$output")" 5
}

@test "an old binary that was kept is not paired by the text of a source that was edited since" {
    build shared ''
    touch -d '1 minute ago' shared/orders
    sed -i "$EDITS" shared/orders.c
    gcc -O2 -g shared/orders.c -o shared/orders2
    record shared/orders2 >/dev/null
    assert_equal "$(changes shared/logs "$LOGS")" "${CHANGES/edited/kept}"
}

@test "builds with no line information compare by function, and stripped ones by their figures" {
    build bare "$EDITS" -g0
    run -0 heapprof diff --json old.json bare/logs
    assert_equal "$(jq -c '[.lines[] | [.function, .change.calls]] | sort' <<<"$output")" '[["load_settings",-1],["main",1],["parse",0],["twins",5]]'
    build stripped1 '' -s
    build stripped2 's/i < 60/i < 65/; s/puts("ready");/&puts("moved");/' -s
    assert_equal "$(changes stripped1/logs stripped2/logs)" '[["kept",null,null,5,240]]'
    assert_contains "$(heapprof diff --json stripped1/logs stripped2/logs)" "which is a guess"
}

@test "a saved report works with a BOM, CRLF, UTF-16, another layout or through a pipe" {
    { printf '\xef\xbb\xbf\n  ' && jq '.later_field = 1' old.json | sed 's/$/ \r/'; } >bom.json
    { printf '\xff\xfe' && sed 's/$/\r/' old.json | iconv -t UTF-16LE; } >little.json
    { printf '\xfe\xff' && iconv -t UTF-16BE old.json; } >big.json
    for file in bom.json little.json big.json; do
        assert_equal "$(changes $file new)" "$CHANGES"
    done
    assert_equal "$(changes <(cat old.json) new)" "$CHANGES"
    assert_equal "$(changes - new <old.json)" "$CHANGES"
}

@test "a report that is cut short, newer, malformed or something else is refused with the remedy" {
    heapprof report --json --top 1 --filter orders old/logs >cut.json
    run -1 heapprof diff cut.json new
    assert_contains "$output" "cut.json: --top cut this report short; save a whole one with: heapprof report --json --top 0 '--filter=orders' LOGS"
    jq '.schema = 2' old.json >newer.json
    run -1 heapprof diff newer.json new
    assert_contains "$output" "newer.json: schema 2 is newer than this heapprof"
    sed '3i<<<<<<< HEAD' old.json >merged.json
    run -1 heapprof diff merged.json new
    assert_contains "$output" "merged.json:3: neither a log nor valid JSON"
    jq '.lines[1].calls = -4' old.json >negative.json
    run -1 heapprof diff negative.json new
    assert_contains "$output" "negative.json: lines[1].calls is not a whole number"
    for file in old/orders /dev/null missing.json; do
        run -1 heapprof diff "$file" new
        assert_contains "$output" "heapprof: $file: "
    done
    run -2 heapprof diff old.json
}

@test "runs that counted different things are refused, and doubtful ones are marked" {
    heapprof report --json --top 0 --focus twins --from 0 --to 60s old/logs >twins.json
    run -1 heapprof diff twins.json new
    assert_contains "$output" "twins.json was saved with --to=60s --focus=twins, but new has no filter"
    run -1 heapprof diff --focus twins old.json old.json
    assert_equal "$(changes --to 1min --focus twins twins.json new)" '[["kept",28,33,5,240]]'
    assert_contains "$(heapprof diff new new)" "new is compared with itself"
    jq '.complete = false | .sample_interval_bytes = 4096 | .options = ["--wrapper=parse"]' old.json >doubtful.json
    for format in text markdown json; do
        run -0 heapprof diff --format $format doubtful.json new
        assert_contains "$output" "doubtful.json is incomplete"
        assert_contains "$output" "doubtful.json was sampled"
        assert_contains "$output" "lines may not match"
    done
}

@test "source text stays text in Markdown and on a terminal" {
    jq '(.lines[] | select(.line == 35) | .source) = "a | `b` <img> \u001b[2J\n# c"' old.json >odd.json
    run -0 heapprof diff --markdown odd.json new
    # shellcheck disable=SC2016
    assert_contains "$output" '| -1 | -777 B | -777 B | -777 B | `orders.c:35` gone | `` a \| `b` <img> ?[2J?# c `` |'
    run -0 heapprof diff odd.json new
    assert_contains "$output" '<img> ?[2J?# c'
}

@test "Rust lines match across other symbol hashes, with lines and without" {
    cat >one.rs <<'END'
#[inline(never)]
fn labels(count: usize) -> Vec<Box<usize>> {
    let mut all = Vec::with_capacity(count);
    (0..count).for_each(|i| all.push(Box::new(i)));
    all
}

fn main() {
    std::process::exit(labels(100).iter().filter(|label| ***label > 1000).count() as i32);
}
END
    mkdir two
    sed '1s/^/\n\n/; s/labels(100)/labels(150)/' one.rs >two/one.rs
    for level in 1 0; do
        rustc -Copt-level=$((level * 2)) -Cdebuginfo=$level -Cmetadata=a one.rs -o one$level
        rustc -Copt-level=$((level * 2)) -Cdebuginfo=$level -Cmetadata=b two/one.rs -o two/one$level
        LOGS=rust-old$level record ./one$level
        LOGS=rust-new$level record two/one$level
        run -0 heapprof diff --json rust-old$level rust-new$level
        assert_equal "$(jq -c '[([.lines[].status] | unique), ([.lines[].change.calls] | add)]' <<<"$output")" '[["kept"],50]'
    done
}
