# Starts `recorder`, and runs its argument at SIGTERM. Job control keeps the child from ignoring SIGINT.
set -m
trap 'stopping=1' TERM
recorder > /dev/null 2>&1 &
child=$!
until [ "$stopping" ]; do read -rt 0.5 <> <(:); done
trap '' TERM
escalate() { kill -INT -$child; read -rt 0.5 <> <(:); kill -KILL -$child; wait; }
$1
true
