// The page's model, fed with real pages and set beside `heapprof report --json`. No browser is needed.
import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { curvesFor } from "../../viewer/web/model/curves.js";
import { readProfile } from "../../viewer/web/model/data.js";
import {
    boxValues,
    calleeFlame,
    callerFlame,
    searchFlame,
    trackValues,
} from "../../viewer/web/model/flame.js";
import { METRIC_NAMES, select } from "../../viewer/web/model/selection.js";
import { firstState, stateFromHash, stateToHash } from "../../viewer/web/model/state.js";
import { formatBytes, formatDuration, formatMoment, formatShare } from "../../viewer/web/model/units.js";
import { byPlace, figuresOf, reportedLines } from "./figures.js";
import { SCRATCH, SOURCE_DIR, compile, heapprof, record, report, writePage } from "./recording.js";

function profileOf(path) {
    return readProfile(JSON.parse(readFileSync(path, "utf8").match(/id="profile">(.*?)<\/script>/s)[1]));
}

const program = compile("view/story.c");
const logs = record(program);
const story = profileOf(writePage(logs));

function rangeOptions({ originNs, bucketNs }, { from, to }) {
    return [
        "--from",
        formatMoment(originNs + from * bucketNs),
        "--to",
        formatMoment(originNs + to * bucketNs),
    ];
}

/** The whole run, then ranges whose ends are spread by two coprime steps. */
function scopesOf(profile, count) {
    const whole = firstState(profile);
    const parts = Array.from({ length: count }, (_, i) => {
        const { first } = profile.processes[0];
        const from = first + ((i * 37) % (profile.bucketCount - first));
        return { ...whole, from, to: from + 1 + ((i * 53) % (profile.bucketCount - from)) };
    });
    return [whole, ...parts];
}

function assertAgrees(profile, scope, expected) {
    const selection = select(profile, scope);
    const lines = byPlace(profile.lines.map(({ place, index }) => [place, selection.lines[index]]));
    assert.deepEqual(lines, reportedLines(expected), `buckets ${scope.from} to ${scope.to}`);
    assert.deepEqual(selection.totals, figuresOf(expected.totals));
    assert.equal(selection.peakRssBytes, expected.totals.peak_rss_bytes);
}

function assertFlamesAddUp(profile, scope) {
    const selection = select(profile, scope);
    for (const build of [calleeFlame, callerFlame])
        for (const isFolded of [false, true]) {
            const flame = build(profile, { isFolded });
            for (const metric of METRIC_NAMES) {
                const values = boxValues(flame, trackValues(profile, flame, selection, metric));
                assert.equal(values[0], selection.totals[metric]);
                assert.ok(values.every((value) => value >= 0));
            }
        }
}

test("every line of any range has the report's figures", () => {
    for (const scope of scopesOf(story, 20))
        assertAgrees(story, scope, report(logs, ...rangeOptions(story, scope)));
});

test("a process has the figures of --process, and its threads those of --by thread", () => {
    assert.equal(story.processes.length, 2);
    story.processes.forEach(({ pid, first, last }, process) => {
        const scope = { from: Math.min(first + 1, last), to: last + 1, process, thread: -1, tag: -1 };
        const expected = report(
            logs,
            "--process",
            String(pid),
            "--by",
            "thread",
            ...rangeOptions(story, scope),
        );
        assertAgrees(story, scope, expected);
        for (const group of expected.groups) {
            const thread = story.threads.findIndex(({ tid }) => tid === group.tid);
            assert.deepEqual(select(story, { ...scope, thread }).totals, figuresOf(group));
        }
    });
});

test("a page of a range starts with the blocks that were live by then", () => {
    const range = ["--from", "20.05ms", "--to", "70.05ms"];
    const part = profileOf(writePage(logs, ...range));
    assertAgrees(part, firstState(part), report(logs, ...range));
});

test("a sampled log gives the report's estimates", () => {
    const sampled = `${logs}-sampled`;
    heapprof("record", "--sample=16K", "-o", sampled, "--", program);
    const profile = profileOf(writePage(sampled));
    assertAgrees(profile, firstState(profile), report(sampled));
});

test("tags have the figures of --by tag, in a range too, and those beyond the limit are one", () => {
    const tagged = compile("tags.c", `-I${join(SOURCE_DIR, "preload/api")}`);
    const tagLogs = record(tagged);
    const totalsByTag = (profile) => {
        const { tags } = select(profile, firstState(profile));
        return byPlace(profile.tags.map((name, tag) => [name, tags[tag]]));
    };
    for (const range of [[], ["--from", "late"]]) {
        const { groups } = report(tagLogs, "--by", "tag", ...range);
        const expected = byPlace(groups.map((group) => [group.name ?? "(no tag)", figuresOf(group)]));
        assert.deepEqual(totalsByTag(profileOf(writePage(tagLogs, ...range))), expected);
    }
    assert.equal(
        totalsByTag(profileOf(writePage(record(tagged, "300"))))["(all further tags)"].calls,
        300 - 253,
    );
});

test("flame graphs add up to the totals, and a function's box to its inclusive figures", () => {
    for (const scope of scopesOf(story, 3)) assertFlamesAddUp(story, scope);
    const flame = calleeFlame(story, { isFolded: true });
    const ofTracks = trackValues(story, flame, select(story, firstState(story)), "calls");
    const values = boxValues(flame, ofTracks);
    const expected = report(logs, "--by", "function").groups.find((group) => group.function === "work");
    assert.equal(values[flame.boxes.find(({ name }) => name === "work").id], expected.inclusive_calls);
    assert.equal(searchFlame(story, flame, ofTracks, "COPY_name").sum, 60 + 120 + 10);
});

test("the live heap's highest point is the process's peak", () => {
    const { times, bands } = curvesFor(story, "live", { process: story.lead, thread: -1, tag: -1 }).stack;
    const sums = times.map((_, i) => bands.reduce((sum, { values }) => sum + values[i], 0));
    assert.equal(Math.max(...sums), report(logs).totals.peak_bytes);
});

test("a crowd of stacks, threads and processes is merged, and every line stays exact", () => {
    const crowdLogs = record(compile("view/crowd.c"));
    const path = writePage(crowdLogs);
    assert.ok(statSync(path).size <= 8e6);
    const crowd = profileOf(path);
    assert.ok(crowd.mergedProcesses > 0);
    assert.ok(crowd.diagnoses[crowd.lead].account && crowd.diagnoses.some(({ account }) => !account));
    assert.ok(crowd.threads.some(({ name }) => name === null));
    assert.ok(crowd.callees.tracks.some(([, , isWhole]) => !isWhole));
    const whole = firstState(crowd);
    for (const scope of [whole, { ...whole, from: 3, to: crowd.bucketCount - 1 }])
        assertAgrees(crowd, scope, report(crowdLogs, ...rangeOptions(crowd, scope)));
    assertFlamesAddUp(crowd, whole);
});

test("files of one name keep as many directories as tell them apart", () => {
    const files = ["/w/a/src/lib.c", "/w/b/src/lib.c", "/w/b/bin/lib.c", "/w/b/src/main.c"];
    const calls = files.map((file) => `#line 1 "${file}"\nsink = malloc(8);\n`).join("");
    const source = join(SCRATCH, "namesakes.c");
    writeFileSync(source, `#include <stdlib.h>\nvoid *volatile sink;\nint main(void) {\n${calls}}\n`);
    const { lines } = profileOf(writePage(record(compile(source))));
    const places = lines.map(({ place }) => place).sort();
    assert.deepEqual(places, ["a/src/lib.c:1", "b/src/lib.c:1", "bin/lib.c:1", "main.c:1"]);
});

test("the state survives the address bar, and nonsense there is ignored", () => {
    const first = firstState(story);
    const state = {
        ...first,
        view: "lines",
        from: 3,
        to: 9,
        thread: 1,
        invert: true,
        search: "a&b=#<c> %",
        line: 2,
    };
    assert.deepEqual(stateFromHash(story, stateToHash(first, state)), state);
    assert.equal(stateToHash(first, first), "#");
    assert.deepEqual(
        stateFromHash(story, "#view=x&from=-4&to=1e9&line=9999&thread=.5&zoom=&sort=%&fold"),
        first,
    );
});

test("figures read as they do in the text report", () => {
    assert.deepEqual([0, 1023, 1024, 10189, 1023500].map(formatBytes), [
        "0 B",
        "1023 B",
        "1.0 KiB",
        "10 KiB",
        "1.0 MiB",
    ]);
    assert.deepEqual([0, 35e6, 2.2e9, 126e11].map(formatDuration), ["< 0.1 ms", "35 ms", "2.2 s", "3.5 h"]);
    assert.deepEqual(
        [0, 1, 9999, 10000].map((part) => formatShare(part, 10000)),
        ["0%", "<1%", "99%", "100%"],
    );
    assert.deepEqual([0, 12.8e6, 10e9].map(formatMoment), ["0s", "0.0128s", "10s"]);
});
