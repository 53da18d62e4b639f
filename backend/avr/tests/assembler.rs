//! What the assembler refuses, and how it says so.

fn error(cpu: &str, text: &str) -> String {
    spillc_avr::target(cpu, "").unwrap().assemble(text).map(drop).unwrap_err()
}

#[test]
fn an_error_names_its_line_and_its_statement() {
    assert_eq!(
        error("atmega328p", "nop\n/* two\nlines */\n\tldi r5, 1"),
        "line 4 of the assembly, `ldi r5, 1`: expected a register from r16 to r31, not `r5`"
    );
}

#[test]
fn mistakes_are_refused() {
    let deep = format!("ldi r16, {}1", "(".repeat(100_000));
    let cases = [
        ("frob r1", "not an instruction"),
        ("add r1", "takes 2 operands"),
        ("ldi r16, 256", "expected a byte, not 256"),
        ("ldd r0, X+1", "expected Y or Z plus 0 to 63"),
        ("ldd r0, Y+64", "not 64"),
        ("ld r26, X+", "undefined"),
        ("sbi 32, 0", "from 0 to 31"),
        ("brne 1f\n.skip 128\n1:", "not 128"),
        ("rjmp 1f", "no such numbered label"),
        ("rjmp 1b", "no label `1:`"),
        ("a: a:", "already defined"),
        ("sbrc r0, outside", "`outside` must be a constant"),
        ("ldi r16, outside * 2", "cannot apply `*`"),
        ("ldi r16, 1 / 0", "division by zero"),
        (".byte 1\nnop", "even address"),
        (".bss\n.byte 1", "only zeros"),
        (".if 1", "no `.endif`"),
        (".endif", "no `.if`"),
        (".rept 2", "no `.endr`"),
        (".macro m\nm\n.endm\nm", "nest at most"),
        (".rept 1000000000\nnop\n.endr", "at most 32 MiB"),
        (".skip 1 << 40", "more than fits"),
        ("a = b\nb = a\n.word a", "in terms of itself"),
        (".incbin \"file\"", "not supported"),
        (".ascii \"open", "expected a string"),
        (&deep, "at most 500 terms"),
    ];
    for (text, expected) in cases {
        let message = error("atmega328p", text);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn only_what_the_device_has_is_taken() {
    for (cpu, text) in
        [("attiny85", "mul r0, r1"), ("attiny85", "jmp 0"), ("at90s8515", "movw r0, r2"), ("attiny10", "adiw r24, 1")]
    {
        assert!(error(cpu, text).ends_with(&format!("{cpu} does not have this instruction")), "{text}");
    }
    assert!(error("attiny10", "inc r15").ends_with("attiny10 has no `r15`"));
}

#[test]
fn runaway_assembly_is_stopped() {
    let doublings: String = (1..15).map(|n| format!("a{n} = a{0} + a{0}\n", n - 1)).collect();
    let cases = [
        (format!(".rept 30000\n.byte {}0\n.endr", "0,".repeat(99)), "more than fits"),
        (format!("a0 = x - y\n{doublings}x: y:\n.rept 100000\n.byte a14\n.endr"), "too many others"),
        (".macro next\n.section s\\@\n.endm\n.rept 100000\nnext\n.endr".into(), "at most 10000 sections"),
    ];
    for (text, message) in cases {
        let error = error("atmega328p", &text);
        assert!(error.contains(message), "{error}");
    }
}

/// `MUTATIONS=1000000` makes a long run.
#[test]
fn damaged_text_never_panics() {
    let (target, text) = (spillc_avr::target("atmega328p", "").unwrap(), include_str!("inputs/directives.s"));
    let rounds = std::env::var("MUTATIONS").map_or(1000, |rounds| rounds.parse().unwrap());
    let sound: Vec<&str> = text.split_inclusive([' ', '\t', '\n', ',', '(']).collect();
    let odd = [
        "\"", "'", "\\", "(", ")", "$", ":", ",", "=", "-", ".", "\n", "é", "", "0", "65536", "1<<63", "~(1<<63)", "-1",
    ];
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..rounds {
        let mut words: Vec<String> = sound.iter().map(|&word| word.into()).collect();
        for _ in 0..random.usize(1..4) {
            let (word, piece) = (&mut words[random.usize(..sound.len())], random.choice(odd).unwrap());
            match random.u8(..3) {
                0 => *word = random.choice(&sound).unwrap().to_string(),
                1 => *word = piece.to_owned() + word.trim_start_matches(char::is_alphanumeric),
                _ => word.insert_str(word.floor_char_boundary(random.usize(..=word.len())), piece),
            }
        }
        let text = words.concat();
        let assemble = std::panic::AssertUnwindSafe(|| target.assemble(&text).map(|object| object.to_elf()));
        refused += usize::from(std::panic::catch_unwind(assemble).unwrap_or_else(|_| panic!("on:\n{text}")).is_err());
    }
    assert!((rounds / 2..rounds - rounds / 50).contains(&refused), "{refused} were refused");
}

#[test]
fn inline_assembly_sees_the_macros_and_constants_of_the_module() {
    let module = [".macro twice op:vararg", "\\op", "\\op", ".endm", "BIT = 3", "elsewhere: ret"];
    let object = spillc_avr::target("atmega328p", "").unwrap().assemble_inline("twice sbi 5, BIT", &module).unwrap();
    assert_eq!(object.sections[0].bytes, [0x2b, 0x9a, 0x2b, 0x9a]);
    assert!(object.symbols.is_empty());
}
