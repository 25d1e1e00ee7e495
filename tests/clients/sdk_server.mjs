// Usage: node sdk_server.mjs PORT CERTIFICATE KEY
// The official SDK's server of 2026-07-28, which refuses the handshake, over HTTP/2.
import { readFileSync } from "node:fs";
import { createSecureServer } from "node:http2";
import { Readable } from "node:stream";

import { McpServer, createMcpHandler, fromJsonSchema } from "@modelcontextprotocol/server";

const [port, certificate, key] = process.argv.slice(2);
const properties = { region: { type: "string", "x-mcp-header": "Region" } };

function makeServer() {
  const server = new McpServer({ name: "sdk", version: "1" });
  const inputSchema = fromJsonSchema({ type: "object", properties });
  server.registerTool("where", { inputSchema }, ({ region }) => ({
    content: [{ type: "text", text: region }],
  }));
  return server;
}

const handler = createMcpHandler(makeServer, { legacy: "reject" });

async function serve(request, response) {
  const headers = Object.entries(request.headers).filter(([name]) => !name.startsWith(":"));
  const body = request.method === "POST" ? Readable.toWeb(request) : undefined;
  const options = { method: request.method, headers, body, duplex: "half" };
  const reply = await handler.fetch(new Request(`https://127.0.0.1:${port}/mcp`, options));
  const replied = [...reply.headers].filter(([name]) => name !== "connection");
  response.writeHead(reply.status, Object.fromEntries(replied));
  for await (const part of reply.body ?? []) response.write(part);
  response.end();
}

const tls = { cert: readFileSync(certificate), key: readFileSync(key) };
createSecureServer(tls, serve).listen(port, "127.0.0.1");
