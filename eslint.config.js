import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

export default defineConfig([
  // These scripts are older than the linter. Every other one must pass.
  globalIgnores(["core/sgdlab/ui/static/{charts,legend,page,player,plot,scrubber}.js"]),
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
]);
