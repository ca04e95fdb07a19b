// A channel on the reference SDK. `push` sends notifications, and `asked` gives the next question that was relayed.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const experimental = Object.fromEntries(process.argv.slice(2).map((name) => [name, {}]));
const server = new Server({ name: "chat", version: "1" }, { capabilities: { experimental, tools: {} } });
const questions = [];

server.fallbackNotificationHandler = async ({ method, params }) => {
  if (method === "notifications/claude/channel/permission_request") questions.push(params);
};
server.fallbackRequestHandler = async ({ method, params }) => {
  if (method === "tools/list") return { tools: [] };
  for (const each of params.arguments.all ?? []) await server.notification({ method: params.arguments.method, params: each });
  while (params.name === "asked" && !questions.length) await new Promise((resolve) => setTimeout(resolve, 10));
  return { content: [{ type: "text", text: JSON.stringify(params.name === "asked" ? questions.shift() : questions) }] };
};
await server.connect(new StdioServerTransport());
