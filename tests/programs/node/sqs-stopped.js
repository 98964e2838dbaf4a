// sqs-consumer's `stopped` event fires at once unless `pollingCompleteWaitTimeMs` is set,
// so a worker that exits on it cuts off the running handler.
import { setTimeout as sleep } from 'node:timers/promises';
import { Consumer } from 'sqs-consumer';

const fixed = process.argv[2] === 'fixed';

const consumer = Consumer.create({
  queueUrl: process.env.QUEUE_URL,
  waitTimeSeconds: 5,
  pollingCompleteWaitTimeMs: fixed ? 8000 : 0,
  handleMessage: async (message) => {
    console.log(`handling ${message.Body}`);
    await sleep(200);
    return message;
  },
});
consumer.on('error', (error) => console.error(error.message));
consumer.on('stopped', () => process.exit(0));
process.on('SIGTERM', () => consumer.stop());
consumer.start();
