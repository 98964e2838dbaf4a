//! A receive's request, and its reply with only the attributes that it asked for.

use super::messages::{attributes_digest, body_digest, encode_attribute};
use super::*;
use crate::model::Message;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct ReceiveMessage {
    max_number_of_messages: Option<i64>,
    wait_time_seconds: Option<i64>,
    visibility_timeout: Option<i64>,
    receive_request_attempt_id: Option<String>,
    attribute_names: Option<Vec<String>>,
    message_system_attribute_names: Option<Vec<String>>,
    message_attribute_names: Option<Vec<String>>,
}

/// The attributes that a receive wants to see.
pub(crate) struct View {
    system: Vec<String>,
    custom: Vec<String>,
}

pub(super) fn decode(queue: QueueId, request: ReceiveMessage) -> Result<Request, Error> {
    let most = request::unsigned("MaxNumberOfMessages", request.max_number_of_messages.unwrap_or(1))?;
    let receive = Receive {
        max_messages: most.try_into().unwrap_or(usize::MAX),
        wait: seconds("WaitTimeSeconds", request.wait_time_seconds)?,
        visibility_timeout: seconds("VisibilityTimeout", request.visibility_timeout)?,
        attempt_id: request.receive_request_attempt_id,
    };
    let system = [request.attribute_names, request.message_system_attribute_names];
    let view = View {
        system: system.into_iter().flatten().flatten().collect(),
        custom: request.message_attribute_names.unwrap_or_default(),
    };
    Ok(Request::Receive(queue, receive, view))
}

impl View {
    pub fn encode(&self, broker: &Broker, messages: &[Message]) -> Value {
        if messages.is_empty() {
            return json!({});
        }
        json!({ "Messages": messages.iter().map(|message| self.encode_one(broker, message)).collect::<Vec<_>>() })
    }

    fn encode_one(&self, broker: &Broker, message: &Message) -> Value {
        let mut fields = json!({
            "MessageId": broker.message_id(message.id),
            "ReceiptHandle": message.receipt.to_string(),
            "Body": message.body(),
            "MD5OfBody": body_digest(message.body()),
        });
        let system = self.system_attributes(broker, message);
        if !system.is_empty() {
            fields["Attributes"] = system.into();
        }
        let custom = || message.attributes().iter().filter(|(name, _)| self.wants_custom(name));
        if custom().next().is_some() {
            fields["MD5OfMessageAttributes"] = attributes_digest(custom()).into();
            fields["MessageAttributes"] =
                custom().map(|(name, attribute)| (name, encode_attribute(attribute))).collect();
        }
        fields
    }

    fn wants_custom(&self, name: &str) -> bool {
        self.custom.iter().any(|wanted| match wanted.strip_suffix(".*") {
            Some(prefix) => name.starts_with(prefix),
            None => wanted == "All" || wanted == "*" || wanted == name,
        })
    }

    fn system_attributes(&self, broker: &Broker, message: &Message) -> serde_json::Map<String, Value> {
        if self.system.is_empty() {
            return serde_json::Map::new();
        }
        let timestamp = |at: Duration| Some(broker.unix_time(at).as_millis().to_string());
        let (content, place) = (&message.content, message.receipt.message);
        let all = [
            ("SenderId", Some(ACCOUNT.to_owned())),
            ("SentTimestamp", timestamp(message.sent_at)),
            ("ApproximateFirstReceiveTimestamp", timestamp(message.first_received_at)),
            ("ApproximateReceiveCount", Some(message.receive_count().to_string())),
            ("MessageGroupId", content.group.as_deref().map(Into::into)),
            ("MessageDeduplicationId", content.deduplication_id.as_deref().map(Into::into)),
            ("SequenceNumber", content.deduplication_id.as_ref().map(|_| broker.sequence_number(place))),
            ("AWSTraceHeader", content.trace_header.clone()),
            ("DeadLetterQueueSourceArn", message.dead_letter_source.as_deref().map(queue_arn)),
        ];
        let wanted = |name: &str| self.system.iter().any(|wanted| wanted == "All" || wanted == name);
        let present = all.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.into())));
        present.filter(|(name, _)| wanted(name)).collect()
    }
}
