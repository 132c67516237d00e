// The page in Chromium, for a run with several processes: whole, filtered, cut, sampled and against a baseline.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { launchBrowser } from "./browser.js";
import { SCANNED, SCRATCH, compile, heapprof, recordUnwatched, report, writePage } from "./recording.js";
import { MAIN_VISITS, logs, program, server, serverPlace, whole } from "./server_steps.js";
import { box, button, pickLine, pickProcess, places, valueOf, visit } from "./visits.js";

const browser = await launchBrowser();
const row = (page, place) => page.locator(".lines:visible tbody tr", { hasText: place });

async function threadHasItsOwnPeak(page) {
    const { tid, pid } = whole.threads.find(({ name }) => name === "loader");
    await page.selectOption("select", { label: `\u2003loader (${tid})` });
    assert.equal(await valueOf(page.locator(".own-peak")), 8 << 20);
    assert.match(await page.textContent(".totals"), new RegExp(`its own peak0 B at the peak of ${pid}`));
}

async function eachProcessHasItsOwnHolders(page) {
    assert.equal(await valueOf(page.locator(".lost-sum")), whole.totals.lost_bytes);
    await pickProcess(page, whole.diagnosis.findings[0].pid);
    const own = report(logs, "--process", String(whole.diagnosis.findings[0].pid));
    assert.equal(await valueOf(page.locator(".lost-sum")), own.totals.lost_bytes);
    assert.ok(own.totals.lost_bytes < whole.totals.lost_bytes);
}

async function peakHasAnAccount(page) {
    const { peak } = whole.diagnosis;
    await page.click(".peak-account summary");
    assert.equal(await valueOf(page.locator(".peak-account .live")), peak.parts.live_bytes);
    await page.click(".peak-account a");
    assert.equal(await page.textContent(".detail h2"), `server.c:${peak.line}`);
}

async function verdictIsTheRuns(page, statement) {
    assert.equal(await page.textContent(".verdict h2"), "leak");
    assert.ok((await page.textContent(".lede")).startsWith(whole.diagnosis.summary));
    assert.match(await page.textContent(".notices"), statement);
    assert.doesNotMatch(await page.textContent(".facts"), /(?<![\d,])0 (allocations|B)/);
}

async function estimatesHaveErrors(page, sampledLogs) {
    for (const line of report(sampledLogs).lines.filter(({ calls_error: error }) => error)) {
        const cells = row(page, `server.c:${line.line}`);
        for (const key of ["calls", "bytes"]) {
            const percent = Math.max(Math.round((line[`${key}_error`] * 100) / line[key]), 1);
            assert.equal(await cells.locator(`.${key} .error`).textContent(), ` ±${percent}%`);
        }
    }
    for (const place of [".facts", ".totals", ".legend", ".source .chosen"])
        assert.match(await page.textContent(place), /±\d+%/);
    await button(page, "Flame graph").click();
    assert.match(await box(page, "all").textContent(), /±\d+%/);
    // The steps of the rate are heights above its floor. Unaveraged, most buckets would have no sample.
    const [floor, ...levels] = (await page.getAttribute("path.rate", "d"))
        .match(/(?<=[,V])[\d.]+/g)
        .map(Number);
    assert.ok(levels.filter((level) => level < floor).length > levels.length * 0.6);
}

async function gapHasNoSlope(page) {
    const { x, width } = await page
        .locator(".unread")
        .last()
        .evaluate((gap) => ({ x: gap.x.baseVal.value, width: gap.width.baseVal.value }));
    const outline = (await page.getAttribute(".band.live", "points"))
        .split(" ")
        .map((point) => point.split(",").map(Number));
    const start = outline.findLastIndex(([at], i) => i < outline.length / 2 && Math.abs(at - x) < 0.1);
    const [from, held, to] = outline.slice(start, start + 3);
    assert.ok(Math.abs(held[0] - x - width) < 0.1);
    assert.deepEqual([held[1], to[0]], [from[1], held[0]]);
    assert.ok(to[1] < held[1]);
}

async function changesAreMarked(page) {
    assert.match(await page.textContent(".comparison"), /^Against .*old.json \(leak\):40,003 calls \+1,993/);
    await page.click('[data-key="metric-calls"]');
    assert.match(await box(page, serverPlace("a session")).getAttribute("class"), /grew/);
    assert.match(await box(page, serverPlace("a note")).getAttribute("class"), /shrank/);
    assert.match(await box(page, serverPlace("a reply")).getAttribute("class"), /same/);
    await button(page, "Lines").click();
    assert.deepEqual((await places(page)).slice(0, 3), [
        serverPlace("a session"),
        serverPlace("a note"),
        "old.c:7",
    ]);
    assert.equal(await row(page, serverPlace("a note")).locator(".calls").textContent(), "10,000 −2,000");
    assert.equal(await row(page, "old.c:7").locator(".calls").textContent(), "0 −7");
    await pickLine(page, serverPlace("a session"));
    assert.match(await page.textContent(".changes"), /^Calls6,000 → 10,000 \+4,000$/);
    await page.selectOption("select", { index: 1 });
    assert.equal(await page.locator(".lines .gain").count(), 0);
    assert.match(await page.textContent(".comparison a"), /only for the whole run/);
}

/** The run's own report, in which one line had fewer calls, one had more, and a third has since gone. */
function saveBaseline() {
    const old = structuredClone(whole);
    const lineOf = (text) => old.lines.find(({ line }) => `server.c:${line}` === serverPlace(text));
    const gone = { file: "/old.c", line: 7, function: "gone", short_function: "gone", source: "old();" };
    old.lines.push({
        ...lineOf("a note"),
        ...gone,
        calls: 7,
        bytes: 7,
        peak_bytes: 0,
        live_at_exit_bytes: 0,
    });
    lineOf("a session").calls -= 4000;
    lineOf("a note").calls += 2000;
    old.totals.calls += 7 + 2000 - 4000;
    old.totals.bytes += 7;
    const path = join(SCRATCH, "old.json");
    writeFileSync(path, JSON.stringify(old));
    return path;
}

try {
    for (const [name, hash, steps] of MAIN_VISITS)
        await test(name, () => visit(browser, server, { hash }, steps));
    await test("a thread has its own peak, beside its part in the process's", () =>
        visit(browser, server, {}, threadHasItsOwnPeak));
    await test("the holders are those of the run, or of the picked process", SCANNED, () =>
        visit(browser, server, { hash: "#view=holders" }, eachProcessHasItsOwnHolders),
    );
    await test("the peak of RSS has an account", () =>
        visit(browser, server, { hash: "#line=-1" }, peakHasAnAccount));
    await test("a filter or a range is stated, and leaves the run's verdict", async () => {
        for (const [options, statement] of [
            [["--filter", "sesion"], /^None of the 40,003 allocations matches --filter “sesion”/],
            [["--filter", "a reply"], /^20,000 of the 40,003 allocations match/],
            [["--from", "300ms", "--to", "350ms"], /^This page covers only 0.3s to 0.35s/],
        ])
            await visit(browser, writePage(logs, ...options), {}, (page) =>
                verdictIsTheRuns(page, statement),
            );
    });
    await test("a sampled log has the report's errors, and an averaged rate", () => {
        const sampled = join(SCRATCH, "sampled");
        heapprof("record", "--sample=1M", "-o", sampled, "--", program);
        const hash = "#view=lines&chart=calls&metric=calls";
        return visit(browser, writePage(sampled), { hash }, async (page) => {
            await pickLine(page, serverPlace("a session"));
            await estimatesHaveErrors(page, sampled);
        });
    });
    await test("no slope is drawn across a time without readings", () => {
        const unwatched = recordUnwatched(compile("view/silence.c"));
        return visit(browser, writePage(unwatched), { hash: "#chart=rss" }, gapHasNoSlope);
    });
    await test("a baseline colours the flame graph and the table", () =>
        visit(browser, writePage(logs, "--baseline", saveBaseline()), {}, changesAreMarked));
    await test("a baseline that is no report is refused by name", () => {
        assert.throws(() => writePage(logs, "--baseline", program), /heapprof: .*server: /);
    });
} finally {
    await browser.close();
}
