// Each export is read by the tool that it is made for, which must find the report's figures in it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";

import Ajv from "ajv";

import { launchBrowser, openFile } from "./browser.js";
import { SCRATCH, compile, heapprof, record, report } from "./recording.js";

const DHAT_VIEWER = "/usr/libexec/valgrind/dh_view.html";
const FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl";
// Under `make distcheck` the packages are in a folder further up.
const PACKAGES = join(createRequire(import.meta.url).resolve("speedscope/package.json"), "../..");
const SPEEDSCOPE = join(PACKAGES, "speedscope/dist/release");
const FIREFOX_CLI = join(PACKAGES, ".bin/profiler-cli");

const FIELDS = { calls: "calls", bytes: "bytes", peak: "peak_bytes", live: "live_at_exit_bytes" };
const ARGUMENT = "</title><script>alert(1)</script>]]>\n";
const AWKWARD_LABEL = 'awkward (a;b<i>&"]]>\ufffd[2J.c:9)';

const program = compile("export_stacks.c", "-D_GNU_SOURCE");
const logs = record(program, ARGUMENT);
const { totals, lines } = report(logs);
const bytesOf = (name) => sum(lines.filter((line) => line.function === name).map((line) => line.bytes));

const browser = await launchBrowser();
after(() => browser.close());

function sum(numbers) {
    return numbers.reduce((total, number) => total + number, 0);
}

function run(command, words, env = {}) {
    const options = { encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28, env: { ...process.env, ...env } };
    return execFileSync(command, words, options);
}

function numberIn(text, pattern) {
    assert.match(text, pattern);
    return Number(text.match(pattern)[1].replaceAll(",", ""));
}

function exportTo(name, options = [], from = logs) {
    const path = join(SCRATCH, name);
    heapprof("export", "-o", path, ...options, from);
    return path;
}

/** Debian's Go packages hold pprof ready built; elsewhere the go command builds it. */
function pprof(...words) {
    const built = readdirSync("/usr/lib")
        .map((name) => join("/usr/lib", name, "pkg/tool/linux_amd64/pprof"))
        .find((path) => existsSync(path));
    const [command, ...first] = built ? [built] : ["go", "tool", "pprof"];
    return run(command, [...first, "-symbolize=none", ...words], { PPROF_TMPDIR: SCRATCH });
}

/** The CLI gives its daemon only 500 ms to start, and then leaves it starting. */
async function awaitDaemon(cli, failure) {
    const pid = failure.stderr?.match(/did not become ready[^]*as pid (\d+)/)?.[1];
    if (!pid) throw failure;
    for (const deadline = Date.now() + 60_000; Date.now() < deadline; await setTimeout(100)) {
        try {
            return cli("thread", "list");
        } catch {
            // Not yet.
        }
    }
    process.kill(Number(pid));
    throw failure;
}

async function withFirefoxProfiler(path, use) {
    const env = { PROFILER_CLI_NO_SYMBOLICATE: "1", PROFILER_CLI_SESSION_DIR: join(SCRATCH, "firefox") };
    const cli = (...words) => run(process.execPath, [FIREFOX_CLI, ...words], env);
    try {
        try {
            cli("load", path);
        } catch (failure) {
            await awaitDaemon(cli, failure);
        }
        use(cli, (...words) => JSON.parse(cli(...words, "--json")));
    } finally {
        cli("stop", "--all");
    }
}

for (const options of [[], ["--max-size", "16K"]]) {
    test(`DHAT's viewer shows the totals ${options.join(" ")}`, async () => {
        const { page, problems } = await openFile(browser, DHAT_VIEWER);
        await page.selectOption("select", "Total (bytes)");
        await page.setInputFiles("input[type=file]", exportTo("dhat.json", options));
        const text = await page.locator("pre, .error").first().textContent();
        assert.equal(numberIn(text, /Total: +([\d,]+) bytes/), totals.bytes);
        assert.equal(numberIn(text, /Total: .*? in ([\d,]+) blocks/), totals.calls);
        assert.equal(numberIn(text, /At t-gmax: +([\d,]+) bytes/), totals.peak_bytes);
        assert.equal(numberIn(text, /At t-end: +([\d,]+) bytes/), totals.live_at_exit_bytes);
        assert.ok(numberIn(text, /Total: +1,048,576 bytes.*avg lifetime ([\d,]+)/) >= 50_000);
        assert.match(text, /#1: 0x\w+: spike \(.*export_stacks\.c:\d+\)/);
        assert.equal(text.includes("are merged"), options.length > 0);
        assert.doesNotMatch(text, /NaN|undefined/);
        assert.deepEqual(
            problems.filter((problem) => !problem.startsWith("request: file:")),
            [],
        );
    });
}

test("pprof shows the four heap sample types, and each line's bytes", () => {
    const top = (path, ...words) => pprof("-top", "-lines", "-nodefraction=0", ...words, path);
    const whole = /of (\d+)B? total/;
    const path = exportTo("heap.pb.gz");
    assert.equal(numberIn(top(path, "-alloc_objects"), whole), totals.calls);
    assert.equal(numberIn(top(path, "-inuse_space", "-unit=B"), whole), totals.live_at_exit_bytes);
    assert.equal(numberIn(top(path, "-inuse_objects"), whole), totals.live_at_exit_blocks);
    const byDefault = top(path, "-unit=B");
    assert.match(byDefault, /Type: alloc_space/);
    assert.equal(numberIn(byDefault, whole), totals.bytes);
    assert.equal(numberIn(byDefault, /^ *(\d+)B .* spike .*export_stacks\.c:\d+$/m), 1 << 20);

    const peak = exportTo("peak.pb.gz", ["--metric", "peak"]);
    assert.equal(numberIn(top(peak, "-unit=B"), whole), totals.peak_bytes);
});

test("pprof's source view works beside the program's binary", () => {
    const page = join(SCRATCH, "source.html");
    pprof("-weblist", "spike", "-output", page, exportTo("source.pb.gz"));
    assert.match(readFileSync(page, "utf8"), /1MB .*malloc/);
});

test("flamegraph.pl draws folded stacks with each metric's total", () => {
    for (const [metric, field] of Object.entries(FIELDS)) {
        const picture = run("perl", [FLAMEGRAPH, exportTo("heap.folded", ["--metric", metric])]);
        assert.equal(numberIn(picture, /<title>all \(([\d,]+) samples/), totals[field]);
    }
});

test("ms_print shows the peak, who held it, and what was live at exit", () => {
    const text = run("ms_print", [exportTo("massif.out")]);
    assert.match(text, /Detailed snapshots: \[\d+ \(peak\), \d+\]/);
    const roots = [...text.matchAll(/\(([\d,]+)B\) \(heap allocation functions\)/g)];
    assert.deepEqual(
        roots.map(([, bytes]) => Number(bytes.replaceAll(",", ""))),
        [totals.peak_bytes, totals.live_at_exit_bytes],
    );
    assert.match(text, /\(1,048,576B\) 0x\w+: spike .*\n.*\(1,048,576B\) 0x\w+: main /);

    const filtered = run("ms_print", [exportTo("massif.out", ["--filter", "awkward"])]);
    assert.equal(numberIn(filtered, /\(([\d,]+)B\) 0x0: \(left out by the filter/), totals.peak_bytes);
});

test("a speedscope file fits its schema, and holds each metric with stacks from the outside in", () => {
    const file = JSON.parse(readFileSync(exportTo("heap.speedscope.json", ["--metric", "peak"]), "utf8"));
    const schema = JSON.parse(readFileSync(join(SPEEDSCOPE, "file-format-schema.json"), "utf8"));
    const validator = new Ajv();
    assert.ok(validator.validate(schema, file), validator.errorsText());
    assert.deepEqual(
        file.profiles.map((profile) => sum(profile.weights)),
        Object.values(FIELDS).map((field) => totals[field]),
    );
    const { samples, weights } = file.profiles[file.activeProfileIndex];
    assert.equal(sum(weights), totals.peak_bytes);
    const names = samples[weights.indexOf(1 << 20)].map((frame) => file.shared.frames[frame].name);
    assert.match(names.join(), /,main \(.*\),spike \(export_stacks\.c:\d+\)$/);
});

test("the Firefox Profiler shows threads, memory tracks, and what a period retained", async () => {
    await withFirefoxProfiler(exportTo("heap.firefox.json.gz"), (cli, ask) => {
        const { threads } = ask("thread", "list");
        assert.deepEqual(
            threads.map((thread) => thread.name),
            ["export_stacks", 'wor"ker\\'],
        );
        const selfSum = (thread, strategy) => {
            const words = ["--thread", thread, "--strategy", strategy, "--limit", "0"];
            return sum(ask("thread", "functions", ...words).functions.map((row) => row.selfSamples));
        };
        assert.equal(selfSum("t-0", "timing"), totals.calls - 300);
        assert.equal(selfSum("t-0", "native-allocations"), totals.bytes - 30_000);
        assert.equal(selfSum("t-1", "native-allocations"), 30_000);
        assert.equal(selfSum("t-0", "native-retained-allocations"), totals.live_at_exit_bytes);

        const [heap, rss] = ask("counter", "list").counters;
        assert.deepEqual([heap.label, rss.label], ["Live heap", "RSS"]);
        assert.equal(heap.stats[0].value, totals.peak_bytes);

        cli("zoom", "push", `0,${totals.peak_time_ns / 1e9 + 0.03}`);
        assert.equal(selfSum("t-0", "native-retained-allocations"), 1 << 20);
    });
});

test("a Firefox profile of many threads and processes keeps its totals in 33 tracks", () => {
    const crowd = record(program, "crowd");
    const expected = report(crowd).totals;
    const { threads } = JSON.parse(
        readFileSync(exportTo("firefox.json", ["--max-size", "128K"], crowd), "utf8"),
    );
    assert.equal(threads.length, 33);
    assert.equal(new Set(threads.map((thread) => thread.pid)).size, 2);
    assert.equal(sum(threads.flatMap((thread) => thread.samples.weight)), expected.calls);
    const changes = threads.flatMap((thread) => thread.nativeAllocations.weight);
    assert.equal(sum(changes.filter((bytes) => bytes > 0)), expected.bytes);
    assert.equal(sum(changes), expected.live_at_exit_bytes);
});

test("the flame graph has the total, zooms, searches, and keeps names as text", async () => {
    const { page, problems } = await openFile(browser, exportTo("heap.svg", ["--max-size", "100K"]));
    const box = (text) => page.locator("#boxes svg").filter({ hasText: text }).first();
    const share = async (text) => parseFloat(await box(text).getAttribute("width")) / 100;
    assert.equal(Number(await box("all").getAttribute("data-value")), totals.bytes);
    assert.ok((await page.textContent("#bar")).includes(ARGUMENT.trim()));
    assert.equal(await box("awkward").locator("text").textContent(), AWKWARD_LABEL);

    await box("awkward").locator("rect").click();
    assert.ok(Math.abs((await share("awkward")) - 1) < 1e-6);
    assert.ok((await page.textContent("#detail")).startsWith(AWKWARD_LABEL));
    assert.equal(await box("spike").isVisible(), false);
    await page.click("#reset");
    assert.ok(Math.abs((await share("spike")) - (1 << 20) / totals.bytes) < 1e-6);

    await page.keyboard.press("/");
    await page.keyboard.type("WANDER (");
    const percent = ((100 * bytesOf("wander")) / totals.bytes).toPrecision(3);
    assert.equal(await page.textContent("#matched"), `${Number(percent)}% matches`);
    assert.match(await box("wander").getAttribute("class"), /match/);
    await page.keyboard.press("Escape");
    assert.equal(await page.locator(".match").count(), 0);
    assert.deepEqual(problems, []);
});
