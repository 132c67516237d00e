// `heapprof view` in Chromium, with real clicks, drags and keys. No test may cause an error or a request.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { launchBrowser } from "./browser.js";
import { figuresOf, reportedLines } from "./figures.js";
import { holdersAreDrawnAndLinked, shop } from "./holder_steps.js";
import { SCANNED, SOURCE_DIR, compile, record, report, writePage } from "./recording.js";
import {
    box,
    button,
    drag,
    pickLine,
    pickProcess,
    placeOf,
    places,
    rangeOptions,
    tableFigures,
    valueOf,
    visit,
} from "./visits.js";

const HOSTILE = "</script><img onerror=alert(1) src=x>";

// No compiler takes such a name, so it replaces one of the same length in the built program.
const program = compile("view/story.c");
writeFileSync(
    program,
    readFileSync(program, "latin1").replaceAll("name_that_a_test_rewrites_into_markup", HOSTILE),
    "latin1",
);
const logs = record(program, "</title><img src=x>");
const story = writePage(logs);
const browser = await launchBrowser();

const storyPlace = (text) => placeOf("tests/programs/view/story.c", text);

async function dragFiltersEveryView(page) {
    await drag(page, 0.7, 0.3);
    const range = await rangeOptions(page);
    const expected = report(logs, ...range);
    assert.ok(expected.totals.calls > 0 && expected.totals.calls < report(logs).totals.calls);
    const totals = figuresOf(expected.totals);
    for (const metric of Object.keys(totals)) {
        await page.click(`[data-key="metric-${metric}"]`);
        assert.equal(await valueOf(box(page, "all")), totals[metric]);
    }
    await button(page, "Lines").click();
    assert.deepEqual(await tableFigures(page), reportedLines(expected));

    await page.reload();
    assert.deepEqual(await tableFigures(page), reportedLines(expected));
    await page.goBack();
    assert.ok(await box(page, "all").isVisible());
    await page.click(".range");
    assert.equal(await valueOf(page.locator(".totals .calls")), report(logs).totals.calls);
}

async function pickingFilters(page) {
    const { threads, processes } = report(logs);
    const worker = threads.find(({ name }) => name === "<b>worker</b>");
    await page.selectOption("select", { label: `\u2003<b>worker</b> (${worker.tid})` });
    assert.equal(await valueOf(page.locator(".totals .bytes")), worker.bytes);
    assert.deepEqual(
        (await places(page)).sort(),
        [storyPlace("through the"), storyPlace("over a pause")].sort(),
    );
    const child = processes.find(({ forked }) => forked);
    await pickProcess(page, child.pid);
    assert.deepEqual(await tableFigures(page), reportedLines(report(logs, "--process", String(child.pid))));
}

async function flameResponds(page) {
    const width = async (locator) => (await locator.boundingBox()).width;
    const libraryBoxes = page.locator(".box.library");
    assert.equal(await libraryBoxes.count(), 0);
    await button(page, "Fold libraries").click();
    assert.ok((await libraryBoxes.filter({ hasText: "strdup" }).count()) > 0);
    await button(page, "Fold libraries").click();

    assert.ok((await width(box(page, "work"))) < (await width(box(page, "all"))));
    await box(page, "work").click();
    assert.equal(await width(box(page, "work")), await width(box(page, "all")));
    assert.equal(await box(page, "main").count(), 0);
    await button(page, "Reset zoom").click();

    await page.fill("#search", "copy_name");
    assert.match(await page.textContent(".flame .status"), /matches 190 /);
    await button(page, "Invert").click();
    assert.equal(await valueOf(box(page, storyPlace("through the"))), 190);
    assert.equal(await page.locator(".box.match").count(), 2);
}

async function tableSortsAndOpens(page) {
    await button(page, "Bytes").click();
    assert.equal((await places(page))[0], storyPlace("the parent's"));
    await page.click('[data-key="sort-bytes"]');
    assert.equal((await places(page)).at(-1), storyPlace("the parent's"));

    await pickLine(page, storyPlace("through the"));
    assert.match(await page.textContent(".source .chosen"), /^190× .*strdup\("a name"\)/);
    assert.match(await page.textContent(".callers"), /32%← main story.c:\d+ copy_name\(\); \/\* from main/);
    assert.equal(await page.locator(".detail .histogram").first().textContent(), "≥ 4 B190");
    await page.fill("#search", "realloc(buffer");
    await page.click(".lines tbody tr");
    assert.match(await page.textContent(".growth"), /^1 buffer grew in 59 small steps, 1000 B to 59 KiB/);
}

async function namesStayText(page) {
    const { short_function: shortName } = report(logs).lines.find((line) => line.function === HOSTILE);
    await box(page, shortName).click();
    await box(page, shortName).hover();
    assert.ok((await page.textContent(".flame .status")).includes(HOSTILE));
    await box(page, storyPlace("alert(2)")).click();
    assert.equal(await page.getAttribute(".detail .function", "title"), HOSTILE);
    assert.match(
        await page.textContent(".source .chosen"),
        /<\/script><!--<script><img src=x onerror=alert\(2\)>/,
    );
    assert.equal(await page.textContent("h1"), "story </title><img src=x>");
    assert.equal(await page.locator("img, select b").count(), 0);
    assert.match(await page.textContent("footer"), /holds source text/);
}

async function keysSuffice(page) {
    const press = async (...keys) => {
        for (const key of keys) await page.keyboard.press(key);
    };
    await page.focus(".chart");
    await press("Home", "PageDown", "Shift+PageDown", "Shift+PageDown", "Shift+ArrowRight");
    assert.match(await page.evaluate(() => location.hash), /from=16&to=50/);
    await press("Escape");
    await box(page, "all").focus();
    await press("ArrowDown", "ArrowRight", "Enter");
    assert.equal(await page.locator(".box:focus").getAttribute("aria-label"), "work");
    assert.equal(await box(page, "main").count(), 0);
    await press("2", "/", "s", "t", "o", "r", "y", "Tab");
    assert.equal(await page.inputValue("#search"), "story");
    await page.focus(".lines tbody tr");
    await press("ArrowDown", "Enter");
    assert.equal(await page.textContent(".detail h2"), (await places(page))[1]);
    await press("?");
    assert.ok(await page.getByRole("dialog", { name: "Keys" }).isVisible());
}

async function themesFitALaptop(page) {
    const lightness = () =>
        page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)));
    assert.ok((await lightness()) < 60);
    await button(page, "Theme: auto").click();
    await button(page, "Theme: dark").click();
    assert.ok((await lightness()) > 200);
    const size = await page.evaluate(() => [
        document.documentElement.scrollWidth,
        document.documentElement.scrollHeight,
    ]);
    assert.deepEqual(size, [1280, 640]);
}

async function findingLeadsToPages(page, catalogLogs) {
    const [keys, texts] = ["strdup(", "calloc(1, TEXT"].map((text) => placeOf("examples/catalog.c", text));
    const { diagnosis } = report(catalogLogs);
    assert.equal(await page.textContent(".verdict h2"), "fragmentation");
    assert.equal(await page.textContent(".lede"), diagnosis.summary);
    assert.equal(await page.locator(".culprit b").first().textContent(), keys);
    await page.click(".verdict .evidence");
    assert.equal(await page.textContent(".detail h2"), keys);
    assert.equal((await places(page))[0], keys);
    const map = page.locator('.map[aria-pressed="true"]');
    const pinned = await map.locator("rect.pinned").count();
    assert.ok(pinned > 100 && (await map.locator("rect.pinned.lit").count()) > pinned * 0.8);
    assert.ok((await map.locator("rect.live.lit").count()) > 100);

    await page.click(".findings .related");
    assert.equal(await page.textContent(".detail h2"), texts);
    assert.match(
        await page.textContent(".status:visible"),
        /Lit for catalog.c:\d+: the \d+ MiB of gaps that it left/,
    );
    assert.ok((await map.locator("rect.pinned.lit").count()) > pinned * 0.8);
    assert.equal(await map.locator("rect.live.lit").count(), 0);
}

async function mapsShareAScale(page) {
    const maps = await page.locator(".map").evaluateAll((all) =>
        all.map((map) => ({
            mebibytes: Number(map.textContent.match(/s ([\d.]+) MiB/)?.[1] ?? 0),
            squares: map.querySelectorAll("g").length,
            side: map.querySelector("rect").getAttribute("width"),
        })),
    );
    const last = maps.at(-1);
    assert.ok(maps.length > 1);
    for (const { mebibytes, squares, side } of maps) {
        assert.equal(side, last.side);
        assert.ok(Math.abs((squares / last.squares) * last.mebibytes - mebibytes) < 2);
    }
}

async function searchSeesFoldedFrames(page) {
    assert.equal(await page.locator(".box.library").count(), 0);
    await page.fill("#search", "strdup");
    assert.match(await page.textContent(".flame .status"), /matches 190 /);
    await page.fill("#search", "_dl_allocate_tls");
    assert.match(await page.textContent(".flame .status"), /matches 1 .*folded frames included/);
}

async function lineSaysWhereItIsAbsent(page) {
    await pickLine(page, storyPlace("kept to the end"));
    assert.equal(await page.locator(".detail .histogram").last().textContent(), "never freed60");
    await pickLine(page, storyPlace("the parent's"));
    assert.doesNotMatch(await page.locator(".detail .histogram").last().textContent(), /never/);
    await drag(page, 0.1, 0.12);
    assert.match(await page.textContent(".detail .absent"), /^None here/);
    assert.doesNotMatch(await page.textContent(".detail"), /Callers/);
    await page.click(".detail .absent a");
    assert.match(await page.textContent(".detail"), /Callers/);
}

try {
    const flame = { hash: "#view=flame&metric=calls&line=-1" };
    const lines = { hash: "#view=lines&sort=calls&line=-1" };

    await test("a drag filters every view to the report's figures, and the address holds it", () =>
        visit(browser, story, flame, dragFiltersEveryView));
    await test("a thread or a process can be picked", () => visit(browser, story, lines, pickingFilters));
    await test("the flame graph folds, zooms, searches and inverts", () =>
        visit(browser, story, flame, flameResponds));
    await test("the table sorts, and a line opens its source, callers, sizes and growth", () =>
        visit(browser, story, lines, tableSortsAndOpens));
    await test("names, source and arguments are never markup", () =>
        visit(browser, story, { hash: "#view=flame&metric=bytes&line=-1" }, namesStayText));
    await test("the keyboard reaches every view", () => visit(browser, story, flame, keysSuffice));
    await test("it follows the system's theme or the reader's, and fits a small laptop", () =>
        visit(
            browser,
            story,
            { colorScheme: "dark", viewport: { width: 1280, height: 640 } },
            themesFitALaptop,
        ));
    await test("a finding links to its evidence, and a line lights the pages that it pins or left", async () => {
        const catalogLogs = record(compile(join(SOURCE_DIR, "examples/catalog.c")));
        const catalog = writePage(catalogLogs);
        await visit(browser, catalog, { hash: "#view=flame&line=-1" }, (page) =>
            findingLeadsToPages(page, catalogLogs),
        );
        await visit(browser, catalog, {}, mapsShareAScale);
    });
    await test("the search counts frames that are folded away", () =>
        visit(browser, story, flame, searchSeesFoldedFrames));
    await test("a line has a row for blocks that were never freed, and says where it has none", () =>
        visit(browser, story, lines, lineSaysWhereItIsAbsent));
    await test("a failed call is named, and a line shows its alignment", () => {
        const failing = writePage(
            record(
                "sh",
                "-c",
                '"$0" aligned; "$1" fail error; true',
                compile("replay/shapes.c"),
                compile("calls/shortage.c"),
            ),
        );
        return visit(browser, failing, {}, async (page) => {
            const place = placeOf("tests/programs/calls/shortage.c", "// once");
            assert.equal(await page.locator(".findings h2").textContent(), "failure");
            assert.equal(await page.locator(".findings .culprit b").first().textContent(), place);
            assert.equal(
                await page.locator(".findings .failed").textContent(),
                `An allocation of 909 TiB failed at ${place}.`,
            );
            await page.goto(`${page.url().split("#")[0]}#view=lines&sort=calls&process=-1&line=-1`);
            await pickLine(page, placeOf("tests/programs/replay/shapes.c", "posix_memalign"));
            assert.match(await page.locator(".alignment").textContent(), /^8,000 of its calls .* 4(.0)? KiB/);
        });
    });
    await test(
        "holders, cycles and lost blocks are drawn, open their lines, and are linked from a finding",
        SCANNED,
        () => visit(browser, shop, {}, holdersAreDrawnAndLinked),
    );
} finally {
    await browser.close();
}
