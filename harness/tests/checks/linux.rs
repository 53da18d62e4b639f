//! Static glibc executables on the layer of Linux calls, and the limits on a guest's memory and output.

use std::fs;
use std::process::Command;

use spillcheck_testkit::{Trial, needs, output, tempdir};

use crate::spillcheck;

const PROGRAM: &str = r#"
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static __thread int local = 41;
static volatile double two = 2;
static void goodbye(void) { fputs("bye", stderr); }
static void handle(int number) { _exit(number); }

int main(int count, char **words) {
    char *small = malloc(100), *large = calloc(1, 3 << 20);
    strcpy(small, "heap");
    large = realloc(large, 9 << 20);
    printf("%d %s %d %s %d %d ", count, words[0], !getenv("PATH"), small, large[(3 << 20) - 1], ++local);
    printf("%d %.6f %.6f\n", getchar(), pow(two, 0.5), atan(two));
    free(large);
    atexit(goodbye);
    return 3;
}

static char *mapping(size_t size, int protection) { return mmap(0, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

int gathers(void) { return writev(1, (struct iovec[]){{"ab", 2}, {"c", 1}}, 2); }
int writes_elsewhere(void) { return write(3, "x", 1) < 0 && errno == EBADF; }
int reuses_cleared(void) {
    char *first = mapping(4096, PROT_READ | PROT_WRITE);
    *first = 1;
    munmap(first, 4096);
    return *mapping(4096, PROT_READ | PROT_WRITE);
}
int uses_unmapped(void) {
    volatile char *pages = mapping(8192, PROT_READ | PROT_WRITE);
    munmap((char *)pages + 4096, 4096);
    return pages[0] + pages[4096];
}
int kills_itself(void) { return raise(SIGTERM); }

int reads_a_file(void) { return open("secret", O_RDONLY); }
int makes_a_file(void) { return creat("made", 0600); }
int removes_a_file(void) { return unlink("secret"); }
int asks_about_a_file(void) { return stat("secret", &(struct stat){0}); }
int reads_a_link(void) { return readlink("secret", (char[8]){0}, 8); }
int maps_a_file(void) { return !mmap(0, 4096, PROT_READ, MAP_PRIVATE, 0, 0); }
int makes_a_socket(void) { return socket(AF_INET, SOCK_STREAM, 0); }
int forks(void) { return fork(); }
int executes(void) { return execl("secret", "secret", NULL); }
int handles_a_signal(void) { return signal(SIGUSR1, handle), raise(SIGUSR1); }

int prints_without_end(void) { static char line[1 << 16]; for (;;) write(1, line, sizeof line); }
int touches_without_end(void) {
    for (;;) for (volatile char *at = mapping(1 << 26, PROT_READ | PROT_WRITE), *end = at + (1 << 26); at < end; at += 4096) *at = 1;
}
int reserves_without_end(void) { while (mapping(1 << 30, PROT_NONE) != MAP_FAILED) {} return 0; }
"#;

const JUDGED: &str = "
- {name: main, expect: {exit: 3, stdout: \"1 program 1 heap 0 42 -1 1.414214 1.107149\\n\", stderr: bye}}
- {name: gathers, call: gathers, expect: {returns: 3, stdout: abc}}
- {name: writes-elsewhere, call: writes_elsewhere, expect: {returns: 1}}
- {name: reuses-cleared, call: reuses_cleared, expect: {returns: 0}}
- {name: uses-unmapped, call: uses_unmapped, expect: {fault: memory}}
- {name: kills-itself, call: kills_itself, expect: {fault: {kind: abort, message: signal 15}}}
";

const REFUSED: &str = "reads_a_file makes_a_file removes_a_file asks_about_a_file reads_a_link maps_a_file \
    makes_a_socket forks executes handles_a_signal";

const LIMITED: &str = "
- {name: output, call: prints_without_end, expect: {fault: {kind: limit, message: 64 MiB}}}
- {name: memory, call: touches_without_end, expect: {fault: {kind: limit, message: 512 MiB}}}
";

fn check(target: &str) {
    let folder = tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    fs::write(file("program.c"), PROGRAM).unwrap();
    fs::write(file("secret"), "kept").unwrap();
    let mut gcc = Command::new(format!("{target}-linux-gnu-gcc"));
    output(gcc.args(["-static", "-g", "-O1", "-w", "program.c", "-lm", "-o", "program"]).current_dir(folder.path()));
    let test = |cases: &str| {
        fs::write(file("spec.yaml"), format!("program: program\ntargets: [{target}]\ncases:{cases}")).unwrap();
        spillcheck(folder.path(), &["test", "spec.yaml", "--jobs=1"])
    };

    let (status, report) = test(JUDGED);
    assert_eq!(status, Some(0), "{report}");
    let (status, printed) = spillcheck(folder.path(), &["run", "program"]);
    assert_eq!((status, &*printed), (Some(3), "1 program 1 heap 0 42 -1 1.414214 1.107149\nbye"));

    let names: Vec<_> = REFUSED.split(' ').collect();
    let (status, report) =
        test(&names.iter().map(|name| format!("\n- {{name: {name}, call: {name}}}")).collect::<String>());
    assert!(status == Some(2) && report.contains(&format!("0 passed, {} could not", names.len())), "{report}");
    assert!(report.contains("system call `openat`") && report.contains("system call `socket"), "{report}");
    assert!(!file("made").exists() && fs::read(file("secret")).unwrap() == b"kept");

    // The limits are the same on every target, and take a second to reach.
    if target == "x86_64" {
        let (status, report) = test(LIMITED);
        assert_eq!(status, Some(0), "{report}");
        let (status, report) = test("\n- {name: reserves, call: reserves_without_end}");
        assert!(status == Some(2) && report.contains("`mmap`"), "{report}");
    }
}

pub fn trials() -> Vec<Trial> {
    let trial = |target: &'static str| {
        needs(&[&format!("{target}-linux-gnu-gcc")], format!("{target}::linux-calls"), move || check(target))
    };
    ["i686", "x86_64", "s390x"].map(trial).into()
}
