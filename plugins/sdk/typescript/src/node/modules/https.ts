import { HttpsAgent, httpsAgent } from "../http/agent.ts";
import { client } from "../http/request.ts";

export { HttpsAgent as Agent, httpsAgent as globalAgent };

export const { get, request } = client(httpsAgent);
