// @nestjs/bullmq closes its workers in `onApplicationShutdown`. A database that closes in the same
// phase can go first, and the running job ends as failed. The fix drains the worker a phase earlier.
import 'reflect-metadata';
import { setTimeout as sleep } from 'node:timers/promises';
import { BullModule, Processor, WorkerHost } from '@nestjs/bullmq';
import { Inject, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';

const fixed = process.argv[2] === 'fixed';

class Database {
  open = true;

  query() {
    if (!this.open) throw new Error('the pool is closed');
  }

  onApplicationShutdown() {
    this.open = false;
    console.log('database closed');
  }
}

class Invoices extends WorkerHost {
  constructor(database) {
    super();
    this.database = database;
  }

  async process(job) {
    console.log(`job ${job.id} started`);
    await sleep(300);
    this.database.query();
    console.log(`job ${job.id} saved`);
  }

  async beforeApplicationShutdown() {
    if (fixed) await this.worker.close();
  }
}
Inject(Database)(Invoices, undefined, 0);
Processor('invoices')(Invoices);

class App {}
Module({
  imports: [
    BullModule.forRoot({ connection: { host: '127.0.0.1', port: Number(process.env.REDIS_PORT) } }),
    BullModule.registerQueue({ name: 'invoices' }),
  ],
  providers: [Database, Invoices],
})(App);

const app = await NestFactory.createApplicationContext(App, { logger: ['error'] });
app.enableShutdownHooks();
