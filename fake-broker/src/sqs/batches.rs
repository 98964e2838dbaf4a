//! The batch forms, whose entries succeed or fail one by one inside a 200.

use super::messages::{ByReceipt, SendMessage, encode_sent};
use super::response::{is_senders_fault, legacy_code};
use super::*;
use crate::model::limits::{check_batch_size, is_identifier};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Batch<T> {
    entries: Option<Vec<Entry<T>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry<T> {
    #[serde(default)]
    id: String,
    #[serde(flatten)]
    request: T,
}

pub(super) fn send(queue: QueueId, batch: Batch<SendMessage>) -> Result<Call<Value>, Error> {
    let (ids, messages) = batch.split(SendMessage::message)?;
    Ok(Call::send_batch(queue, messages.clone()).map(|sent, broker| {
        encode(ids, messages.into_iter().zip(sent).map(|(message, id)| Ok(encode_sent(broker, &message?, id?))))
    }))
}

pub(super) fn delete(queue: QueueId, batch: Batch<ByReceipt>) -> Result<Call<Value>, Error> {
    let (ids, receipts) = batch.split(|entry| entry.receipt())?;
    Ok(Call::delete_batch(queue, receipts).map(|results, _| encode_bare(ids, results)))
}

pub(super) fn change_visibility(queue: QueueId, batch: Batch<ByReceipt>) -> Result<Call<Value>, Error> {
    let (ids, changes) = batch.split(|entry| entry.receipt_and_timeout())?;
    Ok(Call::change_visibility_batch(queue, changes).map(|results, _| encode_bare(ids, results)))
}

impl<T> Batch<T> {
    fn split<U>(self, decode: impl Fn(T) -> U) -> Result<(Vec<String>, Vec<U>), Error> {
        let entries = self.entries.unwrap_or_default();
        check_batch_size(entries.len())?;
        for (index, Entry { id, .. }) in entries.iter().enumerate() {
            if !is_identifier(id) {
                let why = format!("the entry id {id:?} must be 1 to 80 letters, digits, hyphens and underscores");
                return Err(ErrorKind::InvalidBatchEntryId.because(why));
            }
            if entries[..index].iter().any(|earlier| earlier.id == *id) {
                return Err(ErrorKind::BatchEntryIdsNotDistinct.because(format!("the entry id {id:?} is repeated")));
            }
        }
        Ok(entries.into_iter().map(|entry| (entry.id, decode(entry.request))).unzip())
    }
}

fn encode_bare(ids: Vec<String>, results: Vec<Result<(), Error>>) -> Value {
    encode(ids, results.into_iter().map(|result| result.map(|()| json!({}))))
}

fn encode(ids: Vec<String>, results: impl Iterator<Item = Result<Value, Error>>) -> Value {
    let (mut successful, mut failed) = (Vec::new(), Vec::new());
    for (id, result) in ids.into_iter().zip(results) {
        match result {
            Ok(mut fields) => {
                fields["Id"] = id.into();
                successful.push(fields);
            }
            Err(error) => failed.push(json!({
                "Id": id,
                "SenderFault": is_senders_fault(error.kind()),
                "Code": legacy_code(error.kind()),
                "Message": error.message(),
            })),
        }
    }
    json!({ "Successful": successful, "Failed": failed })
}
