//! The `avrsim` command.

use std::process::Command;

/// An executable for avr5, with `code` at address 0.
fn elf(code: &[u16]) -> Vec<u8> {
    let size = 2 * code.len() as u32;
    let header = [0x464c_457f, 0x0001_0101, 0, 0, 83 << 16 | 2, 1, 0, 52, 0, 5, 32 << 16 | 52, 40 << 16 | 1, 0];
    let segment = [1, 84, 0, 0, size, size, 5, 2];
    let headers = header.into_iter().chain(segment).flat_map(u32::to_le_bytes);
    headers.chain(code.iter().flat_map(|word| word.to_le_bytes())).collect()
}

fn avrsim(file: &[u8], options: &[&str]) -> (Option<i32>, String, String) {
    let folder = spillcheck_testkit::tempdir().unwrap();
    std::fs::write(folder.path().join("p.elf"), file).unwrap();
    let done = Command::new(env!("CARGO_BIN_EXE_avrsim")).args(options).arg("p.elf").current_dir(&folder).output();
    let done = done.unwrap();
    (done.status.code(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
}

#[test]
fn output_status_and_cycles_are_passed_on() {
    // ldi r24, 'A'; sts UDR0, r24; ldi r25, 0; cli; rjmp .-2
    let file = elf(&[0xe481, 0x9380, 0x00c6, 0xe090, 0x94f8, 0xcfff]);
    let expected = (Some(65), "A".into(), "atmega328p: 5 cycles, 4 instructions\n".into());
    assert_eq!(avrsim(&file, &["--mcu", "atmega328p"]), expected);
}

#[test]
fn what_goes_wrong_is_named() {
    // inc r24; rjmp .-4
    let endless = elf(&[0x9583, 0xcffe]);
    let cases: [(&[u8], &[&str], _, _); 6] = [
        (&endless, &["--limit=2500000"], 1, "3750000 cycles, 2500000 instructions"),
        (&elf(&[0x0000]), &[], 1, "flash that holds no program"),
        // in r24, PINB
        (&elf(&[0xb183]), &["-m", "atmega328p"], 2, "reads PINB"),
        (b"text", &[], 2, "p.elf: not a valid ELF file"),
        (&endless, &["-m", "atmega382p"], 2, "did you mean"),
        (&endless, &["--fast"], 2, "invalid option"),
    ];
    for (file, options, status, message) in cases {
        let (found, _, errors) = avrsim(file, options);
        assert!(found == Some(status) && errors.contains(message), "{options:?}: {found:?}: {errors}");
    }
}
