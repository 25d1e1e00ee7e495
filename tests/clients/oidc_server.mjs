// An MCP server of the official SDK, behind the certified OAuth server oidc-provider.
// It prints its URL. A POST to /control changes `state`, and answers with it.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import Provider from "oidc-provider";

const state = {
  account: "alice", // who is at the browser
  token_seconds: 3600,
  is_down: false, // the token endpoint is
  holds_replies: false, // of the token endpoint, after it has rotated the refresh token
  scopes: ["wiki"], // that the MCP server asks for
  prompts: [], // the pages that the user was shown
  held: 0,
  logins: 0,
  refreshes: 0,
  refusals: 0,
  revoked_grants: 0,
  tokens: [],
  accounts_seen: [], // by the MCP server, one for each request
};

async function listen() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return [server, `http://127.0.0.1:${server.address().port}`];
}

const [issuerServer, issuer] = await listen();
const [mcpServer, origin] = await listen();
const resource = `${origin}/mcp`;
const metadataPath = "/.well-known/oauth-protected-resource/mcp";

const provider = new Provider(issuer, {
  scopes: ["openid", "offline_access", "wiki"],
  clockTolerance: 0,
  ttl: { AccessToken: () => state.token_seconds },
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: { getResourceServerInfo: (_, audience) => ({ scope: "wiki", audience }) },
  },
});
provider.on("grant.error", () => state.refusals++);
provider.on("grant.revoked", () => state.revoked_grants++);
provider.on("grant.success", ({ oidc, body }) => {
  state[oidc.params.grant_type === "refresh_token" ? "refreshes" : "logins"]++;
  state.tokens.push(body.access_token, body.refresh_token);
});

// A browser that has a session stays with its account, unless it is shown the login page.
async function consent({ req, res }) {
  const { params, prompt, session } = await provider.interactionDetails(req, res);
  state.prompts.push(prompt.name);
  if (prompt.name === "login")
    return provider.interactionResult(req, res, { login: { accountId: state.account } });
  const grant = new provider.Grant({ accountId: session.accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(params.resource, "wiki");
  return provider.interactionResult(req, res, { consent: { grantId: await grant.save() } });
}

provider.use(async (context, next) => {
  if (context.path.startsWith("/interaction/")) return context.redirect(await consent(context));
  if (context.path !== "/token") return next();
  if (state.is_down) return Object.assign(context, { status: 503, body: "<html>Down</html>" });
  await next();
  state.held++;
  while (state.holds_replies) await sleep(10);
  state.held--;
});
issuerServer.on("request", provider.callback());

async function serveMcp(request, response) {
  const bearer = request.headers.authorization?.replace("Bearer ", "");
  const token = bearer && (await provider.AccessToken.find(bearer));
  if (token?.aud !== resource) {
    const challenge = `Bearer resource_metadata="${origin}${metadataPath}"`;
    return response.writeHead(401, { "WWW-Authenticate": challenge }).end();
  }
  if (request.method !== "POST") return response.writeHead(405).end();
  state.accounts_seen.push(token.accountId);
  const server = new McpServer({ name: "wiki", version: "1" });
  server.registerTool("whoami", {}, () => ({ content: [{ type: "text", text: token.accountId }] }));
  const transport = new StreamableHTTPServerTransport({});
  await server.connect(transport);
  await transport.handleRequest(request, response);
}

mcpServer.on("request", async (request, response) => {
  const reply = (body) =>
    response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify(body));
  if (request.url === "/control") reply(Object.assign(state, await json(request)));
  else if (request.url === metadataPath)
    reply({ resource, authorization_servers: [issuer], scopes_supported: state.scopes });
  else await serveMcp(request, response);
});

console.log(resource);
