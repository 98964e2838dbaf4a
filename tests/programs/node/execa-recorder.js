// With `killSignal: 'SIGINT'`, execa 8.0.1 sends no SIGKILL to a child that ignores the signal.
// 9.0.0 does.
const version = process.argv[2];
const { execa } = await import(`execa-${version}`);

const recorder = execa('recorder', { killSignal: 'SIGINT', forceKillAfterDelay: 300, reject: false });
process.on('SIGTERM', () => {
  if (version === '8.0.1') recorder.kill('SIGINT', { forceKillAfterTimeout: 300 });
  else recorder.kill();
});
const { exitCode, signal } = await recorder;
console.log(`recorder ended with ${signal ?? exitCode}`);
