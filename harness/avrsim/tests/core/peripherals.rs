//! Timers, USARTs, the host's conventions, and registers that are not modelled.

use avrsim::{Conventions, Core, Dependence, Device, FaultKind, Machine, Stop};

use crate::assemble::{device, fault, finish, machine, put};

/// Writes `NAME=value` for each word of `settings`, high byte first.
fn set(device: &Device, settings: &str) -> String {
    let mut source = String::new();
    for (name, value) in settings.split_whitespace().filter_map(|setting| setting.split_once('=')) {
        let register = device.register(name).unwrap_or_else(|| panic!("{} has no {name}", device.name));
        let value = u16::from_str_radix(value, 16).unwrap().to_le_bytes();
        for byte in (0..register.size).rev() {
            source +=
                &format!("ldi r16, {:#04x}; sts {:#06x}, r16;", value[usize::from(byte)], register.address + byte);
        }
    }
    source
}

fn configured(name: &str, settings: &str, rest: &str) -> Machine {
    machine(name, &(set(device(name), settings) + rest))
}

#[test]
fn timer_1_counts_every_cycle_on_every_classic_mega() {
    let megas = Device::all().iter().filter(|device| device.name.starts_with("atmega") && device.core == Core::Classic);
    let with_timer: Vec<_> = megas.filter(|device| device.register("ICR1").is_some()).collect();
    assert!(with_timer.len() > 100);
    for device in with_timer {
        let count = device.register("TCNT1").unwrap().address;
        let read = |low| format!("lds r{low}, {count:#06x}; lds r{}, {:#06x}", low + 1, count + 1);
        // The loop takes 3 * 200 cycles with its LDI.
        let source = format!("{}; ldi r17, 0xc8; wait: dec r17; brne wait; {}", read(20), read(22));
        let mut machine = configured(device.name, "TCCR1B=1", &source);
        finish(&mut machine);
        assert_eq!(machine.registers()[20..24], [[1, 0], 605_u16.to_le_bytes()].concat(), "{}", device.name);
    }
}

/// The cycles between successive interrupts of a sleeping program, which wakes with no jitter.
fn periods(name: &str, settings: &str, vector: &str) -> Vec<u64> {
    let enable = if device(name).register("SMCR").is_some() { "SMCR=1" } else { "MCUCR=a0" };
    let enable = if name == "atmega128" || name.starts_with("attiny") { "MCUCR=20" } else { enable };
    let enable = if matches!(name, "atmega8" | "atmega32") { "MCUCR=80" } else { enable };
    let mut machine = configured(name, &format!("{enable} {settings}"), "sei; again: sleep; rjmp again");
    let entry = u32::from(machine.device().vector(vector).unwrap()) * machine.device().vector_size();
    put(&mut machine, entry, "reti");
    machine.set_breakpoint(entry);
    let mut arrive = |_| {
        assert_eq!(machine.run(100), Stop::Breakpoint, "{name}: {settings}");
        machine.step().unwrap();
        machine.cycles()
    };
    let times: Vec<_> = (0..7).map(&mut arrive).collect();
    times[2..].windows(2).map(|pair| pair[1] - pair[0]).collect()
}

#[test]
fn every_waveform_has_the_data_sheets_period() {
    let cases = [
        ("atmega328p", "TIMSK0=1 TCCR0B=1", "TIMER0_OVF", 256),
        ("atmega328p", "TIMSK0=1 TCCR0B=5", "TIMER0_OVF", 256 * 1024),
        ("atmega328p", "OCR0A=f9 TCCR0A=2 TIMSK0=2 TCCR0B=3", "TIMER0_COMPA", 250 * 64),
        ("atmega328p", "OCR0A=0 TCCR0A=2 TIMSK0=2 TCCR0B=3", "TIMER0_COMPA", 64),
        ("atmega328p", "TCCR0A=3 TIMSK0=1 TCCR0B=2", "TIMER0_OVF", 256 * 8),
        ("atmega328p", "TCCR0A=1 TIMSK0=1 TCCR0B=1", "TIMER0_OVF", 510),
        ("atmega328p", "OCR0A=63 TCCR0A=3 TIMSK0=1 TCCR0B=9", "TIMER0_OVF", 100),
        ("atmega328p", "OCR0A=64 TCCR0A=1 TIMSK0=1 TCCR0B=9", "TIMER0_OVF", 200),
        ("atmega328p", "TIMSK2=1 TCCR2B=3", "TIMER2_OVF", 256 * 32),
        ("atmega328p", "OCR2B=10 TIMSK2=4 TCCR2B=5", "TIMER2_COMPB", 256 * 128),
        ("atmega328p", "TIMSK1=1 TCCR1B=5", "TIMER1_OVF", 65536 * 1024),
        ("atmega328p", "OCR1A=3e7f TIMSK1=2 TCCR1B=9", "TIMER1_COMPA", 16000),
        ("atmega328p", "TCCR1A=2 TIMSK1=1 TCCR1B=1", "TIMER1_OVF", 1022),
        ("atmega328p", "TCCR1A=3 TIMSK1=1 TCCR1B=9", "TIMER1_OVF", 1024),
        ("atmega328p", "ICR1=3e8 TIMSK1=1 TCCR1B=11", "TIMER1_OVF", 2000),
        ("atmega328p", "ICR1=3e7 TIMSK1=20 TCCR1B=19", "TIMER1_CAPT", 1000),
        ("atmega328p", "ICR1=4e1f TCCR1A=2 TIMSK1=1 TCCR1B=1a", "TIMER1_OVF", 20000 * 8),
        ("atmega2560", "OCR5A=1ff OCR5C=20 TIMSK5=8 TCCR5B=9", "TIMER5_COMPC", 512),
        ("atmega32u4", "TIMSK3=1 TCCR3B=1", "TIMER3_OVF", 65536),
        ("atmega8", "TIMSK=1 TCCR0=2", "TIMER0_OVF", 256 * 8),
        ("atmega8", "OCR2=63 TIMSK=80 TCCR2=b", "TIMER2_COMP", 100 * 32),
        ("atmega32", "OCR0=63 TIMSK=2 TCCR0=b", "TIMER0_COMP", 100 * 64),
        ("atmega128", "TIMSK=1 TCCR0=3", "TIMER0_OVF", 256 * 32),
        ("atmega128", "OCR3A=12b ETIMSK=10 TCCR3B=9", "TIMER3_COMPA", 300),
        ("atmega169p", "OCR0A=63 TIMSK0=2 TCCR0A=9", "TIMER0_COMP", 100),
        ("attiny85", "TIMSK=2 TCCR0B=2", "TIMER0_OVF", 256 * 8),
    ];
    for (name, settings, vector, period) in cases {
        assert_eq!(periods(name, settings, vector), [period; 4], "{name}: {settings}");
    }
    // Up past 0x40 and down past it again.
    let mut uneven = periods("atmega328p", "OCR0B=40 TCCR0A=1 TIMSK0=4 TCCR0B=1", "TIMER0_COMPB");
    uneven.sort_unstable();
    assert_eq!(uneven, [2 * 0x40, 2 * 0x40, 510 - 2 * 0x40, 510 - 2 * 0x40]);
}

#[test]
fn an_overflow_interrupts_at_the_first_boundary_after_it() {
    let mut machine = configured(
        "atmega328p",
        "TCNT0=fa TIMSK0=1",
        &format!("sei; ldi r16, 0x01; out 0x25, r16; {}", "inc r21;".repeat(20)),
    );
    machine.set_breakpoint(16 * 4);
    finish(&mut machine);
    assert_eq!((machine.pc(), machine.register(21)), (16 * 4, 6));
}

#[test]
fn flags_can_be_polled_and_are_cleared_by_writing_one() {
    let source = "wait: sbis 0x15, 0; rjmp wait; in r20, 0x15; sbi 0x15, 0; in r21, 0x15";
    let mut machine = configured("atmega328p", "TCCR0B=3 GTCCR=1", source);
    finish(&mut machine);
    // Both comparators are at zero, and matched on the first count.
    assert_eq!(machine.registers()[20..22], [7, 6]);
    assert!((256 * 64..256 * 64 + 16).contains(&machine.cycles()));
}

#[test]
fn sixteen_bit_registers_go_through_the_latch() {
    let source = "ldi r16, 0x34; ldi r17, 0x12; sts 0x0088, r16; sts 0x0089, r17; lds r20, 0x0088; lds r21, 0x0089
        sts 0x008a, r16; lds r22, 0x008b";
    let mut machine = machine("atmega328p", source);
    finish(&mut machine);
    assert_eq!(machine.registers()[20..23], [0x34, 0, 0x12]);
}

#[test]
fn a_timer_left_alone_catches_up() {
    let mut machine =
        configured("atmega328p", "OCR1A=3e7 TCCR1B=9", "again: nop; rjmp again; lds r20, 0x0084; lds r21, 0x0085");
    machine.run(4 + 2 + 2 * 1_000_007);
    machine.set_pc(machine.pc() + 4);
    finish(&mut machine);
    assert_eq!(machine.registers()[20..22], [3 * 7 + 1, 0]);
}

#[test]
fn every_usart_is_ready_and_sends_to_the_output() {
    for device in Device::all().iter().filter(|device| device.core != Core::Reduced) {
        for usart in device.usarts() {
            let source = format!(
                "lds r17, {:#06x}; ldi r16, 0x41; sts {:#06x}, r16; lds r18, {0:#06x}",
                usart.status, usart.data
            );
            let mut machine = machine(device.name, &source);
            finish(&mut machine);
            assert_eq!(
                (machine.take_output(), machine.register(17), machine.register(18)),
                (vec![0x41], 0x20, 0x60),
                "{}",
                device.name
            );
        }
    }
}

#[test]
fn avrtest_calls_cost_no_cycles() {
    let call = |number| format!("cpse r{number}, r{number}; .word 0xffff;");
    let source = [call(28), call(29), call(28), call(24), call(28), call(30)].concat();
    let mut echo = machine("atmega128", &source);
    echo.set_input(&b"ab"[..]);
    assert_eq!((echo.run(100), echo.cycles()), (Stop::Exit(-1), 0));
    assert_eq!((echo.take_output(), echo.take_error_output()), (b"a".to_vec(), b"b".to_vec()));
    assert_eq!(machine("attiny10", &call(31)).run(100), Stop::Abort);
    assert_eq!(fault(&mut machine("atmega128", &call(26))), FaultKind::SystemCall(26));
}

#[test]
fn simavr_registers_print_and_exit() {
    for (command, status) in [(4, 0), (5, 1)] {
        let mut machine = configured("atmega328p", &format!("GPIOR0=68 GPIOR0=69 GPIOR1={command}"), "nop");
        machine.set_conventions(Conventions {
            console_register: Some(0x3e),
            command_register: Some(0x4a),
            exit_loop: None,
        });
        assert_eq!((machine.run(100), machine.take_output()), (Stop::Exit(status), b"hi".to_vec()));
    }
}

#[test]
fn settings_and_outputs_read_back() {
    let mut classic = configured(
        "atmega328p",
        "DDRB=ff PORTB=0f PINB=03 ADCSRA=87",
        "in r20, 0x03; lds r21, 0x007a; lds r22, 0x00c2",
    );
    finish(&mut classic);
    assert_eq!(classic.registers()[20..23], [0x0c, 0x87, 6]);
    let mut new = configured("attiny817", "PORTB_OUTSET=0f PORTB_OUTTGL=11", "cbi 0x05, 1; lds r20, 0x0424");
    finish(&mut new);
    assert_eq!(new.register(20), 0x1c);
}

#[test]
fn depending_on_what_is_not_modelled_names_the_register() {
    use Dependence::{Read, Use, Wait};
    let spin = "sei; here: rjmp here";
    let cases = [
        ("atmega328p", "ADCSRA=c7", "lds r16, 0x007a", "ADCSRA", Read),
        ("atmega328p", "", "lds r16, 0x0078", "ADCL", Read),
        ("atmega328p", "SPCR=50 SPDR=1", "in r16, 0x2d", "SPSR", Read),
        ("atmega328p", "TWCR=a4", "lds r16, 0x00bc", "TWCR", Read),
        ("atmega328p", "", "sbic 0x09, 2", "PIND", Read),
        ("atmega328p", "EECR=1", "in r16, 0x20", "EEDR", Read),
        ("atmega328p", "TCCR0B=6", "in r16, 0x26", "TCNT0", Read),
        ("atmega328p", "UCSR0B=10", "wait: lds r16, 0x00c0; sbrs r16, 7; rjmp wait", "UCSR0A", Wait),
        ("atmega328p", "EIMSK=1", spin, "EIMSK", Wait),
        ("atmega328p", "PCICR=1", "sei; wait: lds r16, 0x0100; and r16, r16; breq wait", "PCICR", Wait),
        ("atmega328p", "ADCSRA=cf", "sei; busy: adiw r24, 0x01; rjmp busy", "ADCSRA", Wait),
        ("atmega328p", "WDTCSR=40 SMCR=1", "sei; sleep", "WDTCSR", Wait),
        ("atmega328p", "TIMSK0=1 TCCR0B=1 SMCR=5", "sei; sleep", "a deep sleep mode of SMCR", Use),
        ("attiny85", "TCCR1=1", "in r16, 0x38", "TIFR", Read),
        ("attiny85", "TCCR1=1 TIMSK=4", spin, "TIMSK", Wait),
        ("atmega4809", "", "lds r16, 0x0a20", "TCA0_CNTL", Read),
        ("atxmega32a4", "TCC0_INTCTRLA=1", spin, "TCC0_INTCTRLA", Wait),
    ];
    for (name, settings, rest, register, how) in cases {
        let kind = fault(&mut configured(name, settings, &format!("{rest}; nop")));
        assert_eq!(kind, FaultKind::Unmodelled { register: register.to_owned(), how }, "{name}: {settings}");
    }
}
