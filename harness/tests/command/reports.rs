//! Reports, in which users' text must stay text.

use crate::{ADD, Project, SLOWER_ADD, Trial};

const HOSTILE: &str = "<img src=x onerror=alert(1)>&|`*]]>";

pub fn trials() -> Vec<Trial> {
    let mut trials = crate::trials![
        json_and_junit_hold_every_verdict,
        markdown_escapes_names,
        the_page_works_in_a_browser["chromium"]
    ];
    trials.push(crate::wants("actionlint", "reports::the_workflows_are_valid", the_workflows_are_valid));
    trials
}

/// A regression run with a slower case, a wrong one and a bad spec.
fn reported() -> Project {
    let case =
        |name: &str, sum| format!("  - {{name: '{name}', call: add, args: [1, 2], expect: {{returns: {sum}}}}}\n");
    let spec =
        |sum| format!("program: add.ll\ntargets: [avr, i686]\ncases:\n{}{}", case("slower", 3), case(HOSTILE, sum));
    let project = Project::new(&[("specs/add.ll", ADD), ("specs/add.yaml", &spec(3))]);
    project.run("bench --save").exits(0);
    project.write("specs/add.ll", SLOWER_ADD);
    project.write("specs/add.yaml", spec(4));
    project.write("specs/bad.yaml", "programme: <b>\n");
    project.run("bench --json r.json --junit out/r.xml --markdown r.md --html r.html").exits(1);
    project
}

fn json_and_junit_hold_every_verdict() {
    let project = reported();
    let json = project.json("r.json");
    assert_eq!(
        (&json["counts"]["passed"], &json["counts"]["failed"], &json["exit"]),
        (&4.into(), &4.into(), &1.into())
    );
    assert_eq!(
        (&json["tests"][1]["name"], &json["tests"][1]["cycles"]),
        (&"avr::add::slower::spillc-O2".into(), &7.into())
    );
    assert_eq!((&json["tests"][4]["case"], &json["tests"][4]["problems"][0]["line"]), (&HOSTILE.into(), &5.into()));
    assert_eq!(json["comparison"]["regressions"].as_array().unwrap().len(), 8);
    let xml = project.read("out/r.xml");
    assert!(xml.contains(r#"tests="9""#) && xml.contains(r#"failures="8""#) && xml.contains(r#"errors="1""#), "{xml}");
    assert!(xml.contains("&lt;img") && !xml.contains("<img"), "{xml}");
}

fn markdown_escapes_names() {
    let text = reported().read("r.md");
    let outside_code: String = text.split("```").step_by(2).collect();
    assert!(
        outside_code.contains(r"&#60;img src=x onerror=alert(1)&#62;&#38;\|\`\*\]\]") && !outside_code.contains("<img"),
        "{text}"
    );
    assert!(text.contains("| avr::add::slower::spillc-O2 | cycles | 6 | 7 | **+1 (+16.7%)** |"), "{text}");
}

/// Opens the page in a frame of another, whose script measures what the browser made of it.
fn the_page_works_in_a_browser() {
    let project = reported();
    let script = "const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
        const visible = selector => all(selector).filter(node => node.checkVisibility() && node.getBoundingClientRect().width > 0).length;
        const hidden = visible('details:last-of-type td');
        all('summary').at(-1).click();
        document.body.textContent = `bars ${visible('rect.bad')}, injected ${all('img, b, script').length}, rows ${hidden} then ${visible('details:last-of-type tr')}, `
            + `overflow ${page.documentElement.scrollWidth > frames[0].innerWidth}, ` + all('table')[0].innerText + all('pre').map(pre => pre.innerText);";
    project.write(
        "probe.html",
        format!("<script>onload = () => {{ {script} }}</script><body><iframe src=r.html width=420></iframe>"),
    );
    // Chromium refuses to start its sandbox as root.
    let sandbox = if std::os::unix::fs::MetadataExt::uid(&project.path("r.html").metadata().unwrap()) == 0 {
        "--no-sandbox"
    } else {
        ""
    };
    let quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";
    let probe = project.path("probe.html");
    (project.shell(&format!("chromium --headless {sandbox} {quiet} --user-data-dir=profile --allow-file-access-from-files --dump-dom 'file://{}'", probe.display())))
        .exits(0)
        .says("bars 8, injected 0, rows 0 then 8, overflow false")
        .says("spillc -O2\t1 passed, 1 failed\t1 passed, 1 failed")
        .says("returns: expected 4, got 3");
}

fn the_workflows_are_valid() {
    let folder = crate::workspace().join(".github/workflows");
    let workflows = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    spillcheck_testkit::output(std::process::Command::new("actionlint").args(workflows).stdout(std::io::stderr()));
}
