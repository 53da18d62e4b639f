//! Runs the examples of the manual.
//!
//! A code block whose first line is a comment that holds a path is written to that path. In a `console` block each
//! `$ ` line is run, and the lines below it must appear in its output, with `...` standing for any text.

use std::path::Path;

use crate::{Project, SPILLCHECK, Trial, needs, wants};

/// Where cargo puts the workspace's commands.
fn commands() -> &'static Path {
    Path::new(SPILLCHECK).parent().unwrap()
}

pub fn trials() -> Vec<Trial> {
    let [spillc, avrsim] = ["spillc", "avrsim"].map(|name| commands().join(name).display().to_string());
    let pages: [(&str, &[&str]); 9] = [
        ("../README", &["llc-22"]),
        ("specs", &[]),
        ("commands", &[]),
        ("checks", &["avr-gcc"]),
        ("regression", &[]),
        ("fuzzing", &[]),
        ("compilers", &["avr-gcc", "clang-22", "llc-22"]),
        ("spillc", &["clang-22", "gcc", &spillc, &avrsim]),
        ("avrsim", &["avr-gcc", &avrsim]),
    ];
    let trials = pages.into_iter().map(|(page, tools)| needs(tools, format!("docs::{page}"), move || follow(page)));
    let links = needs(&[], "docs::links_lead_somewhere", links_lead_somewhere);
    trials.chain([wants(&crate::compilers::core_source(), "docs::rust", || follow("rust")), links]).collect()
}

fn links_lead_somewhere() {
    let pages = crate::workspace().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut broken = Vec::new();
    for page in pages.chain([crate::workspace().join("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_anchor = |line: &str| {
                let heading = line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
                line.starts_with('#') && heading.replace(|c: char| !c.is_alphanumeric() && c != '-', "") == anchor
            };
            let has_anchor = || std::fs::read_to_string(&path).unwrap().lines().any(is_anchor);
            if !path.exists() || !anchor.is_empty() && !has_anchor() {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

fn matches(line: &str, pattern: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = squeezed(line);
    squeezed(pattern).split("...").try_fold(line.as_str(), |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

fn follow(page: &str) {
    let text = std::fs::read_to_string(crate::workspace().join(format!("docs/{page}.md"))).unwrap();
    let path = format!("PATH={}:{}", commands().display(), std::env::var("PATH").unwrap());
    let (project, mut commands) = (Project::new(&[]), 0);
    for (language, block) in text.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        let comment = ["# ", "; ", "// "].iter().find_map(|mark| block.lines().next()?.strip_prefix(mark));
        if let Some(path) = comment.filter(|comment| !comment.contains(' ')) {
            project.write(path, format!("{block}\n"));
        }
        for exchange in format!("\n{block}").split("\n$ ").skip(1).filter(|_| language == "console") {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let line = shlex::try_join(["env", &path, "sh", "-c", command]).unwrap();
            let ran = project.shell(&line).exits(i32::from(shown.contains("FAILED") || shown.contains("regressed")));
            for pattern in shown.lines() {
                assert!(
                    ran.text.lines().any(|line| matches(line, pattern)) || pattern.is_empty(),
                    "`{pattern}` is not in:\n{}",
                    ran.text
                );
            }
            commands += 1;
        }
    }
    assert!(commands > 0, "the page has no example");
}
