// The JSON Schema and the loader must agree.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import Ajv from "ajv";
import { parse } from "smol-toml";

const schema = JSON.parse(readFileSync("../../docs/scenario.schema.json", "utf8"));
const validate = new Ajv().compile(schema);

test("the schema takes every pinned and frozen file", () => {
  for (const folder of ["../../scenarios/pinned", "../scenario-files/v1"]) {
    for (const name of readdirSync(folder)) {
      assert.ok(validate(parse(readFileSync(join(folder, name), "utf8"))), `${name}: ${JSON.stringify(validate.errors)}`);
    }
  }
});

test("the schema refuses an unknown name, and knows the same names as the loader", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "winddown-schema-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const { properties, definitions } = schema;
  const keys = (table) => Object.keys(table.properties);
  const platform = properties.platform.anyOf[1];
  for (const [line, names] of [
    ["zzz = 1", keys(schema)],
    ["search.zzz = 1", keys(properties.search)],
    ["expect.zzz = 1", keys(properties.expect)],
    ["steps = [{ zzz = 1 }]", definitions.step.anyOf.slice(1).flatMap(keys)],
    ["queue.q.zzz = 1", keys(definitions.queue)],
    ["queue.q.send = [{ zzz = 1 }]", keys(definitions.message.anyOf[1])],
    ["queue.q.faults = 'zzz'", definitions.fault.enum],
    ["process.p.zzz = 1", keys(definitions.process)],
    ["process.p.behaviour = 'zzz'", definitions.behaviour.enum],
    ["platform.name = 'zzz'", platform.properties.name.enum],
    ["platform = { name = 'docker', zzz = true }", keys(platform).filter((key) => key !== "name")],
  ]) {
    const text = `version = 1\nsubject = "late-reply/fixed"\n${line}\n`;
    assert.equal(validate(parse(text)), false, line);
    writeFileSync(join(folder, "a.toml"), text);
    const [{ error }] = JSON.parse(spawnSync(process.env.WINDDOWN, ["run", "--json", folder]).stdout);
    assert.deepEqual(new Set(error.message.split(/here are:? /)[1].split(", ")), new Set(names), line);
  }
});
