//! Simulated cycles per CPU second against libsimavr with `run_cycle_limit` raised, each as a whole process.
//!
//! `cargo bench -p avrsim -- COMMAND...` times a command that takes an ELF file last, such as `spillcheck run` with
//! its full path. With no command it times the library alone.

#[path = "../tests/outside/peers.rs"]
mod peers;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use avrsim::{Device, Firmware, Machine, Stop, Translation};
use peers::{Ending, Simavr, avr_gcc, image_that_sleeps};
use wait4::Wait4;

/// The CPU seconds of one run, and its exit status.
fn time(command: &mut Command) -> (f64, Option<i32>) {
    let ended = command.stderr(Stdio::null()).spawn().and_then(Wait4::wait4).unwrap();
    ((ended.rusage.utime + ended.rusage.stime).as_secs_f64(), ended.status.code())
}

fn least(runs: usize, mut time: impl FnMut() -> f64) -> f64 {
    (0..runs).map(|_| time()).fold(f64::MAX, f64::min)
}

fn main() {
    let mut command: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let own_path = std::env::current_exe().unwrap().display().to_string();
    match &command[..] {
        [mode, elf] if mode == "--translate" || mode == "--interpret" => {
            let mut machine = Firmware::parse(&fs::read(elf).unwrap()).unwrap().load().unwrap();
            machine.set_translation(if mode == "--translate" { Translation::WhenHot } else { Translation::Never });
            std::process::exit(if let Stop::Exit(status) = machine.run(u64::MAX) { status.into() } else { -1 });
        }
        [] => command = vec![own_path.clone(), "--translate".to_owned()],
        _ => {}
    }

    let (device, simavr, folder) =
        (Device::find("atmega328p").unwrap(), Simavr::build(), spillcheck_testkit::tempdir().unwrap());
    let (elf_path, output_path) = (folder.path().join("program.elf"), folder.path().join("output"));
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut sources: Vec<_> =
        fs::read_dir(root.join("benches/programs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    sources.sort();
    let time_ours = |words: &[String], status: u8| {
        let (seconds, code) = time(Command::new(&words[0]).args(&words[1..]).arg(&elf_path));
        assert_eq!(code, Some(status.into()));
        seconds
    };

    println!(
        "| Program | Million cycles | libsimavr MHz | Our MHz | Ratio | Interpreter's ratio |\n| --- | --- | --- | --- | --- | --- |"
    );
    let mut logarithms = [0.0; 2];
    for source in &sources {
        let elf = avr_gcc(source, device.name, &["-Os"]).unwrap();
        fs::write(&elf_path, &elf).unwrap();
        let (images, mut machine) = ([image_that_sleeps(&elf)], Machine::new(device));
        machine.write_flash(0, &images[0]).unwrap();
        assert_eq!(machine.run(u64::MAX), Stop::Sleep);
        let Ending { cycles, data } = Ending::of(&machine);

        let peer =
            least(2, || time(simavr.command(device, &images, u64::MAX).stdout(File::create(&output_path).unwrap())).0);
        assert_eq!(Simavr::endings(device, &fs::read(&output_path).unwrap())[0].data[24], data[24]);
        let ours = least(3, || time_ours(&command, data[24]));
        let interpreted = time_ours(&[own_path.clone(), "--interpret".to_owned()], data[24]);
        let (name, millions) = (source.file_stem().unwrap().display(), cycles as f64 / 1e6);
        let ratios = [peer / ours, peer / interpreted];
        println!(
            "| {name} | {millions:.0} | {:.0} | {:.0} | {:.1} | {:.1} |",
            millions / peer,
            millions / ours,
            ratios[0],
            ratios[1]
        );
        logarithms = [0, 1].map(|column| logarithms[column] + ratios[column].ln());
    }
    let [ours, interpreted] = logarithms.map(|sum| (sum / sources.len() as f64).exp());
    println!("| geometric mean | | | | {ours:.1} | {interpreted:.1} |");

    fs::write(
        &elf_path,
        avr_gcc(&root.join("tests/outside/firmware/ending.c"), device.name, &["-DEND=return 0"]).unwrap(),
    )
    .unwrap();
    println!("\nAn empty program takes {:.2} ms.", 1e3 * least(20, || time_ours(&command, 0)));
}
