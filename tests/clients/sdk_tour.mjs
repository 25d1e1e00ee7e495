// Usage: node sdk_tour.mjs COMMAND...
// The official SDK's client uses each feature of the reference server, and prints what it got.
import { execFileSync } from "node:child_process";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, ...args] = process.argv.slice(2);
const capabilities = { roots: { listChanged: true }, elicitation: {}, sampling: {} };
const client = new Client(
  { name: "sdk", version: "1" },
  { capabilities, versionNegotiation: { mode: "auto" } },
);
const seen = { progress: [] };
client.setRequestHandler("roots/list", () => ({ roots: [{ uri: "file:///tour", name: "tour" }] }));
client.setRequestHandler("elicitation/create", ({ params }) => {
  seen.question = params;
  return { action: "accept", content: { name: "Ada" } };
});
const transport = new StdioClientTransport({ command, args, env: process.env });
await client.connect(transport);

seen.greeting = [client.getServerVersion(), client.getServerCapabilities(), client.getInstructions()];
await client.setLoggingLevel("error");
seen.tools = await client.listTools();
seen.prompts = await client.listPrompts();
seen.resources = await client.listResources();
seen.templates = await client.listResourceTemplates();
const children = execFileSync("cat", [`/proc/${transport.pid}/task/${transport.pid}/children`]);

const call = (name, given = {}, options) => client.callTool({ name, arguments: given }, options);
seen.sum = await call("get-sum", { a: 1, b: 2 });
seen.resource = await client.readResource({ uri: seen.resources.resources[0].uri });
seen.prompt = await client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } });
// The SDK may drop the last step, which arrives together with the result.
const onprogress = (step) => step.progress < 3 && seen.progress.push(step);
seen.long = await call("trigger-long-running-operation", { duration: 0.9, steps: 3 }, { onprogress });
seen.roots = await call("get-roots-list");
seen.elicited = await call("trigger-elicitation-request");
console.log(JSON.stringify({ seen, hadChild: children.length > 0 }));
await client.close();
