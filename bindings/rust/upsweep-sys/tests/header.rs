//! Translates this crate's declarations into C, which the compiler then holds against the header.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

const RUST: &str = include_str!("../src/lib.rs");
const HEADER: &str = include_str!("../../../../include/upsweep.h");

fn c_type(rust: &str) -> String {
    match rust.trim().split_once(' ') {
        Some(("*const", target)) => format!("{} const *", c_type(target)),
        Some((_, target)) => format!("{} *", c_type(target)),
        None => match rust.trim() {
            "" => "void".into(),
            "usize" => "size_t".into(),
            "ups_function" => "ups_function *".into(),
            signed @ ("i32" | "i64") => format!("int{}_t", &signed[1..]),
            unsigned @ ("u32" | "u64") => format!("uint{}_t", &unsigned[1..]),
            other => other.trim_start_matches("c_").into(),
        },
    }
}

/// The name and C type of each `name: type` in a list.
fn members(list: &str) -> impl Iterator<Item = (&str, String)> {
    let pairs = list.split(',').filter_map(|member| member.split_once(':'));
    pairs.map(|(name, rust)| (name.rsplit([' ', '#']).next().unwrap(), c_type(rust)))
}

/// The text between each `start` and the next `end`.
fn between<'a>(text: &'a str, start: &'a str, end: char) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).map(move |rest| rest.split(end).next().unwrap())
}

fn agrees_with_header(rust: &str) -> bool {
    let mut c = format!("{HEADER}\n#define CHECK(x) _Static_assert(x, #x);\n");
    c += "#define FIELD(s, f) CHECK(offsetof(s, f) == offsetof(rust_##s, f)) \
          CHECK(__builtin_types_compatible_p(__typeof__(((s *)0)->f), __typeof__(((rust_##s *)0)->f)))\n";
    for constant in between(rust, "pub const ", ';') {
        let parts: Vec<_> = constant.split([':', '=']).collect();
        c += &format!("CHECK({} == {})\n", parts[0], parts[2]);
    }
    for (name, fields) in between(rust, "\npub struct ", '}').map(|text| text.split_once(" {").unwrap()) {
        let body: String = members(fields).map(|(field, c_type)| format!("{c_type} {field};")).collect();
        c += &format!(
            "typedef struct {{ {body} }} rust_{name}; CHECK(sizeof({name}) == sizeof(rust_{name}))\n"
        );
        c.extend(members(fields).map(|(field, _)| format!("FIELD({name}, {field})\n")));
    }
    for function in between(rust, "pub fn ", ';') {
        let parts: Vec<_> = function.split(['(', ')']).collect();
        let parameters: Vec<_> = members(parts[1]).map(|(_, c_type)| c_type).collect();
        c += &format!("{} {}({});\n", c_type(&parts[2].replace("->", "")), parts[0], parameters.join(", "));
    }
    let mut compiler = Command::new("cc");
    let mut child = compiler
        .args(["-fsyntax-only", "-xc", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(c.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    output.status.success()
}

#[test]
fn declarations_agree() {
    assert!(agrees_with_header(RUST));
}

#[test]
fn wrong_declarations_are_noticed() {
    let faults =
        [("UPS_MAX: i32 = 6", "UPS_MAX: i32 = 7"), ("pub kind: i32", "pub kind: u32"), ("n: i64", "n: i32")];
    for (right, wrong) in faults {
        assert!(!agrees_with_header(&RUST.replace(right, wrong)), "{wrong}");
    }
}

#[test]
fn nothing_is_left_out() {
    fn names(text: &str) -> BTreeSet<&str> {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.filter(|word| word.to_lowercase().starts_with("ups_") && *word != "UPS_API").collect()
    }
    let code: String = HEADER.split("*/").filter_map(|text| text.split("/*").next()).collect();
    assert_eq!(names(&code), names(RUST));
}
