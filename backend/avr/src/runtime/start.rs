//! Start-up code and output, which depend on the device's vectors and registers.
//!
//! The steps of start-up lie in avr-libc's sections `.init0` to `.init9` and run into one another, so a program can put
//! its own between them.

use std::fmt::Write;

use avr_parts::{Features, Usart};

use super::{adapt, wrap};
use crate::cpu::Cpu;

pub fn routine(cpu: &Cpu, symbol: &str) -> Option<String> {
    Some(match symbol {
        "_start" => start(cpu),
        "__do_copy_data" => step(cpu, symbol, &copy_data(cpu)),
        "__do_clear_bss" => step(cpu, symbol, &fill("__bss_start", "__bss_end", "", "__zero_reg__")),
        // The C part of start-up runs these tables, but other compilers' objects ask for them by name.
        "__do_global_ctors" | "__do_global_dtors" => step(cpu, symbol, ""),
        "__spillc_putchar" => wrap(symbol, &adapt(cpu, &putchar(cpu))),
        _ => return None,
    })
}

fn start(cpu: &Cpu) -> String {
    let mut text = String::from("\t.section .vectors,\"ax\",@progbits\n\t.global _start\n_start:\tjmp __init\n");
    for vector in 1..cpu.device.vector_count {
        _ = writeln!(
            text,
            "\t.weak __vector_{vector}\n\t.set __vector_{vector}, __bad_interrupt\n\tjmp __vector_{vector}"
        );
    }
    // As in avr-libc, an interrupt with no handler goes to `__vector_default`, and without that restarts the program.
    text += "\t.text
\t.global __bad_interrupt
\t.weak __vector_default
\t.set __vector_default, _start
__bad_interrupt:\tjmp __vector_default
\t.section .init0,\"ax\",@progbits
\t.weak __init
__init:\t
\t.section .init2,\"ax\",@progbits
\tclr __zero_reg__
\tout __SREG__, __zero_reg__
\tldi r28, lo8(__stack)
\tout __SP_L__, r28
\t.if {sph}
\tldi r29, hi8(__stack)
\tout __SP_H__, r29
\t.endif
\t.if {eind}
\tout __EIND__, __zero_reg__
\t.endif
\t.section .init9,\"ax\",@progbits
\tclr r24
\tclr r25
\tmovw r22, r24
\tjmp __spillc_start
";
    adapt(cpu, &text)
}

fn step(cpu: &Cpu, symbol: &str, body: &str) -> String {
    format!("\t.section .init4,\"ax\",@progbits\n\t.global {symbol}\n{symbol}:\n{}", adapt(cpu, body))
}

/// A loop that runs `fetch` and stores `byte`, for each address from `start` up to `end`.
fn fill(start: &str, end: &str, fetch: &str, byte: &str) -> String {
    format!(
        "\tldi r26, lo8({start})\n\tldi r27, hi8({start})\n\tldi r18, hi8({end})\n\trjmp 2f\n1:\t\n{fetch}\tst X+, {byte}\n\
         2:\tcpi r26, lo8({end})\n\tcpc r27, r18\n\tbrne 1b\n"
    )
}

fn copy_data(cpu: &Cpu) -> String {
    let source = format!("__data_load_start+{}", cpu.flash_window().unwrap_or(0));
    let mut text = format!("\tldi r30, lo8({source})\n\tldi r31, hi8({source})\n");
    text += "\t.if {elpm}\n\tldi r19, hh8(__data_load_start)\n\tout __RAMPZ__, r19\n\t.endif\n";
    let fetch = match () {
        _ if cpu.is_reduced() => "\tld __tmp_reg__, Z+\n",
        _ if cpu.has(Features::ELPMX) => "\telpm r0, Z+\n",
        _ if cpu.has(Features::ELPM) => "\telpm\n\tadiw r30, 1\n\tadc r19, r1\n\tout __RAMPZ__, r19\n",
        _ if cpu.has(Features::LPMX) => "\tlpm r0, Z+\n",
        _ => "\tlpm\n\tadiw r30, 1\n",
    };
    text + &fill("__data_start", "__data_end", fetch, "__tmp_reg__") + "\t.if {rampd}\n\tout __RAMPZ__, r1\n\t.endif\n"
}

/// Sends r24 through the first USART, at whatever rate the program has set. A device without one asks the simulator, in
/// avrtest's way, which hardware skips.
fn putchar(cpu: &Cpu) -> String {
    let Some(&Usart { data, status, control, transmit_enable, .. }) =
        cpu.device.usarts().first().filter(|_| !cpu.is_reduced())
    else {
        return "\tcpse r29, r29\n\t.word 0xffff\n\tret\n".into();
    };
    format!(
        "\tlds r25, {control}\n\tori r25, {transmit_enable}\n\tsts {control}, r25\n\
         1:\tlds r25, {status}\n\tsbrs r25, 5\n\trjmp 1b\n\tsts {data}, r24\n\tret\n"
    )
}
