//! Queue attributes, between SQS's strings and [`Settings`].

use super::*;
use crate::model::Redrive;

/// Attributes about access, encryption and quotas. They are kept and shown, and have no effect.
const INERT: [&str; 6] = [
    "Policy",
    "KmsMasterKeyId",
    "KmsDataKeyReusePeriodSeconds",
    "SqsManagedSseEnabled",
    "FifoThroughputLimit",
    "RedriveAllowPolicy",
];

/// To a standard queue these are unknown, whatever their values.
const FIFO_ONLY: [&str; 4] = ["FifoQueue", "ContentBasedDeduplication", "DeduplicationScope", "FifoThroughputLimit"];

/// What an inert attribute shows until it is set.
fn inert_default(settings: &Settings, name: &str) -> Option<String> {
    match name {
        "SqsManagedSseEnabled" => Some((!settings.inert.contains_key("KmsMasterKeyId")).to_string()),
        "FifoThroughputLimit" => settings.fifo.then(|| "perQueue".into()),
        _ => None,
    }
}

fn unknown(name: &str) -> Error {
    ErrorKind::InvalidAttributeName.because(format!("{name:?} is not a queue attribute"))
}

fn bad_value(name: &str, value: &str) -> Error {
    ErrorKind::InvalidAttributeValue.because(format!("{value:?} is not a value for {name}"))
}

fn parse<T: std::str::FromStr>(name: &str, value: &str) -> Result<T, Error> {
    value.to_ascii_lowercase().parse().map_err(|_| bad_value(name, value))
}

pub(super) fn apply(
    broker: &Broker,
    mut settings: Settings,
    attributes: BTreeMap<String, String>,
) -> Result<Settings, Error> {
    let fifo_only = FIFO_ONLY.into_iter().find(|name| attributes.contains_key(*name));
    for (name, value) in attributes {
        let seconds = || parse(&name, &value).map(Duration::from_secs);
        match name.as_str() {
            "VisibilityTimeout" => settings.visibility_timeout = seconds()?,
            "ReceiveMessageWaitTimeSeconds" => settings.receive_wait = seconds()?,
            "DelaySeconds" => settings.delay = seconds()?,
            "MessageRetentionPeriod" => settings.retention = seconds()?,
            "MaximumMessageSize" => settings.max_message_size = parse(&name, &value)?,
            "FifoQueue" => settings.fifo = parse(&name, &value)?,
            "ContentBasedDeduplication" => settings.content_based_deduplication = parse(&name, &value)?,
            "DeduplicationScope" if value == "queue" || value == "messageGroup" => {
                settings.deduplicate_per_group = value != "queue"
            }
            "DeduplicationScope" => return Err(bad_value(&name, &value)),
            "RedrivePolicy" if value.is_empty() => settings.redrive = None,
            "RedrivePolicy" => settings.redrive = Some(redrive(broker, &value)?),
            other if inert_default(&settings, other).as_ref() == Some(&value) => drop(settings.inert.remove(other)),
            other if INERT.contains(&other) => drop(settings.inert.insert(name, value)),
            _ => return Err(unknown(&name)),
        }
    }
    fifo_only.filter(|_| !settings.fifo).map_or(Ok(settings), |name| Err(unknown(name)))
}

fn redrive(broker: &Broker, policy: &str) -> Result<Redrive, Error> {
    let refuse = |why: &str| invalid(format!("the RedrivePolicy {policy} {why}"));
    let fields: Value = serde_json::from_str(policy).map_err(|_| refuse("is not JSON"))?;
    let arn = fields["deadLetterTargetArn"].as_str().ok_or_else(|| refuse("has no deadLetterTargetArn"))?;
    // The one broker stands for whichever region and account the program is set up with.
    let ["arn", _partition, "sqs", _region, _account, name] = arn.split(':').collect::<Vec<_>>()[..] else {
        return Err(refuse("needs the ARN of a queue for deadLetterTargetArn"));
    };
    let target = broker.find(name);
    // SQS takes the count as a number or as a string.
    let max_receives = match &fields["maxReceiveCount"] {
        Value::Null => Ok(10),
        Value::String(count) => count.parse(),
        count => count.to_string().parse(),
    };
    Ok(Redrive {
        target: target.map_err(|_| refuse("names a queue that does not exist"))?,
        max_receives: max_receives.map_err(|_| refuse("needs a whole number for maxReceiveCount"))?,
    })
}

pub(super) fn describe(
    broker: &mut Broker,
    now: Duration,
    queue: QueueId,
    wanted: &[String],
) -> Result<BTreeMap<&'static str, String>, Error> {
    let counts = broker.counts(now, queue);
    let settings = broker.settings(queue);
    let (created, modified) = broker.created_and_modified(queue);
    let seconds = |duration: Duration| Some(duration.as_secs().to_string());
    let if_fifo = |value: &dyn ToString| settings.fifo.then(|| value.to_string());
    let policy = |to: Redrive| json!({ "deadLetterTargetArn": queue_arn(broker.name(to.target)), "maxReceiveCount": to.max_receives });
    let mut all = BTreeMap::from([
        ("QueueArn", Some(queue_arn(broker.name(queue)))),
        ("ApproximateNumberOfMessages", Some(counts.visible.to_string())),
        ("ApproximateNumberOfMessagesNotVisible", Some(counts.hidden.to_string())),
        ("ApproximateNumberOfMessagesDelayed", Some(counts.delayed.to_string())),
        ("CreatedTimestamp", seconds(broker.unix_time(created))),
        ("LastModifiedTimestamp", seconds(broker.unix_time(modified))),
        ("VisibilityTimeout", seconds(settings.visibility_timeout)),
        ("ReceiveMessageWaitTimeSeconds", seconds(settings.receive_wait)),
        ("DelaySeconds", seconds(settings.delay)),
        ("MessageRetentionPeriod", seconds(settings.retention)),
        ("MaximumMessageSize", Some(settings.max_message_size.to_string())),
        ("RedrivePolicy", settings.redrive.map(|to| policy(to).to_string())),
        ("FifoQueue", if_fifo(&true)),
        ("ContentBasedDeduplication", if_fifo(&settings.content_based_deduplication)),
        ("DeduplicationScope", if_fifo(&if settings.deduplicate_per_group { "messageGroup" } else { "queue" })),
    ]);
    all.extend(INERT.map(|name| (name, settings.inert.get(name).cloned().or_else(|| inert_default(settings, name)))));
    if let Some(name) = wanted.iter().find(|name| *name != "All" && !all.contains_key(name.as_str())) {
        return Err(unknown(name));
    }
    all.retain(|name, _| wanted.iter().any(|wanted| wanted == "All" || wanted == name));
    Ok(all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
}
