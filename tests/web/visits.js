// What the tests of the page do in a browser, and how they read it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { openFile } from "./browser.js";
import { byPlace } from "./figures.js";
import { SOURCE_DIR } from "./recording.js";

export function placeOf(path, text) {
    const lines = readFileSync(join(SOURCE_DIR, path), "utf8").split("\n");
    return `${path.split("/").pop()}:${lines.findIndex((line) => line.includes(text)) + 1}`;
}

/** No visit may cause an error or a request. */
export async function visit(browser, path, options, steps) {
    const { page, problems } = await openFile(browser, path, options);
    try {
        await steps(page);
        assert.deepEqual(problems, []);
    } finally {
        await page.close();
    }
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const box = (page, name) => page.locator(`.box[aria-label="${name}"]`);
export const valueOf = async (locator) => Number(await locator.getAttribute("data-value"));
export const places = (page) => page.locator(".lines:visible td.place .place-label").allTextContents();

export async function tableFigures(page) {
    const pairs = await page.locator(".lines:visible tbody tr").evaluateAll((rows) =>
        rows.map((row) => {
            const cell = (name) => [name, Number(row.querySelector(`.${name}`).dataset.value)];
            const figures = Object.fromEntries(["calls", "bytes", "peak", "live", "short"].map(cell));
            return [row.querySelector(".place-label").textContent, figures];
        }),
    );
    return byPlace(pairs);
}

export async function drag(page, fromShare, toShare) {
    const { x, y, width, height } = await page.locator(".chart").boundingBox();
    await page.mouse.move(x + width * fromShare, y + height / 2);
    await page.mouse.down();
    await page.mouse.move(x + width * toShare, y + height / 2, { steps: 2 });
    await page.mouse.up();
}

/** The range as the page prints it, which is how a user would hand it to the report. */
export async function rangeOptions(page) {
    const [from, , to] = (await page.locator(".range").textContent()).split(" ");
    return ["--from", from, "--to", to];
}

export async function pickProcess(page, pid) {
    const option = page.locator("option", { hasText: `${pid}: ` });
    await page.selectOption("select", await option.getAttribute("value"));
}

export function pickLine(page, place) {
    return page.locator(".lines:visible td.place", { hasText: new RegExp(`^${place}(?!\\d)`) }).click();
}
