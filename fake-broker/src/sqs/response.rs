//! A result as an HTTP response, with SQS's statuses and error codes.

use super::*;

/// An HTTP response, for whichever server or client carries it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Response {
    /// The status code.
    pub status: u16,
    /// The headers, with lower-case names. `content-length` is the transport's to add.
    pub headers: Vec<(&'static str, String)>,
    /// The JSON body.
    pub body: Vec<u8>,
}

impl From<Result<Value, Error>> for Response {
    fn from(result: Result<Value, Error>) -> Self {
        let mut headers = vec![
            ("content-type", "application/x-amz-json-1.0".to_owned()),
            ("x-amzn-requestid", "00000000-0000-0000-0000-000000000000".to_owned()),
        ];
        let (status, body) = match result {
            Ok(body) => (200, body),
            Err(error) => {
                let kind = error.kind();
                let side = if is_senders_fault(kind) { "Sender" } else { "Receiver" };
                // The Rust SDK picks its error variant by this header, not by the body.
                headers.push(("x-amzn-query-error", format!("{};{side}", legacy_code(kind))));
                let name = format!("com.amazonaws.sqs#{}", type_name(kind));
                (status(kind), json!({ "__type": name, "message": error.message() }))
            }
        };
        Self { status, headers, body: body.to_string().into_bytes() }
    }
}

pub(super) fn is_senders_fault(kind: ErrorKind) -> bool {
    status(kind) < 500
}

fn status(kind: ErrorKind) -> u16 {
    use ErrorKind::*;
    match kind {
        InternalError | ConnectionLost => 500,
        ReceiptHandleIsInvalid => 404,
        OverLimit | RequestThrottled | PurgeQueueInProgress => 403,
        _ => 400,
    }
}

fn type_name(kind: ErrorKind) -> String {
    match kind {
        ErrorKind::InvalidParameterValue => "InvalidParameterValueException".into(),
        ErrorKind::MissingParameter => "MissingRequiredParameterException".into(),
        _ => format!("{kind:?}"),
    }
}

/// The code that the error had in SQS's older query protocol.
pub(super) fn legacy_code(kind: ErrorKind) -> String {
    use ErrorKind::*;
    match kind {
        QueueDoesNotExist => "AWS.SimpleQueueService.NonExistentQueue".into(),
        QueueNameExists => "QueueAlreadyExists".into(),
        BatchEntryIdsNotDistinct
        | BatchRequestTooLong
        | EmptyBatchRequest
        | InvalidBatchEntryId
        | PurgeQueueInProgress
        | QueueDeletedRecently
        | TooManyEntriesInBatchRequest
        | UnsupportedOperation => format!("AWS.SimpleQueueService.{kind:?}"),
        _ => format!("{kind:?}"),
    }
}
