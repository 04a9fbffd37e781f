// For bench/bench_report.py: prints the median seconds to a drawn page, and to its flame graph inverted.
import { launch, pageUrl } from "./launch.js";

const ROUNDS = 5;
const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

async function seconds(page, action) {
  const start = performance.now();
  await action();
  await page.locator(".frame, td").first().waitFor();
  await page.evaluate(painted);
  return (performance.now() - start) / 1000;
}

const browser = await launch();
const times = { open: [], invert: [] };
for (let round = 0; round < ROUNDS; round++) {
  const page = await browser.newPage();
  times.open.push(await seconds(page, () => page.goto(pageUrl(process.argv[2]))));
  const invert = page.locator("button", { hasText: "Invert" });
  if (await invert.count()) times.invert.push(await seconds(page, () => invert.click()));
  await page.close();
}
await browser.close();
console.log(...Object.values(times).map((all) => all.sort((a, b) => a - b)[ROUNDS >> 1] ?? ""));
