// Starts the Chromium or Firefox that $BROWSER_PATH names, with none of its own use of the network; or joins
// the one that server.js has started, if $BROWSER_ENDPOINT is set.
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

const executablePath = process.env.BROWSER_PATH;
const isFirefox = /firefox[^/]*$/.test(executablePath);

export const browserType = isFirefox ? firefox : chromium;
export const launchOptions = isFirefox
  ? {
      executablePath,
      // The distribution's build, driven by WebDriver BiDi, and not Playwright's patched one.
      channel: "moz-firefox",
      firefoxUserPrefs: { "network.dns.disabled": true },
    }
  : {
      executablePath,
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
      ],
    };

export function launch() {
  const endpoint = process.env.BROWSER_ENDPOINT;
  return endpoint ? browserType.connect(endpoint) : browserType.launch(launchOptions);
}

export function pageUrl(path) {
  return pathToFileURL(path).href;
}
