# A queue's consumer. Its argument is what it does with a message that it holds after the signal.
call() {
    local body="{\"QueueUrl\":\"$QUEUE_URL\",$2}" address=${QUEUE_URL#http://}
    address=${address%%/*}
    exec 3<>"/dev/tcp/127.0.0.1/${address##*:}"
    printf 'POST / HTTP/1.1\r\nx-amz-target: AmazonSQS.%s\r\nconnection: close\r\ncontent-length: %d\r\n\r\n%s' \
        "$1" ${#body} "$body" >&3
    handles=$(grep -o '"ReceiptHandle":"[^"]*"' <&3)
}
release() { call ChangeMessageVisibility "$handle,\"VisibilityTimeout\":0"; }
trap 'stopping=1' TERM
if [ "$1" = tour ]; then
    call ReceiveMessage '"WaitTimeSeconds":20'
    handle=$handles
    call ChangeMessageVisibility "$handle,\"VisibilityTimeout\":60"
    release
    call ReceiveMessage '"WaitTimeSeconds":20'
    call DeleteMessage "$handles"
    call ReceiveMessage '"WaitTimeSeconds":0'
    call SendMessage '"MessageBody":"done"'
    set -- release
fi
until [ "$stopping" ]; do
    call ReceiveMessage '"WaitTimeSeconds":1,"MaxNumberOfMessages":10'
    for handle in $handles; do
        if [ "$stopping" ]; then $1; else call DeleteMessage "$handle"; fi
    done
done
true
