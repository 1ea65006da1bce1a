/** What the client adds to an app: minified by esbuild, then gzipped. */

import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const TARGET_KB = 100;
const USED = "BudgetExhausted, Device, indexedDbStorage, Outbox, Protocol";
const APPS: Record<string, string[]> = {
  "Labels, buckets or districts": [],
  H3: ["h3"],
  Shuffled: ["hpke"],
  "H3, shuffled": ["h3", "hpke"],
  "Shuffled, without Web Crypto": ["hpke-js"],
  "H3, shuffled, without Web Crypto": ["h3", "hpke-js"],
};

/** The gzipped size of the files that are fetched for an app that comes to use these libraries. */
async function kilobytes(contents: string, splitting: boolean, libraries: string[]): Promise<number> {
  const { outputFiles, metafile } = await build({
    stdin: { contents, resolveDir: process.cwd() },
    bundle: true,
    minify: true,
    format: "esm",
    splitting,
    outdir: "out",
    write: false,
    metafile: true,
  });
  const entries = ["<stdin>", ...libraries.map((library) => `dist/${library}.js`)];
  const fetched = new Set(
    Object.keys(metafile.outputs).filter((path) => entries.includes(metafile.outputs[path]!.entryPoint!)),
  );
  for (const path of fetched) {
    for (const { path: other, kind } of metafile.outputs[path]!.imports)
      if (kind === "import-statement") fetched.add(other);
  }
  const files = outputFiles.filter(({ path }) => [...fetched].some((name) => path.endsWith(name)));
  return files.reduce((sum, file) => sum + gzipSync(file.contents, { level: 9 }).length / 1000, 0);
}

console.log(
  "\n| the app's protocols | `geoldp`, split: kB fetched | `geoldp/core`, one file: kB |\n| --- | --- | --- |",
);
for (const [name, libraries] of Object.entries(APPS)) {
  const imports = libraries.map((library) => `export * from "geoldp/${library}";`).join("");
  const sizes = [
    await kilobytes(`export { ${USED} } from "geoldp";`, true, libraries),
    await kilobytes(`export { ${USED} } from "geoldp/core"; ${imports}`, false, libraries),
  ];
  console.log(
    `| ${name} | ${sizes.map((size) => size.toFixed(1)).join(" | ")} |${Math.max(...sizes) < TARGET_KB ? "" : " over"}`,
  );
}
