//! Headless Chromium, driven by the DevTools protocol over a pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use serde_json::{Value, json};

/// Chromium reads commands from descriptor 3, and answers on 4.
const LAUNCH: &str = r#"exec timeout 600 "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;

pub struct Browser {
    process: Child,
    commands: ChildStdin,
    answers: BufReader<ChildStdout>,
    /// The DevTools session ID of the browser's only tab.
    tab: Option<String>,
    /// The DevTools events since the last page was opened.
    events: Vec<Value>,
}

impl Browser {
    pub fn start(program: &str, profile: &Path) -> Result<Self> {
        let mut process = Command::new("sh")
            .args(["-c", LAUNCH, "sh", program])
            .args(["--headless", "--remote-debugging-pipe", "--disable-gpu"])
            // The sandbox does not start as root.
            .args(["--no-sandbox", "--hide-scrollbars"])
            .args(["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"])
            .arg(format!("--user-data-dir={}", profile.display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut browser = Self {
            commands: process.stdin.take().context("no pipe")?,
            answers: BufReader::new(process.stdout.take().context("no pipe")?),
            process,
            tab: None,
            events: Vec::new(),
        };
        let target = browser
            .call("Target.createTarget", json!({"url": "about:blank"}))
            .with_context(|| format!("`{program}` did not start; on Debian, install chromium"))?;
        let target = json!({"targetId": target["targetId"], "flatten": true});
        let tab = browser.call("Target.attachToTarget", target)?;
        browser.tab = tab["sessionId"].as_str().map(String::from);
        for domain in ["Page", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}))?;
        }
        Ok(browser)
    }

    fn receive(&mut self) -> Result<Value> {
        let mut message = Vec::new();
        self.answers.read_until(0, &mut message)?;
        ensure!(message.pop() == Some(0), "the browser has gone");
        Ok(serde_json::from_slice(&message)?)
    }

    fn call(&mut self, method: &str, parameters: Value) -> Result<Value> {
        let mut command = json!({"id": 1, "method": method, "params": parameters});
        if let Some(tab) = &self.tab {
            command["sessionId"] = json!(tab);
        }
        self.commands.write_all(format!("{command}\0").as_bytes())?;
        loop {
            let mut message = self.receive()?;
            if message["id"] == 1 {
                ensure!(message["error"].is_null(), "{method}: {message}");
                return Ok(message["result"].take());
            }
            self.events.push(message);
        }
    }

    fn events(&self, method: &str) -> impl Iterator<Item = &Value> {
        let events = self.events.iter().filter(move |e| e["method"] == method);
        events.map(|event| &event["params"])
    }

    pub fn open(&mut self, file: &Path) -> Result<()> {
        self.events.clear();
        let url = format!("file://{}", file.display());
        self.call("Page.navigate", json!({"url": url}))?;
        while self.events("Page.loadEventFired").next().is_none() {
            let event = self.receive()?;
            self.events.push(event);
        }
        Ok(())
    }

    /// What the console shows, and what the page asked for beyond itself.
    pub fn complaints(&self) -> Vec<String> {
        let logged = self.events("Log.entryAdded");
        let requests = self.events("Network.requestWillBeSent").skip(1);
        let urls = requests.filter_map(|request| request["request"]["url"].as_str());
        let urls = urls.filter(|url| !url.starts_with("data:"));
        (logged.map(|log| format!("logs {}", log["entry"]["text"])))
            .chain(urls.map(|url| format!("loads {url}")))
            .collect()
    }

    pub fn set_screen(&mut self, width: u32, scheme: &str) -> Result<()> {
        let size = json!({"width": width, "height": 600, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size)?;
        let media = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.call("Emulation.setEmulatedMedia", media).map(drop)
    }

    pub fn evaluate(&mut self, script: &str) -> Result<Value> {
        let script = json!({"expression": script, "returnByValue": true});
        let mut answer = self.call("Runtime.evaluate", script)?;
        ensure!(answer["exceptionDetails"].is_null(), "{answer}");
        Ok(answer["result"]["value"].take())
    }

    /// A PNG of the page's top.
    pub fn screenshot(&mut self, width: u32) -> Result<Vec<u8>> {
        let height = self.evaluate("Math.min(document.documentElement.scrollHeight, 2400)")?;
        let clip = json!({"x": 0, "y": 0, "width": width, "height": height, "scale": 1});
        let area = json!({"clip": clip, "captureBeyondViewport": true});
        let shot = self.call("Page.captureScreenshot", area)?;
        let data = shot["data"].as_str().context("no screenshot")?;
        Ok(base64::prelude::BASE64_STANDARD.decode(data)?)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.tab = None;
        // The browser may exit before it answers.
        let _ = self.call("Browser.close", json!({}));
        let _ = self.process.wait();
    }
}
