// @nestjs/core 9.2.1 removes its listener as shutdown begins, so a second SIGTERM kills the
// process in mid-hook. 9.3.0 ignores the repeat.
require('reflect-metadata');
const { setTimeout: sleep } = require('node:timers/promises');
const { Module } = require('@nestjs/common');
const { NestFactory } = require(`@nestjs/core-${process.argv[2]}`);

class App {
  async onApplicationShutdown() {
    console.log('flushing');
    await sleep(300);
    console.log('flushed');
  }
}
Module({})(App);

NestFactory.createApplicationContext(App, { logger: ['error'] }).then((app) => {
  app.enableShutdownHooks();
  setInterval(() => {}, 60_000);
  console.log('started');
});
