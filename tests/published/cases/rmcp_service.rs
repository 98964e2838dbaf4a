//! rmcp 1.2.0: the end of input closes the transport before running handlers reply.
//! Reported as modelcontextprotocol/rust-sdk#753.

use std::time::Duration;

use rmcp::model::{CallToolRequestParams, CallToolResult};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use winddown::Rule;

use crate::verdict::judge;

const HANDSHAKE: &str = concat!(
    r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26","#,
    r#""capabilities":{},"clientInfo":{"name":"test","version":"1"}}}"#,
    "\n",
    r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
    "\n",
);
const CALL: &str = concat!(r#"{"jsonrpc":"2.0","id":"call","method":"tools/call","params":{"name":"work"}}"#, "\n",);

struct Tools;

impl ServerHandler for Tools {
    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        // The fixed version drains for five seconds at most.
        winddown::delay("tool", Duration::ZERO..=Duration::from_secs(1)).await;
        Ok(CallToolResult::success(Vec::new()))
    }
}

#[test]
fn a_call_sent_before_the_end_of_input_is_answered() {
    judge(Rule::PANIC, "the call got no reply", || async {
        // Two streams, like stdin and stdout, so that the input closes alone.
        let (mut input, stdin) = tokio::io::duplex(4096);
        let (stdout, mut output) = tokio::io::duplex(4096);
        input.write_all(HANDSHAKE.as_bytes()).await.unwrap();
        let service = Tools.serve((stdin, stdout)).await.unwrap();
        input.write_all(CALL.as_bytes()).await.unwrap();

        winddown::shutdown_requested().await;
        drop(input);
        winddown::stops_within(Duration::from_secs(30), service.waiting()).await.unwrap();

        let mut replies = String::new();
        output.read_to_string(&mut replies).await.unwrap();
        assert!(replies.contains(r#""id":"call","result""#), "the call got no reply");
    });
}
