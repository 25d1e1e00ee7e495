// Usage: node echo_server.mjs PORT [CERTIFICATE KEY]
// The least that a streamable HTTP server can do, so that the time goes to the bridge. Like the
// official SDK, it answers in a stream of events and keeps a GET stream open.
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";

const [port, certificate, key] = process.argv.slice(2);
const tools = Array.from({ length: 20 }, (_, number) => ({
  name: `tool${number}`,
  description: "Gives back its text. ".repeat(10),
  inputSchema: { type: "object", properties: { text: { type: "string" } } },
}));
const stream = { "Content-Type": "text/event-stream", "Mcp-Session-Id": "one" };

function resultFor({ method, params }) {
  if (method === "tools/list") return { tools };
  if (method === "tools/call") return { content: [{ type: "text", text: params.arguments.text }] };
  const serverInfo = { name: "echo", version: "1" };
  return { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo };
}

function answer(message, response) {
  if (message.id === undefined) return response.writeHead(202).end();
  const data = JSON.stringify({ jsonrpc: "2.0", id: message.id, result: resultFor(message) });
  response.writeHead(200, stream).end(`event: message\ndata: ${data}\n\n`);
}

function serve(request, response) {
  if (request.url !== "/mcp") return response.writeHead(404).end();
  if (request.method === "GET") return response.writeHead(200, stream).flushHeaders();
  if (request.method !== "POST") return response.end();
  const parts = [];
  request.on("data", (part) => parts.push(part));
  request.on("end", () => answer(JSON.parse(Buffer.concat(parts)), response));
}

const tls = certificate && { cert: readFileSync(certificate), key: readFileSync(key) };
(tls ? https.createServer(tls, serve) : http.createServer(serve)).listen(port, "127.0.0.1");
