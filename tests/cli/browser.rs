//! The HTML report in Chromium: `cargo test --workspace --test cli -- --ignored browser`.
//! `CHROMIUM` names the program if it is not `chromium` on the path.

use std::{env, process::Command};

use serde_json::{Value, json};
use url::Url;

use crate::{reports::HOSTILE, support::*};

/// The report allows no script, so a page around it opens its folds and measures it.
const PROBE: &str = r#"<iframe src="report.html" width="400" height="800"></iframe><script>
onload = () => {
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  const folded = all(".exchange pre").every((pre) => !pre.checkVisibility());
  all("details").forEach((fold) => (fold.open = true));
  const dots = all("article.warn > .exchange .track i")
    .map((dot) => dot.getBoundingClientRect().left);
  document.body.textContent = encodeURIComponent(JSON.stringify({
    first: page.body.innerText.split("\n")[0],
    active: all("script, img, iframe, link, [href^=http]:not([href^='https://github.com/a2aproject/'])").length,
    matrix: all(".matrix tr").map((row) => row.innerText.trim().split("\t")[0]),
    folded,
    showsText: all(".exchange pre").some((pre) => pre.innerText.includes("<script>alert(1)")),
    timeline: dots.length >= 3 && dots.every((left, at) => at === 0 || left >= dots[at - 1]),
    fitsAPhone: page.documentElement.scrollWidth <= 400,
  }));
};
</script>"#;

fn in_chromium(project: &Project, page: &str) -> Value {
    let mut chromium = Command::new(env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    chromium.args([
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        "--dump-dom",
    ]);
    chromium.arg(format!(
        "--user-data-dir={}",
        project.path("profile").display()
    ));
    #[cfg(unix)]
    chromium.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    let dom = Ran::of(chromium.arg(Url::from_file_path(project.path(page)).unwrap().as_str()))
        .exits(0)
        .stdout;
    let body = dom
        .split("<body>")
        .nth(1)
        .unwrap()
        .split("</body>")
        .next()
        .unwrap();
    serde_json::from_str(
        &percent_encoding::percent_decode_str(body)
            .decode_utf8()
            .unwrap(),
    )
    .unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn the_html_report_reads_well_and_runs_nothing() {
    let project = Project::new();
    project
        .check(&Agent::answering(HOSTILE), "--report html=report.html")
        .exits(1);
    project.write("probe.html", PROBE);
    let expected = json!({
        "first": "FAILED",
        "active": 0,
        "matrix": ["jsonrpc", "team"],
        "folded": true,
        "showsText": true,
        "timeline": true,
        "fitsAPhone": true,
    });
    assert_eq!(in_chromium(&project, "probe.html"), expected);
}
