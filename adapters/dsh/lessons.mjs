// A DSH plugin that hands the agent the lessons that match a tool call, with the call's result.
// `clinic install hook` writes it. DSH turns an exception here into the tool's result, so whatever
// goes wrong, the result passes through as it is.

import { exec } from "node:child_process";
import { randomUUID } from "node:crypto";

export const name = "clinic-lessons";

const COMMAND = "clinic hook";
const TIMEOUT_MS = 5000;

export function apply(ctx) {
  ctx.on("tools/post-execute", async (call, _result, next) => {
    const decision = await next();
    try {
      const text = await lessonsFor(call);
      if (!text) return decision;
      const message = {
        id: randomUUID(),
        role: "user",
        content: [{ type: "text", text }],
        source: sourceIn(call.agent.session),
      };
      return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), message] };
    } catch {
      return decision;
    }
  });
}

// Each log format has its own form. With the wrong one, an upgrade can refuse to open the session.
function sourceIn(session) {
  const isOld = session.header?.version < 4;
  return isOld ? { kind: "plugin", plugin: name } : { kind: `plugin:${name}` };
}

async function lessonsFor(call) {
  const { session } = call.agent;
  const event = JSON.stringify({
    session_id: session.id,
    cwd: session.header?.cwd ?? process.cwd(),
    tool_name: call.name,
    tool_input: call.arguments,
  });
  const answer = await new Promise((resolve) => {
    const options = { timeout: TIMEOUT_MS, windowsHide: true };
    const hook = exec(COMMAND, options, (_error, output) => resolve(output));
    hook.stdin.on("error", () => {}); // it may end without reading, which would crash DSH
    hook.stdin.end(event);
  });
  return answer && JSON.parse(answer).hookSpecificOutput.additionalContext;
}
