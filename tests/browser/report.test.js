// Opens a report in headless Chromium. IRISILO names the program, and CHROMIUM the browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const { IRISILO, CHROMIUM } = process.env;
assert(IRISILO && CHROMIUM, "set IRISILO and CHROMIUM to the paths of the two programs");
const program = resolve(IRISILO);
const MARKUP = "</script></title><img src=x onerror=alert(1)>&amp;";
const folder = mkdtempSync(join(tmpdir(), "irisilo-"));

/**
 * Runs one incident at a threshold.
 * @param {string} threshold
 * @param {string[]} more arguments
 * @returns {{label: string, accepted: number, rate: number}[]} the rows
 */
function run(threshold, ...more) {
  writeFileSync(
    join(folder, "incident.ron"),
    `Scenario(title: "${MARKUP}", population: Synthetic(eyes: 40, captures: 4),
      schemes: [Split(division: Block, silos: 8)], rules: [Rule(threshold: ${threshold})],
      steps: [Enrol(), Genuine(label: "genuine"), Impostor(label: "impostor"), Leak(from: Silos([1])),
        Attack(label: "${MARKUP}", method: Ising(), attempts: 4)])`,
  );
  const output = execFileSync(program, ["run", "incident.ron", "--json", ...more], { cwd: folder });
  return JSON.parse(output.toString()).rows;
}

run("0.431", "--out", "out");
const url = pathToFileURL(join(folder, "out/report.html")).href;
const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
/** @type {string[]} */
const complaints = [];
/** @type {string[]} */
const requests = [];
page.on("console", (message) => complaints.push(message.text()));
page.on("pageerror", (error) => complaints.push(error.message));
page.on("request", (request) => requests.push(request.url()));
await page.goto(url);

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/**
 * Holds the page's rates against a new run at the threshold that the page shows.
 * @returns {Promise<{threshold: number, accepted: number[]}>}
 */
async function checkRates() {
  const threshold = await page.locator("output").innerText();
  const rows = run(threshold);
  const counts = await page.locator(".accepted").allInnerTexts();
  const accepted = counts.map((text) => Number(text.replaceAll(",", "")));
  assert.deepEqual(accepted, rows.map((row) => row.accepted));
  for (const [at, text] of (await page.locator(".rate").allInnerTexts()).entries()) {
    const decimals = text.slice(0, -1).split(".")[1]?.length ?? 0;
    assert.equal(text, rows[at].accepted === 0 ? "none" : `${(100 * rows[at].rate).toFixed(decimals)}%`);
  }
  return { threshold: Number(threshold), accepted };
}

test("dragging the threshold gives the rates of a run at that threshold", async () => {
  const start = await checkRates();
  assert.equal(start.threshold, 0.431);
  for (const [plot, tick] of /** @type {const} */ ([[0, "0.4"], [1, "0.45"]])) {
    const figure = page.locator(".panel figure").nth(plot);
    await figure.scrollIntoViewIfNeeded();
    const from = await figure.locator(".cursor").boundingBox();
    const to = await figure.getByText(tick, { exact: true }).last().boundingBox();
    assert(from && to);
    await page.mouse.move(from.x, from.y + 20);
    await page.mouse.down();
    await page.mouse.move(to.x + to.width / 2, from.y + 60, { steps: 4 });
    await page.mouse.up();
    const moved = await checkRates();
    assert(Math.abs(moved.threshold - Number(tick)) < 0.002, `${moved.threshold} is at the tick ${tick}`);
    assert.notDeepEqual(moved.accepted, start.accepted);
  }
  await page.getByRole("button", { name: "Reset" }).click();
  assert.deepEqual(await checkRates(), start);
  await page.getByRole("slider").press("ArrowRight");
  assert.equal((await checkRates()).threshold, 0.43125);
});

test("markup in a title or label stays text, in the page and in each well-formed figure", async () => {
  assert.equal(await page.title(), MARKUP);
  assert.equal(await page.locator("h1").innerText(), MARKUP);
  const plots = join(folder, "out/plots");
  assert(readdirSync(plots).length >= 6);
  for (const name of readdirSync(plots)) {
    const strays = await page.evaluate(
      (svg) => new DOMParser().parseFromString(svg, "image/svg+xml").querySelectorAll("parsererror, img").length,
      readFileSync(join(plots, name), "utf8"),
    );
    assert.equal(strays, 0, name);
  }
  assert.equal(await page.locator("img").count(), 0);
});

test("the page fits a phone", async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test("the page logs nothing and asks for nothing", () => {
  assert.deepEqual(complaints, []);
  assert.deepEqual(requests, [url]);
});
