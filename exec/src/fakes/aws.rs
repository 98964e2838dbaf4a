//! The AWS settings of a program that is given a fake queue.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use hyper::HeaderMap;

/// A variable whose name holds one of these is a credential, or leads to one.
const CREDENTIALS: [&str; 10] = [
    "ACCESS_KEY",
    "SECRET_KEY",
    "TOKEN",
    "CREDENTIAL",
    "PASSWORD",
    "PROFILE",
    "_ROLE_",
    "_CONTAINER_",
    "_SSO_",
    "_LOGIN_",
];
/// With one of these an SDK passes over the endpoint that it is given, or refuses it.
const DETOURS: [&str; 3] =
    ["AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "AWS_USE_FIPS_ENDPOINT", "AWS_USE_DUALSTACK_ENDPOINT"];

/// Points SQS at `endpoint`, and hides the user's credentials, those in files too.
///
/// Another service keeps the endpoint that the user gave it. Without one it is sent here, and so not to AWS.
pub fn point_at(endpoint: &str, command: &mut Command) {
    for (name, _) in env::vars_os().filter(|(name, value)| is_hidden(&name.to_string_lossy(), &value.to_string_lossy()))
    {
        command.env_remove(name);
    }
    let own = |names: &[&str]| names.iter().filter_map(env::var_os).find(|value| !value.is_empty());
    let region = own(&["AWS_REGION", "AWS_DEFAULT_REGION"]).unwrap_or_else(|| "us-east-1".into());
    command.env("AWS_REGION", &region);
    command.env("AWS_DEFAULT_REGION", own(&["AWS_DEFAULT_REGION"]).unwrap_or(region));
    command.env("AWS_ENDPOINT_URL", own(&["AWS_ENDPOINT_URL"]).unwrap_or_else(|| endpoint.into()));
    command.envs([
        ("AWS_ENDPOINT_URL_SQS", endpoint),
        ("AWS_ACCESS_KEY_ID", "winddown"),
        ("AWS_SECRET_ACCESS_KEY", "winddown"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_CONFIG_FILE", "/dev/null"),
        ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
        ("BOTO_CONFIG", "/dev/null"),
    ]);
    // A proxy cannot reach this machine's loopback.
    let mut direct = OsString::from("127.0.0.1");
    if let Some(hosts) = own(&["no_proxy", "NO_PROXY"]) {
        direct.push(",");
        direct.push(hosts);
    }
    command.env("no_proxy", &direct).env("NO_PROXY", &direct);
}

fn is_hidden(name: &str, value: &str) -> bool {
    let is_aws = name.starts_with("AWS_") || name.starts_with("AMAZON_");
    let is_credential =
        CREDENTIALS.iter().any(|part| name.contains(part)) || name.ends_with("_KEY") || name.ends_with("_SECRET");
    // Some SDKs send a call to the host in its queue's URL.
    let is_real_queue = value.contains(".amazonaws.com") && (value.contains("sqs.") || value.contains("queue."));
    is_aws && (DETOURS.contains(&name) || is_real_queue || is_credential && !name.starts_with("AWS_ENDPOINT_URL"))
}

/// Why a call that is not in SQS's JSON protocol cannot be served, and what to do about it.
pub fn refusal(headers: &HeaderMap) -> String {
    // The scope of a signature is `Credential=KEY/DATE/REGION/SERVICE/aws4_request`.
    let signature = headers.get("authorization").and_then(|value| value.to_str().ok());
    match signature.and_then(|text| text.split_once("/aws4_request")?.0.rsplit('/').next()) {
        Some("sqs") => {
            "the program speaks SQS's query protocol, and --sqs serves only the JSON protocol of SDKs since late 2023"
                .into()
        }
        service => format!(
            "the program called {}, and --sqs serves only SQS\nPoint that service at a server of your own, with AWS_ENDPOINT_URL or a variable such as AWS_ENDPOINT_URL_S3.",
            service.map_or("another service".into(), |name| format!("the AWS service {name:?}"))
        ),
    }
}
