//! The declarations agree with the installed header, in names, types and values.

use std::ffi::CStr;
use std::fs;

/// The header without its comments and directives.
fn header() -> String {
    let text = fs::read_to_string(concat!(env!("LINCLASS_INCLUDE_DIR"), "/linclass.h")).unwrap();
    let code: String = text
        .split("/*")
        .map(|part| part.split_once("*/").map_or(part, |(_, code)| code))
        .collect();
    let lines: Vec<_> = code.lines().filter(|line| !line.starts_with('#')).collect();
    lines.join(" ")
}

/// Rust without what its formatting may change.
fn squeeze(code: &str) -> String {
    let code: String = code.split_whitespace().collect();
    code.replace(",)", ")").replace(",>", ">").replace("r#", "")
}

fn declarations() -> String {
    squeeze(include_str!("../src/lib.rs"))
}

fn rust_type(c: &str) -> String {
    let c = c.trim();
    if let Some(target) = c.strip_suffix('*').map(str::trim) {
        let constant = target.strip_suffix("const").or(target
            .strip_prefix("const")
            .filter(|rest| !rest.contains('*')));
        return match constant {
            Some(target) => format!("*const {}", rust_type(target)),
            None => format!("*mut {}", rust_type(target)),
        };
    }
    match c {
        "int32_t" => "i32",
        "int64_t" => "i64",
        "double" => "f64",
        "char" => "c_char",
        "void" => "c_void",
        other => other,
    }
    .to_owned()
}

/// Parts `const char *name` into its type and its name.
fn type_and_name(c: &str) -> (&str, &str) {
    c.split_at(c.rfind([' ', '*']).unwrap() + 1)
}

fn signature(arguments: &str, result: &str) -> String {
    let arguments: Vec<_> = arguments
        .trim_end_matches(')')
        .split(',')
        .filter(|&argument| argument != "void")
        .map(type_and_name)
        .map(|(c, name)| format!("{name}: {}", rust_type(c)))
        .collect();
    format!("({}) -> {}", arguments.join(", "), rust_type(result)).replace(" -> c_void", "")
}

/// Asserts that the crate has each of `expected`, and no other item that holds `marker`.
fn assert_declared(expected: impl Iterator<Item = String>, marker: &str) {
    let (declared, expected): (_, Vec<_>) = (declarations(), expected.collect());
    let missing: Vec<_> = expected
        .iter()
        .filter(|item| !declared.contains(&squeeze(item)))
        .collect();
    assert!(missing.is_empty(), "not declared: {missing:#?}");
    assert_eq!(declared.matches(&squeeze(marker)).count(), expected.len());
}

#[test]
fn every_function_is_declared() {
    let header = header();
    let functions = header.split("LC_API").skip(1).map(|rest| {
        let (head, arguments) = rest.split_once(';').unwrap().0.split_once('(').unwrap();
        let (result, name) = type_and_name(head);
        format!("pub fn {name}{};", signature(arguments, result))
    });
    assert_declared(functions, "pub fn lc_");
}

#[test]
fn every_callback_is_declared() {
    let header = header();
    let callbacks = header.split(';').filter_map(|statement| {
        let (result, rest) = statement.trim().strip_prefix("typedef")?.split_once("(*")?;
        let (name, arguments) = rest.split_once(")(")?;
        let signature = signature(arguments, result);
        Some(format!(
            "pub type {name} = Option<unsafe extern \"C\" fn{signature}>;"
        ))
    });
    assert_declared(callbacks, "= Option<");
}

#[test]
fn every_constant_is_declared() {
    let header = header();
    let statements: Vec<_> = header.split(';').map(str::trim).collect();
    let enums = statements
        .windows(2)
        .filter_map(|pair| Some((pair[0], pair[1].strip_prefix("enum {")?)));
    let constants = enums.flat_map(|(typedef, members)| {
        members.trim_end_matches('}').split(',').map(|member| {
            let (name, value) = member.split_once('=').unwrap();
            format!("pub const {name}: {} = {value};", type_and_name(typedef).1)
        })
    });
    assert_declared(constants, "pub const LC_");
}

#[test]
fn the_library_links() {
    // SAFETY: the version is a static string.
    let version = unsafe { CStr::from_ptr(linclass_sys::lc_version()) };
    assert_eq!(version.to_str().unwrap().split('.').count(), 3);
}
