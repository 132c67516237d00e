// Starts the system's Chromium or Firefox, and opens local files in them while noting every error and request.
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

const CHROMIUM_NAMES = ["chromium", "google-chrome", "chromium-browser"];
const FIREFOX_NAMES = ["firefox-esr", "firefox"];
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

function findProgram(names) {
    const folders = (process.env.PATH ?? "").split(delimiter);
    const path = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isProgram);
    if (!path) throw new Error(`there is no ${names[0]} on PATH; './quickstart check' installs it`);
    return path;
}

function importPlaywright() {
    return import("playwright-core").catch((cause) => {
        throw new Error("playwright-core is missing; run 'npm ci' in tests/web", { cause });
    });
}

/** The caller closes it. Chromium cannot sandbox itself as root; for anyone else the sandbox stays on. */
export async function launchBrowser() {
    const { chromium } = await importPlaywright();
    return chromium.launch({
        executablePath: findProgram(CHROMIUM_NAMES),
        args: QUIET_FLAGS,
        chromiumSandbox: process.getuid() !== 0,
    });
}

/**
 * The caller closes it. Playwright's `firefox` needs a patched build; this driver speaks WebDriver BiDi to any.
 * With no names resolved, Firefox's own services reach nothing. Gives null for a Firefox that lacks a command of
 * the driver's, as 140 does.
 */
export async function launchFirefox() {
    const { default: playwright } = await importPlaywright();
    const launching = playwright._bidiFirefox.launch({
        executablePath: findProgram(FIREFOX_NAMES),
        firefoxUserPrefs: { "network.dns.disabled": true, "network.proxy.type": 0 },
    });
    return launching.catch((error) => {
        if (error.message.includes("unknown command")) return null;
        throw error;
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
