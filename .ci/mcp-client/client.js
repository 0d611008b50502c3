// Drives an MCP server with the official TypeScript SDK, and prints what it saw as JSON.
// Usage: node client.js PROGRAM|URL < calls.json, where each call is {tool, arguments} and "$ID" is the last plan made.
// A URL is a gateway's, and takes the token in PLANLEDGER_TOKEN. A call of a tool that is not offered gets null.
// A call may have `before`, a URL to fetch first.
import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";

const calls = await json(process.stdin);
const seen = { tools: [], prompts: {}, answers: [], questions: [] };

const client = new Client({ name: "planledger-ci", version: "1" }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
  seen.questions.push(params.message);
  return { action: "accept", content: { confirm: "approve" } };
});
const server = process.argv[2];
const headers = { Authorization: `Bearer ${process.env.PLANLEDGER_TOKEN}` };
await client.connect(
  /^https?:/.test(server)
    ? new StreamableHTTPClientTransport(new URL(server), { requestInit: { headers } })
    : new StdioClientTransport({ command: server, args: ["mcp"], env: process.env }),
);

const validators = {};
for (const tool of (await client.listTools()).tools) {
  seen.tools.push(tool.name);
  validators[tool.name] = new AjvJsonSchemaValidator().getValidator(tool.inputSchema);
}
for (const { name, arguments: takes } of (await client.listPrompts()).prompts) {
  const { messages } = await client.getPrompt({ name, arguments: { [takes[0].name]: "build 103" } });
  seen.prompts[name] = messages[0].content.text;
}

let planId = "";
for (const call of calls) {
  if (!validators[call.tool]) {
    seen.answers.push(null);
    continue;
  }
  if (call.before) await fetch(call.before);
  const args = JSON.parse(JSON.stringify(call.arguments).replaceAll("$ID", planId));
  const { structuredContent, isError } = await client.callTool({ name: call.tool, arguments: args });
  planId = structuredContent.planId ?? planId;
  seen.answers.push({ fitsSchema: validators[call.tool](args).valid, isError, error: structuredContent.error });
}

await client.close();
console.log(JSON.stringify(seen));
