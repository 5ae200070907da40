// Prints what the real Node.js answers: node native.js '{"area":"basics"}'

import { runCases } from "./src/table.js";

const answers = await runCases(JSON.parse(process.argv[2]));
process.stdout.write(answers, () => process.exit());
