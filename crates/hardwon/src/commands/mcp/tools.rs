//! What an agent can do: fetch a request, submit, and read public results. Nothing here approves,
//! confirms, attests, takes a path or gives one of the run's.

use hardwon::Campaign;
use hardwon_core::{Attempt, Error, ErrorKind, Evidence, Purpose, Reply, Result, State, unit};
use hardwon_propose::{Prompt, Saved, given_reply};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::commands::{Context, NewRun};

pub(super) const INSTRUCTIONS: &str = "\
Call `request` for the task and its source, then `submit` one change, and repeat while `proposals_left` is above \
zero. Don't edit the project's files. Only the user can confirm the best candidate on sealed cases.";
const LISTED_ATTEMPTS: usize = 20;

pub(super) fn descriptions() -> Value {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| json!({ "name": name, "description": description, "inputSchema": { "type": "object", "properties": properties, "required": required, "additionalProperties": false } });
    json!([
        tool(
            "request",
            "Gives the task, the source to improve and earlier results as `prompt`, and the `parent` to answer to. It uses no proposal.",
            json!({ "parent": text("A shortlisted candidate's hash, or `baseline`. By default, the run's own choice") }),
            &[]
        ),
        tool(
            "submit",
            "Builds and tests one change in a sandbox, on public cases. It uses one proposal, whatever comes of it.",
            json!({ "reply": text("The change, in the form that the prompt asks for"), "parent": text("The request's `parent`"), "hypothesis": text("Why it should help") }),
            &["reply", "parent", "hypothesis"],
        ),
        tool(
            "status",
            "Gives the public results of the latest proposals, and the best candidate.",
            json!({}),
            &[]
        ),
    ])
}

#[derive(Deserialize)]
#[serde(tag = "tool", content = "arguments", rename_all = "snake_case", deny_unknown_fields)]
enum Call {
    Request { parent: Option<String> },
    Submit { reply: String, parent: String, hypothesis: String },
    Status {},
}

pub(super) struct Tools {
    pub context: Context,
    pub review: bool,
}

impl Tools {
    pub fn call(&self, name: &str, arguments: Value) -> Result<Value> {
        let call = serde_json::from_value(json!({ "tool": name, "arguments": arguments }));
        match call.map_err(|error| Error::input(error, "List the tools to see what each takes."))? {
            Call::Request { parent } => {
                let mut run = self.open()?.0.run;
                let request = run.request(parent.as_deref())?;
                let left = proposals_left(&run.journal().state());
                Ok(
                    json!({ "parent": request.parent, "attempt": request.attempt, "proposals_left": left, "prompt": Prompt::new(&request).to_string() }),
                )
            }
            Call::Submit { reply, parent, hypothesis } => {
                let reply = Reply {
                    parents: vec![parent],
                    hypothesis: Some(hypothesis),
                    ..given_reply(&reply)?
                };
                let (Campaign { mut run, .. }, review) = self.open()?;
                let mut result = public_result(
                    &run.attempt(&mut Saved::given("a coding agent", reply).under_review(review))?,
                );
                result["proposals_left"] = proposals_left(&run.journal().state()).into();
                Ok(result)
            }
            Call::Status {} => {
                let folder = self
                    .context
                    .open_search_folder()
                    .map_err(|_| Error::input("there is no run yet", "Call `request`."))?;
                let state = Evidence::open(&folder)
                    .and_then(|evidence| evidence.state())
                    .map_err(|error| self.for_the_user(error))?;
                let attempts = &state.search.attempts;
                Ok(json!({
                    "state": state.phase,
                    "proposals": attempts.len(),
                    "proposals_left": proposals_left(&state),
                    "best": state.search.best().and_then(|best| best.candidate),
                    "attempts": attempts[attempts.len().saturating_sub(LISTED_ATTEMPTS)..].iter().map(public_result).collect::<Vec<_>>(),
                }))
            }
        }
    }

    /// The run, ready for a proposal, and whether proposals wait for review.
    fn open(&self) -> Result<(Campaign, bool)> {
        let open = || {
            let project = self.context.project()?;
            let review =
                self.review || project.file.proposers.iter().any(|proposer| proposer.review());
            let mut campaign =
                self.context.open(project, &self.context.search(NewRun::default())?)?;
            campaign.run.prepare()?;
            Ok((campaign, review))
        };
        open().map_err(|error| self.for_the_user(error))
    }

    /// An error about the task may name sealed files, so it goes to the user's log.
    fn for_the_user(&self, error: Error) -> Error {
        self.context.console.say(&format!("error: {error}"));
        Error::new(ErrorKind::Input, "the run can't take a proposal now")
            .remedy("Ask the user to run `hardwon request --out request.json`, which says why.")
    }
}

fn proposals_left(state: &State) -> u64 {
    state.ledger.available(Purpose::Proposal, unit::PROPOSALS) as u64
}

fn public_result(attempt: &Attempt) -> Value {
    json!({
        "attempt": attempt.number,
        "outcome": if attempt.outcome.is_none() { json!("pending") } else { json!(attempt)["outcome"].take() },
        "reason": attempt.rejection().map(|rejection| rejection.reason),
        "detail": attempt.detail(),
        "input": attempt.rejection().and_then(|rejection| rejection.input.as_ref()),
        "candidate": attempt.candidate,
    })
}
