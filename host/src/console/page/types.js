// The shapes of the console's answers. Only the type checker reads this file.

/**
 * @typedef {object} State
 * @property {string} version
 * @property {string} folder
 * @property {string} settings_file
 * @property {string | null} settings_problem
 * @property {{ enabled: boolean, arguments: boolean, results: boolean }} history
 * @property {Plugin[]} plugins
 * @property {Approval[]} approvals
 * @property {string | null} approvals_problem
 */

/**
 * @typedef {object} Plugin
 * @property {string} name
 * @property {"component" | "process" | "remote" | "openapi" | null} kind
 * @property {"wasm" | "linux" | "unconfined" | "grants" | null} sandbox
 * @property {"serving" | "loading" | "failed" | "disabled" | "absent"} state
 * @property {string | null} problem Why it is down or, if it is serving, why a newer file is not.
 * @property {string | null} version
 * @property {string | null} digest
 * @property {boolean} pinned
 * @property {string | null} source
 * @property {string | null} [signer] Whose signature its file must have.
 * @property {string[]} granted Each completes "It may".
 * @property {string[]} ungranted Each completes "It asks to".
 * @property {string[]} notes
 * @property {string[]} scopes
 * @property {string[]} tools
 * @property {string[]} prompts
 * @property {string[]} resources
 * @property {string[]} templates
 * @property {string[]} skills
 * @property {boolean} has_update
 * @property {boolean} can_roll_back
 * @property {"listed" | "writes" | "all"} approve
 * @property {"operator" | "caller"} approver
 */

/**
 * @typedef {object} Approval
 * @property {string} id
 * @property {string} plugin
 * @property {string} tool
 * @property {string} caller
 * @property {string} time
 * @property {string} expires
 * @property {string} arguments_text
 */

/**
 * @typedef {object} Tool
 * @property {string} name The author's name for it.
 * @property {string | null} listed_as The name to call it by, unless it is hidden or not served.
 * @property {string} title
 * @property {string} description
 * @property {boolean} read_only
 * @property {boolean} hidden
 * @property {boolean} needs_approval
 * @property {string[]} scopes
 * @property {unknown} input_schema
 */

/** @typedef {{ time: string, text: string }} LogLine */
/** @typedef {{ text: string, remedy: unknown }} Denial */

/**
 * @typedef {object} Call
 * @property {"call"} type
 * @property {string} id
 * @property {string | null} parent
 * @property {string} caller
 * @property {string} plugin
 * @property {string} digest
 * @property {string} kind
 * @property {string} tool
 * @property {"ok" | "error" | "fault" | "refused" | "asked" | "task" | "cancelled"} outcome
 * @property {number} duration_ms
 * @property {string[]} origins
 * @property {Denial[]} denials
 * @property {string | null} failure
 * @property {string} [arguments]
 * @property {string} [result]
 */

/**
 * Calls that came in a flood, and were only counted.
 * @typedef {object} Unlisted
 * @property {"unlisted"} type
 * @property {string} caller
 * @property {string} plugin
 * @property {string} tool
 * @property {number} count
 * @property {number} failed
 * @property {number} duration_ms The total of all of them.
 */

/** @typedef {{ type: "change", action: string, plugin: string, by: string, details: string[] }} Change */
/** @typedef {{ type: "sign_in", reason: string, count: number }} FailedSignIn */

/**
 * @typedef {object} ApprovalStep
 * @property {"approval"} type
 * @property {"requested" | "approved" | "denied"} action
 * @property {string} approval
 * @property {string} plugin
 * @property {string} tool
 * @property {string} caller
 * @property {string | null} by
 */

/** @typedef {(Call | Unlisted | Change | ApprovalStep | FailedSignIn) & { time: string }} ActivityRecord */

/**
 * A record, with its time in milliseconds and its number in the order of arrival at the page.
 * @typedef {ActivityRecord & { at: number, serial: number }} Entry
 */

/** @typedef {{ change: "added" | "removed", line: string }} Difference */

/**
 * @typedef {object} Option
 * @property {string} name
 * @property {string} description
 * @property {string | null} default
 * @property {boolean} required
 * @property {boolean} is_set
 */

/**
 * @typedef {object} GrantRequest
 * @property {unknown} request
 * @property {string} text Completes "It asks to".
 * @property {string} reason
 * @property {"consent" | "folder" | "value" | "secret"} needs
 * @property {boolean} granted
 * @property {boolean} tried The plugin did not ask for this, but was refused it while it ran.
 */

/**
 * @typedef {object} Review
 * @property {string} name
 * @property {string | null} version
 * @property {string} digest
 * @property {string | null} runs
 * @property {string | null} failure
 * @property {boolean} has_hidden_text
 * @property {string | null} instructions
 * @property {{ noun: string, name: string, description: string }[]} offers
 * @property {Option[]} options
 * @property {GrantRequest[]} requests
 * @property {{ from: string | null, differences: Difference[] } | null} update
 * @property {string[]} renames
 */

/**
 * @typedef {object} Proposal
 * @property {string} token
 * @property {string} name
 * @property {string[]} granted
 * @property {string[]} declined
 * @property {string[]} warnings
 * @property {Difference[]} edit
 */

/** @typedef {{ message: string, needs_review?: boolean }} Outcome */

/**
 * One section of the page. Its node is kept while another is shown, so that nothing typed into it is lost.
 * @typedef {object} View
 * @property {HTMLElement} node
 * @property {(path: string[]) => void} enter Is given what follows the section's name in the address.
 * @property {(state: State) => void} update Is called after each poll, while the section is shown.
 */

export {};
