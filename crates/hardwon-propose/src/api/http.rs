//! One HTTP exchange under one deadline and one size limit, with no retry and no redirect.

use std::net::IpAddr;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use hardwon_core::{Error, Failure, Result, Work};
use serde_json::Value;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

use crate::failure::{Failed, classify};
use crate::reply::MAX_REPLY_BYTES;

pub(super) struct Exchange {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
    pub seconds: f64,
}

pub(super) struct Response {
    status: u16,
    retry_after: Option<Duration>,
    /// Null if the body is not JSON.
    pub json: Value,
}

pub(super) fn check_url(url: &str) -> Result<()> {
    let uri: Uri = url.parse().unwrap_or_default();
    let holds_secret = uri.query().is_some()
        || uri.authority().is_some_and(|authority| authority.as_str().contains('@'));
    if !matches!(uri.scheme_str(), Some("http" | "https")) || holds_secret {
        return Err(Error::input(
            "base_url must be an http or https address with no password or query",
            "Write it like \"http://127.0.0.1:8080/v1\", and name the key's variable in api_key_env.",
        ));
    }
    Ok(())
}

impl Exchange {
    /// The call blocks on a thread of its own, so that Ctrl-C is heard at once.
    pub fn send(self, work: &Work) -> Result<Result<Response, Failed>> {
        let (seconds, began) = (self.seconds, Instant::now());
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(self.blocking()));
        loop {
            match receiver.recv_timeout(Duration::from_millis(100)) {
                Ok(response) => return Ok(response.map_err(|error| describe(&error, seconds))),
                Err(RecvTimeoutError::Timeout) => work.check_interrupt()?,
                Err(error) => return Err(Error::infrastructure(error)),
            }
            work.progress("waiting for the model", began.elapsed().as_secs() as usize, 0);
        }
    }

    fn blocking(self) -> Result<Response, ureq::Error> {
        let mut config = ureq::Agent::config_builder()
            .timeout_global(Some(Duration::from_secs_f64(self.seconds)))
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("hardwon/", env!("CARGO_PKG_VERSION")))
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        if is_loopback(&self.url) {
            config = config.proxy(None);
        }
        let mut request =
            config.build().new_agent().post(&self.url).content_type("application/json");
        for (name, value) in self.headers {
            request = request.header(name, value);
        }
        let mut response = request.send(self.body)?;
        let seconds = |name, scale: f64| {
            let value: f64 = response.headers().get(name)?.to_str().ok()?.trim().parse().ok()?;
            Duration::try_from_secs_f64(value * scale).ok()
        };
        let date = || {
            httpdate::parse_http_date(response.headers().get("retry-after")?.to_str().ok()?).ok()
        };
        let until_date =
            || date().map(|date| date.duration_since(SystemTime::now()).unwrap_or_default());
        let retry_after =
            seconds("retry-after-ms", 1e-3).or(seconds("retry-after", 1.0)).or_else(until_date);
        let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
        Ok(Response {
            status: response.status().as_u16(),
            retry_after,
            json: serde_json::from_slice(&body).unwrap_or_default(),
        })
    }
}

impl Response {
    /// The failure that the status or the body reports. Some providers send errors with status 200.
    pub fn failure(&self) -> Option<Failed> {
        let error = [&self.json["error"], &self.json["choices"][0]["error"]]
            .into_iter()
            .find(|error| !error.is_null());
        let status = match (self.status, error) {
            (200..300, None) => return None,
            (200..300, Some(error)) => {
                error["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(self.status)
            }
            (status, _) => status,
        };
        let error = error.unwrap_or(&Value::Null);
        // Gemini gives the wait in the body.
        let in_body = error["details"].as_array().into_iter().flatten().find_map(|detail| {
            Duration::try_from_secs_f64(
                detail["retryDelay"].as_str()?.strip_suffix('s')?.parse().ok()?,
            )
            .ok()
        });
        Some(classify(status, &error.to_string(), self.retry_after.or(in_body)))
    }
}

fn describe(error: &ureq::Error, seconds: f64) -> Failed {
    use std::io::ErrorKind::ConnectionRefused;
    match error {
        ureq::Error::Timeout(_) => {
            (Failure::Broken, format!("no whole response within {seconds} s"))
        }
        ureq::Error::BodyExceedsLimit(_) => {
            (Failure::Broken, format!("the response is larger than {} MiB", MAX_REPLY_BYTES >> 20))
        }
        ureq::Error::HostNotFound | ureq::Error::ConnectionFailed => {
            (Failure::Final, "the server can't be reached; check base_url".into())
        }
        ureq::Error::Io(error) if error.kind() == ConnectionRefused => (
            Failure::Final,
            "the connection was refused; check base_url, and that the server is running".into(),
        ),
        ureq::Error::Io(error) => (Failure::Broken, format!("the connection failed: {error}")),
        ureq::Error::Http(_) => {
            (Failure::Final, "the key has characters that can't be sent in a header".into())
        }
        _ => (Failure::Broken, "the server's response is not valid HTTP, or TLS failed".into()),
    }
}

pub(super) fn is_loopback(url: &str) -> bool {
    let uri: Uri = url.parse().unwrap_or_default();
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
