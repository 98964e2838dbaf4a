// Servers whose answers could make a search look better or worse than it is. Each has a second
// argument, `fixed`, with which it drains at the first SIGTERM and leaves a second one to kill it.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const [variant, fixed] = process.argv.slice(2);
let isWarm = !variant.startsWith('cold');
setTimeout(() => (isWarm = true), 1000);

const server = createServer(async (request, response) => {
  const isProbe = request.url === '/health';
  if (isProbe && variant === 'cold-without-probe') return response.writeHead(404).end();
  if (variant === 'broken') return response.writeHead(500).end();
  if (!isWarm) return response.writeHead(503).end();
  if (isProbe || variant === 'quick') return response.end();
  if (variant === 'locked') return response.writeHead(401).end();
  response.setHeader('connection', 'close');
  if (variant === 'unframed') {
    response.removeHeader('transfer-encoding');
    response.write('the first half, ');
  }
  await sleep(300);
  response.end('the rest');
});
server.listen(process.env.PORT, 'localhost');

if (fixed) process.once('SIGTERM', () => server.close());
