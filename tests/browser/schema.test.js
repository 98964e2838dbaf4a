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
const validate = new Ajv({ allowMatchingProperties: true }).compile(schema);

test("the schema takes every pinned and frozen file", () => {
  for (const folder of ["../../scenarios/pinned", "../scenario-files"]) {
    for (const name of readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".toml"))) {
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
    ["platform.name = 'zzz'", definitions.preset.anyOf[0].enum],
    ["platform = { name = 'docker', zzz = true }", keys(platform).filter((key) => key !== "name")],
  ]) {
    const text = `version = 1\nsubject = "late-reply/fixed"\n${line}\n`;
    assert.equal(validate(parse(text)), false, line);
    writeFileSync(join(folder, "a.toml"), text);
    const [{ error }] = JSON.parse(spawnSync(process.env.WINDDOWN, ["run", "--json", folder]).stdout);
    assert.deepEqual(new Set(error.message.split(/here are:? /)[1].split(", ")), new Set(names), line);
  }
});

test("the schema takes just the values that the loader takes", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "winddown-schema-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const ofSubjects = [
    ...["'Kubernetes'", "'cloud_run'", "'k8s'", "'docker grace=1s, pid-1=false'", "'docker zzz=1s'"].map((it) => `platform = ${it}`),
    ...["pre-stop = '1s'", "pid_1 = 'true'", "pid_1 = 'yes'", "stop_signal = 'int'", "stop_signal = 'SIGKILL'"].map(
      (it) => `platform = { name = 'Cloud_Run', ${it} }`,
    ),
    ...["0", "1.5s", "1m30s", "2 hours", "1wk", "5µs", "5", "5 parsecs", "1M", "1y", "-1s"].map((it) => `steps = { pass = '${it}' }`),
    ...["send", "preload"].map((key) => `queue.q.${key} = { body = 'a', within = '1s' }`),
    ...["'a.fifo'", "'a.b'", "'a b'", "a".repeat(81)].map((name) => `queue.${name} = {}`),
    ...["runs = 1", "seed = 1", "exhaustive = 1", "real_time = false"].map((it) => `mode = 'replay'\nsearch.${it}`),
    "queue.q.send = ''",
  ].map((rest) => `subject = "none"\n${rest}`);
  const ofCommands = [
    ...["1", "'1'", "[1, 255]", "256", "'256'", "-1"].map((it) => `exec.exit_code = ${it}`),
    ...["'1h'", "'0.5s'", "['1s']", "'0'", "'0s'", "'2h'", "'1d'"].map((it) => `exec.grace = ${it}`),
    ...["'ffmpeg'", "'any'", "'survives-sigkill'"].map((it) => `exec.child = 'a'\nexec.behaviour = ${it}`),
    ...["exec.messages = '1'", "exec.messages = 1001", "queue.q.receive_wait = '1s'", "queue.q.send = 'a'"].map(
      (it) => `exec.sqs = 'q'\n${it}`,
    ),
    ...["request = 'POST /a'", "request = '/a'", "health = '/a'", "health = 'a'"].map((it) => `exec.http = true\nexec.${it}`),
    ...["ready = 5", "ready = ''", "setup = ['true']", "setup = ['a', 'b']", "messages = 1", "request = 'GET /'"].map((it) => `exec.${it}`),
    ...["tcp = 'A=1'", "tcp = 'A'", "child = 'a/b'", "sqs = 'a b'", "allow_redelivery = false"].map((it) => `exec.${it}`),
    ...["platform = 'docker'", "search.exhaustive = 1", "search.seed = 1", "search.runs = 1"],
    "exec.second_signal = true\nexec.single_signal = true",
  ].map((rest) => `exec.command = "./none"\n${rest}`);
  for (const rest of [...ofSubjects, ...ofCommands, "exec.command = []", "exec.command = 'a b'"]) {
    const text = `version = 1\n${rest}\n`;
    writeFileSync(join(folder, "a.toml"), text);
    // The loader looks for the subject or the program last.
    const [{ error }] = JSON.parse(spawnSync(process.env.WINDDOWN, ["run", "--json", "--failures=off", folder]).stdout);
    assert.equal(validate(parse(text)), /unknown subject `none`|cannot start/.test(error.message), `${rest}: ${error.message}`);
  }
});
