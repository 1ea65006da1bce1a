/** Bundles the example page with a protocol file, and serves it on localhost. Its reports go to `geoldp serve`. */

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { context } from "esbuild";

const [protocolFile, collector = "http://127.0.0.1:8080/reports", port = "8000"] = process.argv.slice(2);
if (!protocolFile || !URL.canParse(collector)) {
  console.error("Usage: npm run example -- PROTOCOL_FILE [COLLECTOR_URL [PORT]]");
  console.error("The inbox is given to the collector: geoldp serve --inbox DIR --allow-origin PAGE_URL");
  process.exit(2);
}

const bundler = await context({
  absWorkingDir: fileURLToPath(new URL("../..", import.meta.url)),
  entryPoints: {
    index: "example/index.html",
    app: "example/app.ts",
    // npm runs a script in the package's folder, and INIT_CWD is where the user stood.
    protocol: resolve(process.env.INIT_CWD ?? "", protocolFile),
  },
  loader: { ".html": "copy", ".json": "copy" },
  define: { COLLECTOR_URL: JSON.stringify(collector) },
  bundle: true,
  splitting: true,
  format: "esm",
  outdir: "build/site",
  write: false,
});
await bundler.rebuild().catch(() => process.exit(1));
const served = await bundler.serve({ host: "127.0.0.1", port: Number(port) });
console.log(`Open http://127.0.0.1:${served.port}/ and check in. Reports go to ${collector}`);
