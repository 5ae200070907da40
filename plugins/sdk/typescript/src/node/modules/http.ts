import { HttpAgent, httpAgent } from "../http/agent.ts";
import { client } from "../http/request.ts";

export { METHODS, STATUS_CODES, maxHeaderSize } from "jco-std/http/constants.js";
export { validateHeaderName, validateHeaderValue } from "jco-std/http/headers.js";
export { HttpAgent as Agent, httpAgent as globalAgent };
export { IncomingMessage } from "../http/incoming.ts";
export { OutgoingMessage } from "../http/outgoing.ts";
export { ClientRequest } from "../http/request.ts";

export const { get, request } = client(httpAgent);
