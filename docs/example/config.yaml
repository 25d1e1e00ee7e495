mcp_servers:
  files:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem", "${workspaceFolder}"]
  tracker:
    url: https://tracker.example/mcp
    headers:
      Authorization: Bearer ${env:TRACKER_TOKEN}
