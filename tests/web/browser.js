// Starts the system's Chromium, and opens local files in it while noting every error and request.
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

const BROWSER_NAMES = ["chromium", "google-chrome", "chromium-browser"];
const QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

export const LAPTOP = { width: 1366, height: 720 };

function isProgram(path) {
    try {
        accessSync(path, constants.X_OK);
        return true;
    } catch {
        return false;
    }
}

function findChromium() {
    const folders = (process.env.PATH ?? "").split(delimiter);
    const path = BROWSER_NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(isProgram);
    if (!path) throw new Error("there is no chromium on PATH; './quickstart check' installs it");
    return path;
}

/** The caller closes it. Chromium cannot sandbox itself as root; for anyone else the sandbox stays on. */
export async function launchBrowser() {
    const { chromium } = await import("playwright-core").catch((cause) => {
        throw new Error("playwright-core is missing; run 'npm ci' in the source folder", { cause });
    });
    return chromium.launch({
        executablePath: findChromium(),
        args: QUIET_FLAGS,
        chromiumSandbox: process.getuid() !== 0,
    });
}

/**
 * Opens a file in a fresh, offline context. `problems` gains a line for each console error, uncaught
 * exception, dialog, and request for anything but the file itself: assert that it is empty at the end.
 * `options` are Playwright's context options, plus `hash`, which is added to the address.
 */
export async function openFile(browser, path, { hash = "", ...options } = {}) {
    const address = pathToFileURL(path).href;
    const page = await browser.newPage({ viewport: LAPTOP, offline: true, ...options });
    const problems = [];
    page.on("console", (message) => {
        if (message.type() === "error") problems.push(`console: ${message.text()}`);
    });
    page.on("pageerror", (error) => problems.push(`exception: ${error.stack}`));
    page.on("dialog", (dialog) => {
        problems.push(`dialog: ${dialog.message()}`);
        return dialog.dismiss();
    });
    page.on("request", (request) => {
        if (request.url().split("#")[0] !== address) problems.push(`request: ${request.url()}`);
    });
    await page.goto(address + hash);
    return { page, problems };
}
