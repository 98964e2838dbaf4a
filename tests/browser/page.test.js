// The HTML page in Chromium, with no network. `PICTURE=docs/report.png` also writes the manual's picture.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const [repo, winddown] = [resolve("../.."), resolve(process.env.WINDDOWN)];
const folder = mkdtempSync(join(tmpdir(), "winddown-page-"));
const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

async function open(scenario, colorScheme = "light", cwd = repo) {
  const [html, junit] = [join(folder, "page.html"), join(folder, "junit.xml")];
  const run = spawnSync(winddown, ["run", scenario, "--html", html, "--junit", junit, "--failures", "off"], { cwd });
  assert.ok(run.status < 2, run.stderr.toString());
  const page = await browser.newPage({ colorScheme, offline: true, deviceScaleFactor: 1.5, viewport: { width: 1280, height: 720 } });
  const trouble = [];
  page.on("request", (request) => request.url().endsWith("page.html") || trouble.push(request.url()));
  page.on("console", (message) => trouble.push(message.text()));
  await page.goto(`file://${html}`);
  assert.deepEqual(trouble, []);
  return page;
}

/** The late-reply worker, given these messages and stopped while it is being sent the last. */
function afterMessages(bodies) {
  const path = join(folder, "many.toml");
  const steps = `[{ wait_for = "jobs.hidden", nth = ${bodies.length} }, "settle", "stop"]`;
  const queue = `queue.jobs.preload = ${JSON.stringify(bodies)}`;
  writeFileSync(path, `version = 1\nsubject = "late-reply/buggy"\nmode = "replay"\nsteps = ${steps}\n${queue}\n`);
  return path;
}

/** The least contrast of any visible text with what is behind it, as WCAG defines it. */
function leastContrast() {
  const luminance = (colour) => {
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.match(/[\d.]+/g).map((value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const contrasts = [...document.querySelectorAll("body *")].filter((it) => it.checkVisibility()).map((element) => {
    const pair = [luminance(getComputedStyle(element).color), luminance(behind(element))];
    return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
  });
  return { least: Math.min(...contrasts), page: luminance(behind(document.body)) };
}

for (const scheme of ["light", "dark"]) {
  test(`a failure is readable beside its nearest pass in ${scheme}`, async () => {
    const page = await open("scenarios/pinned/handler-cut-off.toml", scheme);
    const [failing, passing] = await Promise.all([0, 1].map((nth) => page.locator("svg").nth(nth).boundingBox()));
    assert.ok(failing.y === passing.y && failing.x + failing.width <= passing.x);
    const marks = (await page.locator("svg").first().locator("text.mark").allTextContents()).join();
    for (const mark of [/stop/, /deadline/, /first difference/, /✕ /]) assert.match(marks, mark);
    const lanes = await page.locator("svg").first().locator(".lane title").allTextContents();
    assert.ok(["jobs", "task 1", "test"].every((lane) => lanes.includes(lane)), lanes.join());
    const contrast = await page.evaluate(leastContrast);
    assert.ok(contrast.least >= 4.5 && contrast.page > 0.5 === (scheme === "light"), JSON.stringify(contrast));
  });
}

test("no two labels of a chart overlap, in any entry of the catalogue", async () => {
  const page = await open("scenarios");
  const overlaps = await page.evaluate(() => {
    document.querySelectorAll(".case").forEach((section) => (section.open = true));
    return [...document.querySelectorAll("svg")].flatMap((chart) => {
      const labels = [...chart.querySelectorAll("text")].map((text) => [text.textContent, text.getBBox()]);
      const meet = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && Math.abs(a.y - b.y) < 8;
      const clash = ([, box], index) => box.x < -1 || box.x + box.width > 641 || labels.slice(0, index).some(([, other]) => meet(box, other));
      return labels.filter(clash).map(([text]) => `${chart.closest(".case").querySelector("b").textContent}: ${text}`);
    });
  });
  assert.deepEqual(overlaps, []);
});

test("a body that looks like markup stays text, on the page and in the JUnit file", async () => {
  const page = await open(afterMessages(["</span></title><img src=x><script>document.title=1</script>]]>&amp;"]));
  assert.equal(await page.locator("img, script").count(), 0);
  assert.match(await page.locator(".event").first().innerText(), /<\/span><\/title><img src=x>/);
  const failure = await page.evaluate((xml) => {
    const parsed = new DOMParser().parseFromString(xml, "application/xml");
    return parsed.querySelector("parsererror") ? "" : parsed.querySelector("failure").textContent;
  }, readFileSync(join(folder, "junit.xml"), "utf8"));
  assert.match(failure, /<\/span><\/title><img src=x>/);
});

test("with 10,000 events the verdict is near the top, and a dot leads to its folded row", async () => {
  const page = await open(afterMessages(Array.from({ length: 1300 }, (_, number) => `job ${number}`)));
  assert.ok((await page.locator(".event[id^=f]").count()) >= 10_000);
  assert.ok((await page.locator(".verdict.bad").boundingBox()).y < 3000);
  const dots = page.locator("svg").first().locator("a");
  const dot = dots.nth(Math.floor((await dots.count()) / 20));
  const row = page.locator(await dot.getAttribute("href"));
  assert.equal(await row.isVisible(), false);
  await dot.dispatchEvent("click");
  await row.waitFor({ state: "visible" });
});

test("the manual's picture", { skip: !process.env.PICTURE }, async () => {
  writeFileSync(join(folder, "late-reply.toml"), 'version = 1\nsubject = "late-reply/buggy"');
  const page = await open("late-reply.toml", "light", folder);
  await page.locator("body").screenshot({ path: resolve(repo, process.env.PICTURE) });
});
