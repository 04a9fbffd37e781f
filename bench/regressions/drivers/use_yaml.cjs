// Loads a document.
const yaml = require("js-yaml");

const text = require("fs").readFileSync(process.argv[2], "utf8");
for (let round = 0; round < 8; round++) yaml.load(text);
