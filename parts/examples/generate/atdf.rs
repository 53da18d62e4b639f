//! Reads what the table needs from one ATDF file.

use std::collections::BTreeMap;

use roxmltree::{Document, Node};

/// Classic registers whose bit fields are kept, by prefix: timers, USARTs and sleep.
const WITH_FIELDS: &[&str] =
    &["TCCR", "TIMSK", "TIFR", "ETIMSK", "ETIFR", "ASSR", "GTCCR", "SFIOR", "UCSR", "SMCR", "MCUCR", "MCUCSR", "PRR"];

#[derive(Clone, Default)]
pub struct Part {
    pub name: String,
    /// The file's own word: `AVR8`, `AVR8L`, `AVR8X` or `AVR8_XMEGA`.
    pub architecture: String,
    pub flash: u32,
    pub ram_start: u32,
    pub ram: u32,
    pub eeprom: u32,
    pub data_space: u32,
    pub mapped_flash: u32,
    /// Name, base address and register list of each peripheral.
    pub peripherals: Vec<(String, u32, String)>,
    pub vectors: Vec<String>,
}

pub fn parse_number(text: &str) -> u32 {
    let parsed = match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16),
        None => text.parse(),
    };
    parsed.unwrap_or_else(|_| panic!("`{text}` is not a number"))
}

fn text<'a>(node: Node<'a, '_>, key: &str) -> &'a str {
    node.attribute(key).unwrap_or_default()
}

fn number(node: Node, key: &str) -> u32 {
    node.attribute(key).map_or(0, parse_number)
}

fn all<'a, 'i>(node: Node<'a, 'i>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.descendants().filter(move |child| child.has_tag_name(tag))
}

fn named<'a, 'i>(parent: Node<'a, 'i>, tag: &str, name: &str) -> Option<Node<'a, 'i>> {
    parent.children().find(|child| child.has_tag_name(tag) && text(*child, "name") == name)
}

pub fn read(xml: &str) -> Part {
    let document = Document::parse(xml).expect("well-formed XML");
    let root = document.root_element();
    let device = all(root, "device").next().expect("a device");
    let modules = all(root, "modules").next().expect("modules");
    let space = |name| all(device, "address-space").find(move |space| text(*space, "name") == name);
    let segment = |wanted: &dyn Fn(Node) -> bool| all(device, "memory-segment").find(|segment| wanted(*segment));
    let ram = segment(&|s| text(s, "type") == "ram" && text(s, "external") != "true");
    let mapped = segment(&|s| matches!(text(s, "name"), "MAPPED_FLASH" | "MAPPED_PROGMEM"));
    let architecture = text(device, "architecture");
    Part {
        name: text(device, "name").to_lowercase(),
        architecture: architecture.to_owned(),
        flash: space("prog").map_or(0, |prog| number(prog, "start") + number(prog, "size")),
        ram_start: ram.map_or(0x60, |ram| number(ram, "start")),
        ram: ram.map_or(0, |ram| number(ram, "size")),
        eeprom: segment(&|s| text(s, "type") == "eeprom").map_or(0, |eeprom| number(eeprom, "size")),
        data_space: space("data").map_or(0, |data| number(data, "size")),
        mapped_flash: mapped.map_or(0, |mapped| number(mapped, "start")),
        peripherals: peripherals(device, modules, architecture == "AVR8" || architecture == "AVR8L"),
        vectors: vectors(device, modules, architecture == "AVR8X"),
    }
}

fn peripherals(device: Node, modules: Node, with_fields: bool) -> Vec<(String, u32, String)> {
    let mut found = Vec::new();
    for instance in all(device, "instance") {
        let Some(module) = instance.parent().and_then(|m| named(modules, "module", text(m, "name"))) else { continue };
        for place in all(instance, "register-group").filter(|place| text(*place, "address-space") == "data") {
            let Some(group) = named(module, "register-group", text(place, "name-in-module")) else { continue };
            let mut registers = Vec::new();
            collect_registers(module, group, 0, with_fields, &mut registers);
            registers.sort();
            let list: Vec<_> = registers.into_iter().map(|(_, item)| item).collect();
            found.push((text(instance, "name").to_owned(), number(place, "offset"), list.join(" ")));
        }
    }
    found.sort();
    found
}

fn collect_registers(module: Node, group: Node, base: u32, with_fields: bool, out: &mut Vec<(u32, String)>) {
    for child in group.children() {
        let (name, offset) = (text(child, "name"), base + number(child, "offset"));
        if child.has_tag_name("register") {
            let mut item = format!("{name}:{offset:x}:{:x}", number(child, "size") * number(child, "count").max(1));
            if with_fields && WITH_FIELDS.iter().any(|prefix| name.starts_with(prefix)) {
                for field in all(child, "bitfield") {
                    item += &format!(":{}={:x}", text(field, "name"), number(field, "mask"));
                }
            }
            if number(child, "initval") != 0 {
                item += &format!(":={:x}", number(child, "initval") & 0xffff);
            }
            out.push((offset, item));
        } else if child.has_tag_name("register-group")
            && let Some(inner) = named(module, "register-group", text(child, "name-in-module"))
        {
            collect_registers(module, inner, offset, with_fields, out);
        }
    }
}

fn vectors(device: Node, modules: Node, qualified: bool) -> Vec<String> {
    let mut names = BTreeMap::from([(0, "RESET".to_owned())]);
    for vector in all(device, "interrupt") {
        let (instance, name) = (text(vector, "module-instance"), text(vector, "name"));
        let name = if qualified && !instance.is_empty() { format!("{instance}_{name}") } else { name.to_owned() };
        names.entry(number(vector, "index")).or_insert(name.replace(' ', "_"));
    }
    for place in all(device, "interrupt-group") {
        let group = all(modules, "interrupt-group").find(|g| text(*g, "name") == text(place, "name-in-module"));
        for vector in group.into_iter().flat_map(|group| all(group, "interrupt")) {
            let name = format!("{}_{}", text(place, "module-instance"), text(vector, "name"));
            names.entry(number(place, "index") + number(vector, "index")).or_insert(name);
        }
    }
    let last = names.keys().last().copied().unwrap_or(0);
    (0..=last).map(|index| names.remove(&index).unwrap_or_else(|| "-".to_owned())).collect()
}
