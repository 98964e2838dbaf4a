//! Sending, deleting and changing visibility, one message at a time.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::model::limits::forbidden_character;
use crate::model::{Attribute, AttributeValue, NewMessage, Receipt};

const TRACE_HEADER: &str = "AWSTraceHeader";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct SendMessage {
    message_body: Option<String>,
    delay_seconds: Option<i64>,
    message_group_id: Option<String>,
    message_deduplication_id: Option<String>,
    message_attributes: Option<BTreeMap<String, WireAttribute>>,
    message_system_attributes: Option<BTreeMap<String, WireAttribute>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct WireAttribute {
    data_type: Option<String>,
    string_value: Option<String>,
    binary_value: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct ByReceipt {
    receipt_handle: Option<String>,
    visibility_timeout: Option<i64>,
}

pub(super) fn send(queue: QueueId, send: SendMessage) -> Result<Call<Value>, Error> {
    let message = send.message()?;
    Ok(Call::send(queue, message.clone()).map(move |id, broker| encode_sent(broker, &message, id)))
}

pub(super) fn delete(queue: QueueId, request: ByReceipt) -> Result<Call<Value>, Error> {
    Ok(Call::delete(queue, request.receipt()?).map(|(), _| json!({})))
}

pub(super) fn change_visibility(queue: QueueId, request: ByReceipt) -> Result<Call<Value>, Error> {
    let (receipt, timeout) = request.receipt_and_timeout()?;
    Ok(Call::change_visibility(queue, receipt, timeout).map(|(), _| json!({})))
}

impl ByReceipt {
    pub fn receipt(&self) -> Result<Receipt, Error> {
        required("ReceiptHandle", self.receipt_handle.as_ref())?.parse()
    }

    pub fn receipt_and_timeout(&self) -> Result<(Receipt, Duration), Error> {
        let timeout = required("VisibilityTimeout", seconds("VisibilityTimeout", self.visibility_timeout)?)?;
        Ok((self.receipt()?, timeout))
    }
}

impl SendMessage {
    pub fn message(self) -> Result<NewMessage, Error> {
        let mut system = self.message_system_attributes.unwrap_or_default();
        let trace_header = system.remove(TRACE_HEADER).and_then(|header| header.string_value);
        if let Some(name) = system.keys().next() {
            return Err(invalid(format!("{name:?} is not a message system attribute")));
        }
        let attributes = self.message_attributes.into_iter().flatten();
        Ok(NewMessage {
            body: required("MessageBody", self.message_body)?.into(),
            delay: seconds("DelaySeconds", self.delay_seconds)?,
            group: self.message_group_id.map(Into::into),
            deduplication_id: self.message_deduplication_id.map(Into::into),
            attributes: attributes
                .map(|(name, wire)| Ok((name.clone(), wire.decode(&name)?)))
                .collect::<Result<_, Error>>()?,
            trace_header,
        })
    }
}

impl WireAttribute {
    fn decode(self, name: &str) -> Result<Attribute, Error> {
        let refuse = |why: &str| invalid(format!("the attribute {name:?} {why}"));
        let value = match (self.string_value, self.binary_value) {
            (Some(text), None) if forbidden_character(&text).is_some() => {
                return Err(refuse("holds a character that XML forbids"));
            }
            (Some(text), None) => AttributeValue::Text(text),
            (None, Some(bytes)) => {
                AttributeValue::Binary(BASE64_STANDARD.decode(bytes).map_err(|_| refuse("is not base64"))?)
            }
            _ => return Err(refuse("needs either a StringValue or a BinaryValue")),
        };
        Ok(Attribute { data_type: self.data_type.ok_or_else(|| refuse("needs a DataType"))?, value })
    }
}

pub(super) fn encode_attribute(attribute: &Attribute) -> Value {
    match &attribute.value {
        AttributeValue::Text(text) => json!({ "DataType": attribute.data_type, "StringValue": text }),
        AttributeValue::Binary(bytes) => {
            json!({ "DataType": attribute.data_type, "BinaryValue": BASE64_STANDARD.encode(bytes) })
        }
    }
}

pub(super) fn encode_sent(broker: &Broker, message: &NewMessage, id: MessageId) -> Value {
    let mut fields = json!({ "MD5OfMessageBody": body_digest(&message.body) });
    if !message.attributes.is_empty() {
        fields["MD5OfMessageAttributes"] = attributes_digest(message.attributes.iter()).into();
    }
    if let Some(header) = &message.trace_header {
        let header = Attribute { data_type: "String".into(), value: AttributeValue::Text(header.clone()) };
        let system = BTreeMap::from([(TRACE_HEADER.to_owned(), header)]);
        fields["MD5OfMessageSystemAttributes"] = attributes_digest(system.iter()).into();
    }
    fields["MessageId"] = broker.message_id(id).into();
    if broker.settings(id.queue).fifo {
        fields["SequenceNumber"] = broker.sequence_number(id).into();
    }
    fields
}

pub(super) fn body_digest(body: &str) -> String {
    hex::encode(Md5::digest(body))
}

/// SQS's digest: in the order of their names, each attribute's fields with their lengths.
pub(super) fn attributes_digest<'a>(attributes: impl Iterator<Item = (&'a String, &'a Attribute)>) -> String {
    let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    let mut digest = Md5::new();
    for (name, Attribute { data_type, value }) in attributes {
        digest.update(sized(name.as_bytes()));
        digest.update(sized(data_type.as_bytes()));
        digest.update([if matches!(value, AttributeValue::Text(_)) { 1 } else { 2 }]);
        digest.update(sized(value.bytes()));
    }
    hex::encode(digest.finalize())
}
