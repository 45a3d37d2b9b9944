//! `cargo test` runs on the CPU. For a GPU, set `UPSWEEP_TEST_TARGET=cuda` and pass `--include-ignored`.

mod algorithms;
mod compiled;
#[cfg(feature = "cudarc")]
mod cudarc_memory;
mod examples;
mod host_closures;
mod host_refusals;
mod iterators;
mod operators;

use std::fmt::Debug;
use upsweep::{Buffer, Context, ErrorKind, Item, Result};

/// Several tiles, and part of one.
const N: usize = 30_011;

fn context() -> Context {
    Context::new(&std::env::var("UPSWEEP_TEST_TARGET").unwrap_or("host".into())).unwrap()
}

fn host() -> Context {
    Context::new("host").unwrap()
}

/// `N` fixed numbers from -100 to 100.
fn numbers() -> Vec<i32> {
    (0..N as u64).map(|i| ((i * i * 2_654_435_761) >> 11) % 201).map(|x| x as i32 - 100).collect()
}

fn zeros<T: Item + Default>(context: &Context, len: usize) -> Buffer<T> {
    Buffer::filled(context, T::default(), len).unwrap()
}

fn scanned<T: Copy>(items: &[T], op: impl Fn(T, T) -> T) -> Vec<T> {
    let mut result = items.to_vec();
    for i in 1..result.len() {
        result[i] = op(result[i - 1], result[i]);
    }
    result
}

#[track_caller]
fn refused(result: Result<impl Debug>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

/// The map `h = a * h + b`. Composing is not commutative, and the struct has padding.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Item)]
struct Step {
    a: u8,
    b: u32,
}

const COMPOSE: &str = "#include <stdint.h>
    typedef struct { uint8_t a; uint32_t b; } step;
    step compose(step x, step y) { return (step){(uint8_t)(x.a * y.a), (x.b * y.a + y.b) % 256}; }";

fn compose(x: Step, y: Step) -> Step {
    Step { a: x.a.wrapping_mul(y.a), b: (x.b * u32::from(y.a) + y.b) % 256 }
}

fn steps() -> Vec<Step> {
    numbers().into_iter().map(|x| Step { a: x as u8 | 1, b: x.unsigned_abs() }).collect()
}
