// Starts the Chromium that $CHROMIUM names, with none of its own use of the network.
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export function launch() {
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
  ];
  return chromium.launch({ executablePath: process.env.CHROMIUM, args });
}

export function pageUrl(path) {
  return pathToFileURL(path).href;
}
