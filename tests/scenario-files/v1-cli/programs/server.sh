# bash cannot listen, so the test binary is the server.
STOP_BY=$1 exec "$FROZEN_TESTS" --ignored --exact server::serve
