#!/usr/bin/env bats
# Real programs give the same results with and without the recorder. These need large packages, so they run from
# `make check-real` and not from `make check`.
# shellcheck disable=SC2016 # the scripts are expanded by the shell that runs them

load harness

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# assert_same_results LEAST-CALLS SCRIPT: runs the script in an empty directory, alone and recorded.
assert_same_results() {
    mkdir plain recorded
    local plain recorded
    plain=$(cd plain && timeout 120 bash -ec "$2" 2>&1 3>&-)
    recorded=$(cd recorded && timeout 120 heapprof record -q -o "$LOGS" -- bash -ec "$2" 2>&1 3>&-)
    [[ -n $plain ]]
    assert_equal "$recorded" "$plain"
    assert_equal "$(report_query "[.complete, .totals.calls >= $1]")" "[true,true]"
}

@test "git" {
    export GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@example.invalid,DATE=2020-01-01T00:00:00Z}
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    assert_same_results 10000 'git init -qb main .; cp -r "$PROGRAMS" files; git add .; git commit -qm first
        git gc -q; git clone -q --no-local . copy; git -C copy fsck; git -C copy log --stat; git grep -c malloc'
}

@test "bash" {
    assert_same_results 10000 'for i in {1..100}; do echo "$(echo $i | rev)"; done | sort -n | md5sum
        diff <(seq 5) <(seq 5); (trap "echo trapped" USR1; kill -USR1 $BASHPID; exit 3) || echo $?'
}

@test "perl" {
    cat >program.pl <<'END'
use POSIX;
my %seen = map { ("key$_" => [$_]) } 1 .. 50000;
my $child = open(my $pipe, "-|") // die;
if (!$child) { print scalar(keys %seen), "\n"; POSIX::_exit(0) if close STDOUT }
print <$pipe>, `echo from a shell`;
END
    assert_same_results 100000 'perl ../program.pl'
}

@test "python with threads and subprocesses" {
    cat >program.py <<'END'
import concurrent.futures, hashlib, json, subprocess

def digest(count):
    text = json.dumps([{"n": n} for n in range(count)])
    echoed = subprocess.run(["cat"], input=text.encode(), capture_output=True, check=True).stdout
    return hashlib.sha256(echoed).hexdigest()

if __name__ == "__main__":
    for executor in concurrent.futures.ThreadPoolExecutor, concurrent.futures.ProcessPoolExecutor:
        with executor(4) as pool:
            print(list(pool.map(digest, range(5000, 5008))))
END
    assert_same_results 100000 'PYTHONMALLOC=malloc python3 ../program.py'
}

@test "node" {
    cat >program.js <<'END'
const { Worker } = require('worker_threads');
let sum = 0;
for (let i = 0; i < 200000; i++) sum += JSON.stringify({ i }).length + Buffer.alloc(i % 200).length;
console.log(sum, require('child_process').execSync('echo child').toString());
new Worker('console.log(require("zlib").gzipSync("x".repeat(1e6)).length)', { eval: true });
END
    assert_same_results 10000 'node ../program.js'
}

@test "java" {
    cat >Program.java <<'END'
import java.util.stream.IntStream;

public class Program {
    public static void main(String[] arguments) throws Exception {
        System.out.println(IntStream.range(0, 2000000).parallel().mapToObj(Integer::toString).distinct().count());
        System.out.println(new ProcessBuilder("true").start().waitFor());
    }
}
END
    assert_same_results 10000 'java ../Program.java'
}

@test "a parallel build" {
    assert_same_results 10000 'cp "$PROGRAMS"/{scatter,endless,small_family}.c .
        make -s -j2 CFLAGS=-O2 scatter endless small_family; ./scatter; md5sum scatter endless small_family'
}

@test "redis under redis-benchmark, with a forked save" {
    # redis-check-rdb is the server under another name, and comes without a service that starts by itself.
    assert_same_results 100000 '
        (exec -a redis-server redis-check-rdb --port 0 --unixsocket socket --save "" --enable-debug-command yes >log) &
        trap "kill $! 2>/dev/null || true" EXIT
        ask() { redis-cli -s socket "$@"; }
        until ask ping >/dev/null 2>&1; do sleep 0.05; done
        redis-benchmark -s socket -q -n 20000 -t set,incr,lpush >/dev/null
        ask bgsave
        until ask info persistence | grep -q rdb_bgsave_in_progress:0; do sleep 0.05; done
        ask info persistence | grep rdb_last_bgsave_status
        ask llen mylist; ask get counter:__rand_int__
        ask shutdown nosave; wait'
    assert_contains "$(heapprof report "$LOGS"/redis-server.*)" jemalloc
}
