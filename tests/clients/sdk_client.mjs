// Usage: node sdk_client.mjs ROOT COMMAND...
// The official SDK's client, which probes for the protocol. It prints its server's tools.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [root, command, ...args] = process.argv.slice(2);
const capabilities = root ? { roots: {} } : {};
const client = new Client(
  { name: "sdk", version: "1" },
  { capabilities, versionNegotiation: { mode: "auto" } },
);
if (root) client.setRequestHandler("roots/list", () => ({ roots: [{ uri: root }] }));
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
console.log(JSON.stringify((await client.listTools()).tools.map((tool) => tool.name)));
await client.close();
