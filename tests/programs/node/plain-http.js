// Node's own server. `close()` leaves a connection open if it was busy at that moment, and a pool
// that closes beside the server fails the requests in flight.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const variant = process.argv[2];
let stopping = false;
let poolIsOpen = true;

const server = createServer(async (request, response) => {
  if (request.url === '/health') return response.end();
  await sleep(300);
  if (stopping && variant !== 'keep-alive') response.setHeader('connection', 'close');
  response.writeHead(poolIsOpen ? 200 : 500).end();
});
server.listen(process.env.PORT, 'localhost');

process.on('SIGTERM', () => {
  stopping = true;
  server.close(() => (poolIsOpen = false));
  if (variant === 'pool-first') poolIsOpen = false;
});
