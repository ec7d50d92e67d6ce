"""The assistant, and the tools and proposals that it shares with the MCP server."""
