// Renders Markdown.
const { marked } = require("./marked.cjs");

const text = require("fs").readFileSync(process.argv[2], "utf8").repeat(4);
for (let round = 0; round < 2; round++) marked.parse(text);
