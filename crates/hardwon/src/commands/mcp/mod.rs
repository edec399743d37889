//! `hardwon mcp`: the protocol, on standard input and output. It is the only async code here.

mod tools;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hardwon_core::{Error, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};

use self::tools::Tools;
use super::Context;
use crate::outcome::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Have each submission wait for your review, as `review = true` under [proposer] does
    #[arg(long)]
    review: bool,
}

/// A run has one writer, so calls take turns.
struct Server(Arc<Mutex<Tools>>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("hardwon", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            serde_json::from_value(tools::descriptions()).expect("they follow the protocol"),
        ))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tools = self.0.clone();
        let answer = move || {
            tools
                .lock()
                .expect("no call panics")
                .call(&call.name, Value::Object(call.arguments.unwrap_or_default()))
        };
        let answer = tokio::task::spawn_blocking(answer)
            .await
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(match answer {
            Ok(value) => CallToolResult::structured(value),
            Err(Error { message, remedy, .. }) => {
                CallToolResult::structured_error(json!({ "error": message, "remedy": remedy }))
            }
        }
        .into())
    }
}

pub fn run(Args { review }: Args, context: &Context) -> Result<Outcome> {
    context.project()?;
    let (server, interrupt) = (
        Server(Arc::new(Mutex::new(Tools { context: context.clone(), review }))),
        context.console.interrupt(),
    );
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let serve = async {
            server
                .serve(rmcp::transport::stdio())
                .await
                .map_err(Error::infrastructure)?
                .waiting()
                .await
                .map(drop)
                .map_err(Error::infrastructure)
        };
        let interrupted = async {
            while !interrupt.load(Ordering::Relaxed) {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        tokio::select! { served = serve => served, () = interrupted => Ok(()) }
    });
    // A call that is still at work records where it got to.
    interrupt.store(true, Ordering::Relaxed);
    runtime.shutdown_timeout(Duration::from_secs(2));
    served.map(|()| Outcome { json: json!({}), text: String::new(), exit: Exit::Done })
}
