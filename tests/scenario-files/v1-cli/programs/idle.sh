# Waits for SIGTERM, then runs its argument.
trap : TERM
sleep 600 &
echo started
wait
kill $!
wait
eval "$1"
