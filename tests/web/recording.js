// Builds test programs, records them and runs the built heapprof, in a folder that goes away at exit.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const SOURCE_DIR = fileURLToPath(new URL("../..", import.meta.url));
const BUILD_DIR = resolve(process.env.HEAPPROF_BUILD_DIR ?? join(SOURCE_DIR, "build"));

export const SCRATCH = mkdtempSync(join(tmpdir(), "heapprof-web-"));
process.on("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

/** The options of a test that needs a scan. */
export const SCANNED = { skip: process.arch !== "x64" && "needs x86-64" };

/** Returns its standard output, and throws if it fails. */
export function heapprof(...words) {
    const options = { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" };
    return execFileSync(join(BUILD_DIR, "heapprof"), words, options);
}

/** `source` is a C file, absolute or under tests/programs/. Returns the program's path. */
export function compile(source, ...flags) {
    const program = join(SCRATCH, basename(source, extname(source)));
    const path = resolve(SOURCE_DIR, "tests/programs", source);
    execFileSync("gcc", ["-O2", "-g", "-pthread", path, "-o", program, ...flags]);
    return program;
}

/** Runs a command under the recorder, and returns the folder of its logs. */
export function record(...command) {
    const logs = mkdtempSync(join(SCRATCH, "logs-"));
    heapprof("record", "-o", logs, "--", ...command);
    return logs;
}

/** The same with the preload alone, so that nothing reads the program from outside. */
export function recordUnwatched(program) {
    const logs = mkdtempSync(join(SCRATCH, "logs-"));
    const env = { ...process.env, LD_PRELOAD: join(BUILD_DIR, "libheapprof.so"), HEAPPROF_DIR: logs };
    execFileSync(program, { env, stdio: "pipe" });
    return logs;
}

export function report(logs, ...options) {
    return JSON.parse(heapprof("report", "--json", "--top", "0", ...options, logs));
}

/** Returns the path of a new page. */
export function writePage(logs, ...options) {
    const path = join(mkdtempSync(join(SCRATCH, "page-")), "page.html");
    heapprof("view", "-o", path, ...options, logs);
    return path;
}
