// Nest behind http-graceful-shutdown. With `enableShutdownHooks()` too, SIGTERM has two owners
// and the hooks run twice. With `development: true`, connections are reset and no hook runs.
import 'reflect-metadata';
import { setTimeout as sleep } from 'node:timers/promises';
import { Controller, Get, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import gracefulShutdown from 'http-graceful-shutdown';

const variant = process.argv[2];

class Orders {
  async list() {
    await sleep(200);
    return [];
  }

  async onModuleDestroy() {
    console.log('flushing metrics');
    await sleep(300);
  }

  onApplicationShutdown() {
    console.log('database closed');
  }
}
Get()(Orders.prototype, 'list', Object.getOwnPropertyDescriptor(Orders.prototype, 'list'));
Controller()(Orders);

class App {}
Module({ controllers: [Orders] })(App);

const app = await NestFactory.create(App, { logger: ['error'] });
if (variant === 'two-owners') app.enableShutdownHooks();
gracefulShutdown(app.getHttpServer(), {
  development: variant === 'development',
  onShutdown: () => app.close(),
});
await app.listen(process.env.PORT, '127.0.0.1');
