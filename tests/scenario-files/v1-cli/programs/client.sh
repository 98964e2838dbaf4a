# Holds a lock across a round trip to the server in DB. Its argument is its handler of SIGTERM.
trap "$1" TERM
exec 3<> "/dev/tcp/127.0.0.1/$DB"
touch "$RUN_DIR/lock"
echo ping >&3
until read -r <&3; do :; done
rm "$RUN_DIR/lock"
exec 3>&-
until [ "$stopping" ]; do read -rt 0.5 <> <(:); done
