// sqs-consumer's `stop({ abort: true })` also aborts the deletes of finished work, and
// `abort: false` waits out a 20 s poll. The fix aborts only while no message is in flight.
import { setTimeout as sleep } from 'node:timers/promises';
import { Consumer } from 'sqs-consumer';

let inFlight = 0;
const shouldAbort = {
  always: () => true,
  never: () => false,
  fixed: () => inFlight === 0,
}[process.argv[2]];

const consumer = Consumer.create({
  queueUrl: process.env.QUEUE_URL,
  handleMessage: async (message) => {
    await sleep(200);
    console.log(`finished ${message.Body}`);
    return message;
  },
});
consumer.on('message_received', () => (inFlight += 1));
consumer.on('response_processed', () => (inFlight = 0));
consumer.on('error', (error) => console.error(error.message));
process.on('SIGTERM', () => consumer.stop({ abort: shouldAbort() }));
consumer.start();
