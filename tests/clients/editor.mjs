// Usage: editor.mjs URL   Opens VS Code in Chromium, and answers each line of stdin with one:
// `list` with the names under "MCP: List Servers", and `start NAME` with "started".
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
const page = await browser.newPage();
await page.goto(process.argv[2]);
await page.waitForSelector(".explorer-folders-view", { timeout: 120000 });

const rows = page.locator(".quick-input-list .label-name");
const choose = (text) => rows.getByText(text, { exact: true }).first().click();

async function openList() {
  await page.keyboard.press("Escape");
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(">MCP: List Servers");
  await choose("MCP: List Servers");
  await page.getByPlaceholder("Select an MCP Server").waitFor();
}

async function list() {
  await openList();
  return JSON.stringify(await rows.allInnerTexts());
}

// Until its extension host is up, VS Code drops the request.
async function start(name) {
  await openList();
  await choose(name);
  const action = rows.getByText(/^(Start|Stop) Server$/).first();
  if ((await action.innerText()) === "Stop Server") return "started";
  await action.click();
  const discovery = page.getByText("Discovered").first().waitFor({ timeout: 15000 });
  return discovery.then(() => "started", () => start(name));
}

for await (const line of createInterface({ input: process.stdin })) {
  const [verb, name] = line.split(" ");
  console.log(await { list, start }[verb](name));
}
await browser.close();
