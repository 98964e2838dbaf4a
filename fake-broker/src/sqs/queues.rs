//! Creating, finding, describing and emptying queues.

use super::*;
use crate::model::limits::within;

/// The parameters of all these operations. Tags are accepted and not kept.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Parameters {
    queue_name: Option<String>,
    attributes: Option<BTreeMap<String, String>>,
    attribute_names: Option<Vec<String>>,
    queue_name_prefix: Option<String>,
    max_results: Option<usize>,
    next_token: Option<String>,
}

pub(super) fn manage(
    queue: Option<QueueId>,
    run: impl FnOnce(&mut Broker, Duration) -> Result<Value, Error> + Send + 'static,
) -> Call<Value> {
    Call::new(Operation::Manage, queue, Vec::new(), |broker, now, _| run(broker, now))
}

pub(super) fn create(endpoint: String, parameters: Parameters) -> Call<Value> {
    manage(None, move |broker, now| {
        let name = required("QueueName", parameters.queue_name)?;
        // Only the attributes that the request names must agree with an existing queue's.
        let base = broker.find(&name).map_or_else(|_| Settings::default(), |queue| broker.settings(queue).clone());
        let settings = attributes::apply(broker, base, parameters.attributes.unwrap_or_default())?;
        broker.create_queue(now, &name, settings)?;
        Ok(json!({ "QueueUrl": queue_url(&endpoint, &name) }))
    })
}

pub(super) fn url(endpoint: String, parameters: Parameters) -> Call<Value> {
    manage(None, move |broker, _| {
        let name = required("QueueName", parameters.queue_name)?;
        broker.find(&name)?;
        Ok(json!({ "QueueUrl": queue_url(&endpoint, &name) }))
    })
}

pub(super) fn list(endpoint: String, parameters: Parameters) -> Call<Value> {
    manage(None, move |broker, _| {
        let page = parameters.max_results.unwrap_or(1000);
        within(ErrorKind::InvalidParameterValue, "MaxResults", page, 1..=1000)?;
        let prefix = parameters.queue_name_prefix.unwrap_or_default();
        let from = parameters.next_token.unwrap_or_default();
        let mut names =
            broker.queues().map(|queue| broker.name(queue)).filter(|name| name.starts_with(&prefix) && **name >= *from);
        let urls: Vec<_> = names.by_ref().take(page).map(|name| queue_url(&endpoint, name)).collect();
        let mut reply = if urls.is_empty() { json!({}) } else { json!({ "QueueUrls": urls }) };
        if let Some(next) = parameters.max_results.and(names.next()) {
            reply["NextToken"] = next.into();
        }
        Ok(reply)
    })
}

pub(super) fn get_attributes(queue: QueueId, parameters: Parameters) -> Call<Value> {
    manage(Some(queue), move |broker, now| {
        let found = attributes::describe(broker, now, queue, &parameters.attribute_names.unwrap_or_default())?;
        Ok(if found.is_empty() { json!({}) } else { json!({ "Attributes": found }) })
    })
}

pub(super) fn set_attributes(queue: QueueId, parameters: Parameters) -> Call<Value> {
    manage(Some(queue), move |broker, now| {
        let changes = required("Attributes", parameters.attributes)?;
        let settings = attributes::apply(broker, broker.settings(queue).clone(), changes)?;
        broker.configure(now, queue, settings).map(|()| json!({}))
    })
}

pub(super) fn purge(queue: QueueId) -> Call<Value> {
    manage(Some(queue), move |broker, now| broker.purge(now, queue).map(|()| json!({})))
}

pub(super) fn delete(queue: QueueId) -> Call<Value> {
    manage(Some(queue), move |broker, now| broker.delete_queue(now, queue).map(|()| json!({})))
}
