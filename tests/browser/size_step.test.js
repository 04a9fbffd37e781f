// The page of five commits, of which the last two have less code.
import { assertText, pageTest } from "./browser.js";

pageTest("the search that a step suggests follows its metric, in its direction", (page) =>
  assertText(page.locator("#trend"), /--bad \w+ --metric code\.text_bytes --improvement --build/),
);
