/** From the manifest that the host has made of the server's listing, in the JSON that it stores one in, to the WIT's. */

import { type JsonObject, extra } from "../json.ts";
import type * as wit from "../wit.ts";

type Definition = JsonObject & { name: string; title?: string; description?: string };
type Secret = { origin: string; header: string; prefix: string; stand_in?: string };

export interface HostsManifest {
  version: string;
  instructions: string | null;
  runs: string;
  offer: {
    tools: { definition: Definition; task: wit.TaskSupport }[];
    resources: (Definition & { uri: string; mimeType?: string })[];
    templates: { definition: Definition & { uriTemplate: string; mimeType?: string } }[];
    prompts: (Definition & { arguments: (Definition & { required: boolean })[] })[];
  };
  options: { name: string; description: string; default: string | null; required: boolean }[];
  requests: { access: Record<string, string | Secret>; reason: string }[];
}

function common({ name, title, description, ...rest }: Definition): wit.Common {
  return { name, title, description, extra: extra(rest) };
}

function offerOf({ tools, resources, templates, prompts }: HostsManifest["offer"]): wit.Offer {
  return {
    tools: tools.map(({ definition: { inputSchema, outputSchema, ...rest }, task }) => ({
      ...common(rest),
      inputSchema: JSON.stringify(inputSchema),
      outputSchema: JSON.stringify(outputSchema),
      task,
    })),
    resources: resources.map(({ uri, mimeType, ...rest }) => ({ ...common(rest), uri, mimeType })),
    templates: templates.map(({ definition: { uriTemplate, mimeType, ...rest } }) => ({ ...common(rest), uriTemplate, mimeType, listable: false })),
    prompts: prompts.map(({ arguments: given, ...rest }) => ({
      ...common(rest),
      arguments: given.map(({ name, description, required, ...more }) => ({ name, description, required, extra: extra(more) })),
    })),
    skills: [],
  };
}

export function toManifest({ version, instructions, runs, offer, options, requests }: HostsManifest): wit.Manifest {
  const inRecord: wit.Manifest["requests"] = [];
  const added = [];
  for (const { access, reason } of requests) {
    const [tag, val] = Object.entries(access)[0] as [string, string];
    if (["read", "write", "net", "env", "allow"].includes(tag)) inRecord.push({ access: { tag, val } as wit.Access, reason });
    // A component has no sockets, and its limits are the operator's alone.
    else if (tag === "secret" || tag === "reveal") added.push({ ...access, reason });
  }
  return {
    version,
    instructions: instructions ?? undefined,
    offer: offerOf(offer),
    options: options.map((option) => ({ ...option, defaultValue: option.default ?? undefined })),
    requests: inRecord,
    extra: extra({ runs, requests: added }),
  };
}
