// Keeps one browser for many tests, as starting one costs more than most of them do. Prints its endpoint, and
// ends when its input does.
import { browserType, launchOptions } from "./launch.js";

const server = await browserType.launchServer({ ...launchOptions, host: "127.0.0.1" });
console.log(server.wsEndpoint());
process.stdin.on("end", () => server.close()).resume();
