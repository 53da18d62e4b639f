//! Runs the examples of the manual.
//!
//! A code block whose first line is a comment that holds a path is written to that path. In a `console` block each
//! `$ ` line is run, and the lines below it must appear in its output, with `...` standing for any text.

use crate::{Project, Trial, needs};

pub fn trials() -> Vec<Trial> {
    let pages: [(&str, &[&str]); 5] = [
        ("../README", &["llc-22"]),
        ("specs", &[]),
        ("commands", &[]),
        ("regression", &[]),
        ("compilers", &["avr-gcc", "clang-22", "llc-22"]),
    ];
    pages.into_iter().map(|(page, tools)| needs(tools, format!("docs::{page}"), move || follow(page))).collect()
}

fn matches(line: &str, pattern: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = squeezed(line);
    squeezed(pattern).split("...").try_fold(line.as_str(), |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

fn follow(page: &str) {
    let text = std::fs::read_to_string(crate::workspace().join(format!("docs/{page}.md"))).unwrap();
    let (project, mut commands) = (Project::new(&[]), 0);
    for (language, block) in text.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        let comment = ["# ", "; ", "// "].iter().find_map(|mark| block.lines().next()?.strip_prefix(mark));
        if let Some(path) = comment.filter(|comment| !comment.contains(' ')) {
            project.write(path, format!("{block}\n"));
        }
        for exchange in format!("\n{block}").split("\n$ ").skip(1).filter(|_| language == "console") {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let ran = project.shell(command).exits(i32::from(shown.contains("FAILED") || shown.contains("regressed")));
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
