// A recording of a server with four processes, and what a reader does with its page in any browser.
import assert from "node:assert/strict";
import { join } from "node:path";
import { byPlace, figuresOf, reportedLines } from "./figures.js";
import { SOURCE_DIR, compile, record, report, writePage } from "./recording.js";
import {
    box,
    button,
    drag,
    pickProcess,
    placeOf,
    places,
    rangeOptions,
    tableFigures,
    valueOf,
} from "./visits.js";

export const program = compile("view/server.c", `-I${join(SOURCE_DIR, "preload/api")}`);
export const logs = record(program, "--port", "<80>");
export const server = writePage(logs);
export const whole = report(logs);
export const serverPlace = (text) => placeOf("tests/programs/view/server.c", text);

const parent = whole.processes.find(({ forked }) => !forked);
const [sessions, notes, segments] = whole.processes
    .filter(({ forked }) => forked)
    .sort((a, b) => b.bytes - a.bytes);
const legend = (page, label) => page.locator(".legend > *", { hasText: label }).locator(".amount");

async function eachProcessHasItsOwnStory(page) {
    assert.match(
        await page.textContent(".facts"),
        new RegExp(`^4 processes.* in all.*peak RSS of ${parent.pid}`),
    );
    assert.equal(await page.textContent(".whose a"), `server (${sessions.pid})`);
    assert.equal(await page.locator(".chart .band").count(), 4);
    assert.match(
        await page.locator("option", { hasText: `${parent.pid}: ` }).textContent(),
        /: healthy, \d+ MiB, server --port <80>$/,
    );

    await page.locator(".processes tbody tr", { hasText: `(${notes.pid})` }).click();
    const own = report(logs, "--process", String(notes.pid));
    assert.equal(await page.textContent(".verdict h2"), "leak");
    assert.equal(await page.textContent(".lede"), own.diagnosis.summary);
    assert.equal(await page.textContent(".detail h2"), serverPlace("a note"));
    assert.match(await page.textContent(".facts"), new RegExp(`^Process ${notes.pid}:.*15,000 allocations`));
    await button(page, "RSS by part").click();
    assert.equal(await legend(page, "live").textContent(), "19 MiB");
    await button(page, "Heap pages").click();
    assert.equal((await places(page))[0], serverPlace("a note"));

    await pickProcess(page, parent.pid);
    assert.equal(await page.textContent(".verdict h2"), "healthy");
    await page.click(".whose a");
    assert.equal(await page.textContent(".lede"), whole.diagnosis.summary);
}

async function rangeAndTagGiveTheReportsFigures(page) {
    await drag(page, 0.3, 0.7);
    const range = await rangeOptions(page);
    await button(page, "Lines").click();
    assert.deepEqual(await tableFigures(page), reportedLines(report(logs, ...range)));
    await button(page, "Tags").click();
    const { groups } = report(logs, "--by", "tag", ...range);
    const expected = byPlace(groups.map((group) => [group.name ?? "(no tag)", figuresOf(group)]));
    assert.deepEqual(await tableFigures(page), expected);

    await page.locator(".tags tbody tr", { hasText: "<i>replies</i>" }).click();
    await button(page, "Lines").click();
    assert.deepEqual(await tableFigures(page), { [serverPlace("a reply")]: expected["<i>replies</i>"] });
    await button(page, "by tag").click();
    await page.locator(".legend button", { hasText: "sessions" }).click();
    assert.deepEqual(await places(page), [serverPlace("a session")]);
}

async function mappingShowsItsEvidence(page) {
    const finding = page.locator(".findings details", { hasText: "Also non-heap" });
    await finding.locator("summary").click();
    await finding.locator(".evidence").click();
    const { parts } = report(logs, "--process", String(segments.pid)).diagnosis.moment;
    assert.equal((await places(page))[0], serverPlace("a segment"));
    assert.equal(await page.textContent(".detail h2"), serverPlace("a segment"));
    assert.equal(await valueOf(page.locator(".lines td.mapped").first()), parts.mappings_bytes);
    assert.match(await page.textContent(".detail .mapped"), /^2\d MiB resident at .*: 2\d MiB shared/);
    assert.equal(await page.textContent(".mapped-calls"), "100 calls asked for 25 MiB of address space.");
    assert.match(
        await page.textContent(".detail .callers"),
        /^100%← keep_segments server.c:\d+ sink = map_segment/,
    );
    assert.equal(await page.textContent(".state-label"), "shared");
    assert.match(await legend(page, "shared").textContent(), /^2\d MiB$/);
}

async function keysKeepHistoryAndFocus(page) {
    const steps = () => page.evaluate(() => history.length);
    const focused = () =>
        page.evaluate(
            () => document.activeElement.getAttribute("aria-label") ?? document.activeElement.tagName,
        );
    const before = await steps();
    await page.focus(".chart");
    await page.keyboard.down("Shift");
    for (let i = 0; i < 30; i++) await page.keyboard.press("ArrowRight");
    await page.keyboard.up("Shift");
    assert.match(await page.evaluate(() => location.hash), /to=31/);
    assert.equal(await steps(), before + 1);

    await button(page, "Close").press("Enter");
    assert.equal(await focused(), "all");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await button(page, "Reset zoom").press("Enter");
    assert.ok(await box(page, "all").evaluate((element) => element === document.activeElement));
    for (const key of ["2", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    assert.equal(await page.textContent(".detail h2"), (await places(page))[1]);
}

/** What is cut off at the side, or by an ancestor that hides its overflow. */
function cutOff(elements) {
    const isCut = (element) => {
        const { left, right, bottom, width } = element.getBoundingClientRect();
        const frames = [document.body, element.closest(".card"), element.closest("td, .tab-bar, .step, h2")];
        const edges = frames.filter(Boolean).map((frame) => frame.getBoundingClientRect());
        return (
            !width ||
            edges.some((edge) => left < edge.left - 1 || right > edge.right + 1) ||
            bottom > edges.at(-1).bottom + 1
        );
    };
    return elements.filter(isCut).map((element) => element.textContent);
}

async function numbersSurviveNarrowWindows(page) {
    const numbers = page.locator(
        ".lines:visible .number, .detail h2 .number, .culprit:visible .number, .totals .fact, .facts .fact",
    );
    for (const width of [1280, 1100, 960, 360]) {
        await page.setViewportSize({ width, height: 720 });
        // The page draws itself anew at the resize, which comes with the next frame.
        await page.evaluate(
            () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
        );
        assert.ok((await numbers.count()) > 15);
        assert.deepEqual(await numbers.evaluateAll(cutOff), [], `${width} px`);
        assert.ok((await page.locator("td.place").first().boundingBox()).width >= 140);
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    }
}

/** Each is a name, the address to open at, and the steps. */
export const MAIN_VISITS = [
    ["each process has its own verdict, parts of RSS and map", "", eachProcessHasItsOwnStory],
    ["a range and a tag give the report's figures", "", rangeAndTagGiveTheReportsFigures],
    ["a mapping's evidence is its line, callers, figures and state", "", mappingShowsItsEvidence],
    [
        "keys make one step of history, and keep the focus",
        "#view=flame&metric=calls",
        keysKeepHistoryAndFocus,
    ],
    ["narrow windows keep every line number and total", "#view=lines", numbersSurviveNarrowWindows],
];
