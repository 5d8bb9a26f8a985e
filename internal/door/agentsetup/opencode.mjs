// Written by `actiond hook install --agent opencode`, which replaces any change. It acts only where you have run that.
import { execFile } from "node:child_process";

const [program, ...args] = ["actiond"];

/**
 * @typedef {{to_agent?: string, to_user?: string}} Reply
 * @typedef {{sessionID: string, agent?: string, model?: {providerID: string, modelID: string}}} Prompt
 * @typedef {{
 *   session: {
 *     get(request: {path: {id: string}}): Promise<{data?: {parentID?: string}}>,
 *     promptAsync(request: {path: {id: string}, body: object}): Promise<unknown>,
 *   },
 *   tui: {showToast(request: {body: object}): Promise<unknown>},
 * }} Client
 */

/** @param {{client: Client, directory: string}} context */
export const Actiond = async ({ client, directory }) => {
  /** @type {Map<string, Prompt>} The turns under way. A subagent has none: its work is its parent's. */
  const turns = new Map();

  /** @type {(event: string, session: string, tool?: string) => Promise<Reply>} */
  const ask = (event, session, tool) =>
    new Promise((resolve) => {
      const hook = execFile(program, args, (error, output) => {
        try {
          resolve(error ? { to_user: `actiond: nothing was checked: ${error.message}` } : JSON.parse(output || "{}"));
        } catch {
          resolve({ to_user: "actiond: nothing was checked, as its reply cannot be read" });
        }
      });
      hook.stdin?.on("error", () => {}); // the callback hears of it too
      hook.stdin?.end(JSON.stringify({ hook_event_name: event, session_id: session, cwd: directory, tool_name: tool }));
    });

  /** @param {Prompt} turn */
  const judge = async ({ sessionID, agent, model }) => {
    const reply = await ask("session.idle", sessionID);
    if (reply.to_user) {
      await client.tui.showToast({ body: { message: reply.to_user, variant: "warning", duration: 30000 } });
    }
    if (reply.to_agent) {
      const parts = [{ type: "text", text: reply.to_agent }];
      await client.session.promptAsync({ path: { id: sessionID }, body: { agent, model, parts } });
    }
  };

  return {
    /** @param {Prompt} prompt */
    "chat.message": async (prompt) => {
      const session = await client.session.get({ path: { id: prompt.sessionID } });
      if (!session.data?.parentID) {
        turns.set(prompt.sessionID, prompt);
        await ask("chat.message", prompt.sessionID);
      }
    },

    /** @type {(call: {sessionID: string, tool: string}, result: {output?: unknown}) => Promise<void>} */
    "tool.execute.after": async (call, result) => {
      if (turns.has(call.sessionID) && typeof result?.output === "string") {
        const reply = await ask("tool.execute.after", call.sessionID, call.tool);
        result.output += reply.to_agent ? `\n\n${reply.to_agent}` : "";
      }
    },

    /** @param {{event: {type: string, properties: {sessionID: string, error?: {name: string}}}}} news */
    event: async ({ event: { type, properties } }) => {
      const turn = turns.get(properties?.sessionID);
      const isAborted = type === "session.error" && properties.error?.name === "MessageAbortedError";
      if (type === "session.idle" || isAborted) {
        turns.delete(properties.sessionID);
      }
      if (type === "session.idle" && turn) {
        await judge(turn);
      }
    },
  };
};
