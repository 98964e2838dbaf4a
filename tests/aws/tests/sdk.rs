//! What the real SDK makes of the fake's replies.

use std::time::Duration;

use aws_sdk_sqs::config::timeout::TimeoutConfig;
use aws_sdk_sqs::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_sqs::primitives::Blob;
use aws_sdk_sqs::types::{
    DeleteMessageBatchRequestEntry, MessageAttributeValue, MessageSystemAttributeName, QueueAttributeName,
    SendMessageBatchRequestEntry,
};
use tokio::time::Instant;
use winddown::broker::{Fault, Operation};
use winddown::{Queue, Search, Summary};

#[track_caller]
fn passes<F: Future<Output = ()> + 'static>(runs: u64, body: fn(Queue) -> F) -> Summary {
    let outcome = Search::new().runs(runs).run(move || async move {
        body(Queue::new("jobs")).await;
        winddown::shutdown_requested().await;
    });
    outcome.unwrap_passed()
}

#[test]
fn a_program_can_create_a_fifo_queue_and_send_attributes_through_it() {
    passes(10, |jobs| async move {
        let sqs = jobs.sqs_client();
        let created =
            sqs.create_queue().queue_name("mail.fifo").attributes(QueueAttributeName::FifoQueue, "true").send().await;
        let url = created.unwrap().queue_url.unwrap();
        assert_eq!(url, Queue::new("mail.fifo").url());

        let logo =
            MessageAttributeValue::builder().data_type("Binary").binary_value(Blob::new([0, 255])).build().unwrap();
        let send = sqs
            .send_message()
            .queue_url(&url)
            .message_body("\"é\"\n")
            .message_group_id("g")
            .message_deduplication_id("1");
        let sent = send.clone().message_attributes("logo", logo.clone()).send().await.unwrap();
        assert_eq!(send.send().await.unwrap().message_id, sent.message_id);

        let receive = sqs.receive_message().queue_url(&url).max_number_of_messages(10).message_attribute_names("All");
        let reply = receive.message_system_attribute_names(MessageSystemAttributeName::All).send().await.unwrap();
        let [message] = reply.messages() else { panic!("the duplicate was delivered") };
        assert_eq!((message.body(), &message.message_attributes().unwrap()["logo"]), (Some("\"é\"\n"), &logo));
        assert_eq!(
            message.attributes().unwrap().get(&MessageSystemAttributeName::SequenceNumber),
            sent.sequence_number.as_ref()
        );

        let entry =
            |id, handle| DeleteMessageBatchRequestEntry::builder().id(id).receipt_handle(handle).build().unwrap();
        let delete =
            sqs.delete_message_batch().queue_url(&url).entries(entry("good", message.receipt_handle().unwrap()));
        let deleted = delete.entries(entry("bad", "garbage")).send().await.unwrap();
        assert_eq!((deleted.successful[0].id(), deleted.failed[0].code()), ("good", "ReceiptHandleIsInvalid"));
    });
}

#[test]
fn errors_arrive_as_the_sdks_own_variants() {
    passes(5, |jobs| async move {
        let (sqs, url) = (jobs.sqs_client(), jobs.url());
        let error = sqs.get_queue_url().queue_name("absent").send().await.unwrap_err();
        assert!(error.into_service_error().is_queue_does_not_exist());
        let error = sqs
            .create_queue()
            .queue_name("jobs")
            .attributes(QueueAttributeName::DelaySeconds, "1")
            .send()
            .await
            .unwrap_err();
        assert!(error.into_service_error().is_queue_name_exists());
        let error = sqs.delete_message().queue_url(&url).receipt_handle("garbage").send().await.unwrap_err();
        assert!(error.into_service_error().is_receipt_handle_is_invalid());
        let entry = SendMessageBatchRequestEntry::builder().id("a").message_body("x").build().unwrap();
        let error =
            sqs.send_message_batch().queue_url(&url).entries(entry.clone()).entries(entry).send().await.unwrap_err();
        assert!(error.into_service_error().is_batch_entry_ids_not_distinct());
        sqs.purge_queue().queue_url(&url).send().await.unwrap();
        assert!(
            sqs.purge_queue()
                .queue_url(&url)
                .send()
                .await
                .unwrap_err()
                .into_service_error()
                .is_purge_queue_in_progress()
        );
        let error = sqs.list_queue_tags().queue_url(&url).send().await.unwrap_err().into_service_error();
        assert!(error.is_unsupported_operation() && error.message().unwrap().contains("ListQueueTags"));
    });
}

#[test]
fn the_sdk_retries_each_fault_and_a_lost_reply_sends_twice() {
    passes(5, |jobs| async move {
        let send = jobs.sqs_client().send_message().queue_url(jobs.url()).message_body("a");
        for (fault, queued) in [(Fault::Throttled, 1), (Fault::ServerError, 2), (Fault::LostReply, 4)] {
            jobs.fail_next(Operation::Send, fault);
            send.clone().send().await.unwrap();
            assert_eq!(jobs.counts().visible, queued);
        }
    });
}

/// The SDK's shared retry budget would be spent after some dozens of these runs.
#[test]
fn no_retry_budget_carries_over_between_runs() {
    let summary = passes(150, |jobs| async move {
        (0..3).for_each(|_| jobs.fail_next(Operation::Send, Fault::ServerError));
        let send = jobs.sqs_client().send_message().queue_url(jobs.url()).message_body("a");
        assert_eq!(send.clone().send().await.unwrap_err().code(), Some("InternalError"));
        assert_eq!(jobs.counts().visible, 0);
    });
    assert_eq!(summary.times_decided("jobs.server_error"), 3 * summary.runs);
}

#[test]
fn the_sdks_timeouts_run_on_virtual_time_and_abort_the_receive() {
    let summary = passes(5, |jobs| async move {
        let timeouts = TimeoutConfig::builder().operation_timeout(Duration::from_secs(5)).build();
        let (sqs, start) =
            (aws_sdk_sqs::Client::from_conf(jobs.sqs_config().timeout_config(timeouts).build()), Instant::now());
        let error = sqs.receive_message().queue_url(jobs.url()).wait_time_seconds(20).send().await.unwrap_err();
        assert!(matches!(error, SdkError::TimeoutError(_)));
        assert_eq!(start.elapsed().as_secs(), 5);
    });
    assert_eq!(summary.times_decided("jobs.aborted_receive"), summary.runs);
}
