// The page of a Go program whose peak memory grew.
import { assertText, pageTest } from "./browser.js";

pageTest("the verdict says why the memory has no cause", (page) =>
  assertText(page.locator(".verdict"), /The memory cannot be traced to functions: .*Go's heap/),
);
