/** An agent only keeps its options: the host pools the connections, and decides on proxies and certificates. */

import { EventEmitter } from "node:events";

export interface Agent extends EventEmitter {
  protocol: string;
  options: { timeout?: number };
}

/** Older packages inherit from it with `Agent.call(this)`, so it is no class. */
function agentFor(protocol: string, defaultPort: number, parent: typeof EventEmitter): new (options?: object) => Agent {
  function Agent(this: Agent | undefined, options: { keepAlive?: boolean; maxSockets?: number } = {}): Agent {
    const agent: Agent = this instanceof Agent ? this : Object.create(Agent.prototype);
    Reflect.apply(EventEmitter, agent, []);
    const { keepAlive = false, maxSockets = Infinity } = options;
    const pools = { requests: {}, sockets: {}, freeSockets: {} };
    return Object.assign(agent, { options: { ...options }, protocol, defaultPort, keepAlive, maxSockets }, pools);
  }
  Object.assign(Object.setPrototypeOf(Agent.prototype, parent.prototype), { destroy(): void {} });
  return Agent as never;
}

export const HttpAgent = agentFor("http:", 80, EventEmitter);
export const HttpsAgent = agentFor("https:", 443, HttpAgent as never);
export const httpAgent = new HttpAgent({ keepAlive: true });
export const httpsAgent = new HttpsAgent({ keepAlive: true });
