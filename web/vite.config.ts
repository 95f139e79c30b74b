import { defineConfig } from "vite";

// src/api/http/console.c embeds the files by these names.
export default defineConfig({
  base: "./",
  build: {
    modulePreload: false,
    assetsInlineLimit: 0,
    rolldownOptions: { output: { entryFileNames: "console.js", assetFileNames: "console[extname]" } },
  },
});
