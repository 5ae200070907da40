import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const PAGE = "host/src/console/page/**";

export default defineConfig(
  globalIgnores(["**/target/", "**/.toolbay/", "**/.venv/"]),
  js.configs.recommended,
  typescript.configs.recommended,
  { ignores: [PAGE], languageOptions: { globals: globals.node } },
  // The console's tests hand functions to the browser.
  { files: [`${PAGE}/*.js`, "tests/console/*.mjs"], languageOptions: { globals: globals.browser } },
);
