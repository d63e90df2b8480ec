// metascraper and sharp doing pagecover's default job, with a rule for each field that
// pagecover reports. Usage: node node_peer.js PAGES... --config F --work-dir D
const { createHash } = require("node:crypto");
const { createReadStream, mkdirSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { createInterface } = require("node:readline");
const metascraper = require("metascraper");
const sharp = require("sharp");

const AT_ONCE = 48;
const FIELDS = "author date description image lang publisher title url".split(" ");

const read = metascraper(FIELDS.map((field) => require("metascraper-" + field)()));
const folder = process.argv.at(-1);

async function picture(url) {
  const original = Buffer.from(await (await fetch(url)).arrayBuffer());
  const box = { width: 150, height: 150, fit: "inside" };
  const png = await sharp(original).rotate().resize(box).png().toBuffer();
  const key = createHash("sha256").update(png).digest("hex");
  writeFileSync(join(folder, key), png);
  return { url, renditions: [{ key }] };
}

async function answer({ url, body }) {
  try {
    const { title, image } = await read({ url, html: body, validateUrl: false });
    return { url, title, image: image && (await picture(image)) };
  } catch (error) {
    return { url, image: null, error: String(error) };
  }
}

async function work(file) {
  const running = new Set();
  const input = createReadStream(file, { highWaterMark: 2 ** 20 });
  for await (const line of createInterface({ input })) {
    if (!line) continue;
    const job = answer(JSON.parse(line)).then((document) => {
      process.stdout.write(JSON.stringify(document) + "\n");
      running.delete(job);
    });
    running.add(job);
    if (running.size >= AT_ONCE) await Promise.race(running);
  }
  await Promise.all(running);
}

async function main() {
  mkdirSync(folder);
  sharp.cache(false);
  sharp.concurrency(1);
  for (const file of process.argv.slice(2, -4)) await work(file);
}

main();
