//! Times every algorithm through this crate and through the C call, and a prefix sum beside a plain loop.
//! Usage: cargo run --release --example bench [host|cuda] [least bytes of a large input] [seed]

use std::hint::black_box;
use std::iter::zip;
use std::time::Instant;
use std::{array, env, ptr};
use upsweep::Builtin::{Add, Sub};
use upsweep::{Buffer, Code, Context, Difference, Input, Item, Op, Output, Partition, Plan, RawSlice};
use upsweep::{Reduce, Result, Scan, Transform, map, sys};

const SMALL: usize = 16;
const LARGE: usize = 1 << 24;
/// The most that the crate may add: microseconds to a small run, and percent to a large one.
const TARGETS: [(f64, &str); 2] = [(1.0, "us"), (3.0, "%")];

/// SplitMix64.
fn random(seed: &mut u64) -> u64 {
    *seed = seed.wrapping_add(0x9e3779b97f4a7c15);
    let mix = |z: u64, shift: u32, factor: u64| (z ^ (z >> shift)).wrapping_mul(factor);
    mix(mix(mix(*seed, 30, 0xbf58476d1ce4e5b9), 27, 0x94d049bb133111eb), 31, 1)
}

trait Number: Item + PartialEq {
    fn random(seed: &mut u64) -> Self;
    fn plus(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($($T:ty),*) => {$(
        impl Number for $T {
            fn random(seed: &mut u64) -> Self { random(seed) as Self }
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
        }
    )*};
}
numbers!(u8, u32, u64);

impl<T: Number, const N: usize> Number for [T; N] {
    fn random(seed: &mut u64) -> Self {
        array::from_fn(|_| T::random(seed))
    }
    fn plus(self, other: Self) -> Self {
        array::from_fn(|i| self[i].plus(other[i]))
    }
}

fn raw<T>(start: *const T, len: usize) -> sys::ups_arg {
    sys::ups_arg { data: start.cast_mut().cast(), size: len * size_of::<T>() }
}

/// Memory as the crate takes it, and as C does.
struct Both<M>(M, sys::ups_arg);

fn both<T: Item>(context: &Context, items: &[T]) -> Result<Both<Buffer<T>>> {
    let buffer = Buffer::from_slice(context, items)?;
    let raw = raw(buffer.as_ptr(), items.len());
    Ok(Both(buffer, raw))
}

/// The arguments of all cases for one size, and the inputs' items on the host.
struct Data<T> {
    items: Vec<T>,
    flags: Vec<bool>,
    x: Both<RawSlice<T>>,
    mask: Both<Buffer<bool>>,
    y: Both<Buffer<T>>,
    rest: Both<Buffer<T>>,
    counts: Both<Buffer<usize>>,
    length: usize,
    shape: [usize; 2],
    _owner_of_x: Buffer<T>,
}

impl<T: Number> Data<T> {
    fn new(context: &Context, length: usize, shape: [usize; 2], seed: &mut u64) -> Result<Self> {
        let offset = (random(seed) % 16) as usize | 1;
        let mut items: Vec<T> = (0..offset + length).map(|_| T::random(seed)).collect();
        let flags: Vec<bool> = (0..length).map(|_| random(seed) & 1 == 1).collect();
        let owner = Buffer::from_slice(context, &items)?;
        let start = owner.as_ptr().wrapping_add(offset);
        items.drain(..offset);
        // SAFETY: the owner lives as long as the slice, and nothing writes it.
        let x = Both(unsafe { RawSlice::new(start, length) }, raw(start, length));
        let (y, rest) = (both(context, &items)?, both(context, &items)?);
        let (mask, counts) = (both(context, &flags)?, both(context, &[0])?);
        Ok(Self { items, flags, x, mask, y, rest, counts, length, shape, _owner_of_x: owner })
    }

    fn masked(&self, wanted: bool) -> Vec<T> {
        zip(&self.items, &self.flags).filter(|pair| *pair.1 == wanted).map(|pair| *pair.0).collect()
    }

    fn has_rest(&self) -> Result<bool> {
        Ok(self.rest.0.to_vec()?.starts_with(&self.masked(false)))
    }

    fn has_selected(&self, y: &[T]) -> Result<bool> {
        Ok(y[..self.counts.0.to_vec()?[0]] == self.masked(true))
    }
}

/// The prefix sums along the middle of an `outer` x count x `inner` array.
fn sums<T: Number>(mut items: Vec<T>, [outer, inner]: [usize; 2]) -> Vec<T> {
    let block = items.len() / outer;
    for block in items.chunks_mut(block) {
        (inner..block.len()).for_each(|i| block[i] = block[i - inner].plus(block[i]));
    }
    items
}

/// Where the stack lies can move a run on wide items by 10%.
#[inline(never)]
fn at_depth(depth: u64, body: &mut dyn FnMut() -> f64) -> f64 {
    black_box(if depth == 0 { body() } else { at_depth(depth - 1, body) })
}

/// The seconds per call of each case in each round. They take turns, so that other load falls on all alike.
fn time<const N: usize>(
    context: &Context,
    calls: u32,
    seconds: f64,
    cases: [&mut dyn FnMut(); N],
) -> [Vec<f64>; N] {
    let (mut times, begin) = ([(); N].map(|()| Vec::new()), Instant::now());
    let mut seed = 0;
    while times[0].len() < 3 || begin.elapsed().as_secs_f64() < seconds {
        // A fixed order could fall in step with the scheduler.
        let first = random(&mut seed) as usize % N;
        for case in (0..N).map(|turn| (first + turn) % N) {
            times[case].push(at_depth(random(&mut seed) % 256, &mut || {
                let start = Instant::now();
                (0..calls).for_each(|_| cases[case]());
                context.wait().unwrap();
                start.elapsed().as_secs_f64() / f64::from(calls)
            }));
        }
    }
    times
}

fn quantile(mut values: Vec<f64>, fraction: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() as f64 * fraction) as usize]
}

/// Prints both times and gives the gap, in the unit of its target.
fn against_c(context: &Context, small: bool, c: &mut dyn FnMut(), rust: &mut dyn FnMut()) -> f64 {
    // On a GPU, several calls hide the wait at their end.
    let few = if context.target() == "host" { 1 } else { 5 };
    let (calls, seconds, target) = if small { (200, 0.03, TARGETS[0].0) } else { (few, 0.4, TARGETS[1].0) };
    let gap = |(c, rust): (&f64, &f64)| if small { (rust - c) * 1e6 } else { (rust / c - 1.0) * 100.0 };
    let mut compare = |seconds| {
        let [c, rust] = time(context, calls, seconds, [&mut *c, &mut *rust]);
        // Neighbours in time meet the same load, so the gap is taken round by round.
        [zip(&c, &rust).map(gap).collect(), c, rust].map(|values| quantile(values, 0.5))
    };
    let first = compare(seconds);
    // Overhead survives a longer look, and noise does not.
    let [gap, c, rust] = if first[0] > target { compare(2.0) } else { first };
    print!(" |{:10.3}{:10.3}{gap:+8.3}", c * 1e6, rust * 1e6);
    gap
}

fn run_c<S>(plan: &Plan<S>, count: usize, args: &[sys::ups_arg]) {
    // SAFETY: each case gives the same arguments to `Plan::run`, which checks their types.
    let status = unsafe {
        sys::ups_plan_run(
            plan.as_raw(),
            count as u64,
            args.as_ptr(),
            args.len(),
            ptr::null(),
            ptr::null_mut(),
        )
    };
    assert_eq!(status, 0);
}

/// Gives the name of each case, with its gap at the small and at the large size.
fn algorithms<T: Number>(context: &Context, bytes: usize, seed: &mut u64) -> Result<Vec<(String, [f64; 2])>> {
    let (width, mut gaps) = (size_of::<T>(), Vec::new());
    let least = bytes.div_ceil(15 * width);
    let large = 15 * ((least + random(seed) as usize % least) | 1);
    let mut sizes = [Data::<T>::new(context, SMALL, [2, 2], seed)?, Data::new(context, large, [3, 5], seed)?];
    println!("\n{:22} |{:>28} |{:>28}", format!("{width}-byte items"), SMALL, large);
    println!("{:14}build ms |      C us   Rust us  gap us |      C us   Rust us   gap %", "");

    // A row: name, description, slots of memory, last slot of a value, count, and a check of the output `y`.
    // `rest` starts as a copy of `x`, so it also serves as a second input.
    macro_rules! cases {
        (|$d:ident, $y:ident| $($name:literal, $job:expr, [$($memory:ident),*] $($value:ident)?, $count:expr,
         $check:expr;)*) => {$(
            let start = Instant::now();
            let plan = $job.no_cache().build(context)?;
            print!("{:14}{:8.0}", $name, start.elapsed().as_secs_f64() * 1e3);
            let mut row = [0.0; 2];
            for ($d, gap) in zip(&mut sizes, &mut row) {
                let (count, small) = ($count, $d.length == SMALL);
                let args = [$($d.$memory.1,)* $(raw(&$d.$value, 1))?];
                let rust = |d: &mut Data<T>| plan.run(count, ($(&mut d.$memory.0,)* $(d.$value)?)).unwrap();
                for through_c in [false, true] {
                    // An earlier result must not pass for this one.
                    $d.y.0.copy_from_slice(&$d.items)?;
                    $d.rest.0.copy_from_slice(&$d.items)?;
                    $d.counts.0.copy_from_slice(&[0])?;
                    if through_c { run_c(&plan, count, &args) } else { rust($d) }
                    let $y = $d.y.0.to_vec()?;
                    assert!($check, "{} of {} items is wrong", $name, $d.length);
                }
                *gap = against_c(context, small, &mut || run_c(&plan, count, &args), &mut || rust($d));
            }
            println!();
            gaps.push((format!("{} of {width}-byte items", $name), row));
        )*};
    }
    let (input, output) = (Input::<T>::pointer, Output::<T>::pointer);
    let (mask, counts) = (Input::<bool>::pointer, Output::<usize>::pointer);
    let select = || Partition::new(input()).selected(output());
    cases! { |d, y|
        "scan", Scan::new(input(), Add, output()), [x, y], d.length,
            y == sums(d.items.clone(), [1, 1]);
        "axis scan", Scan::new(input(), Add, output()).axis(), [x, y] shape,
            d.length / d.shape[0] / d.shape[1], y == sums(d.items.clone(), d.shape);
        "reduce", Reduce::new(input(), Add, output()), [x, y], d.length,
            Some(y[0]) == d.items.iter().copied().reduce(T::plus);
        "select", select().counts(counts()).mask(mask()), [x, y, counts, mask], d.length,
            d.has_selected(&y)?;
        "partition", select().rest(output()).counts(counts()).mask(mask()),
            [x, y, rest, counts, mask], d.length, d.has_selected(&y)? && d.has_rest()?;
        "difference", Difference::new(input(), Sub, output()), [x, y], d.length,
            sums(y, [1, 1]) == d.items;
        "transform", Transform::new((input(), input()), Add, output()), [x, rest, y], d.length,
            zip(y, &d.items).all(|(y, &x)| y == x.plus(x));
        "nested scan", Scan::new(map((input(), input()), Add), Add, output().reverse()),
            [x, rest, y] length, d.length,
            y.into_iter().rev().eq(sums(d.items.iter().map(|&x| x.plus(x)).collect(), [1, 1]));
    }
    Ok(gaps)
}

fn against_a_loop(context: &Context) -> Result<()> {
    let source =
        unsafe { Op::new(&Code::source("unsigned add(unsigned a, unsigned b) { return a + b; }", "add"))? };
    let builtin = Scan::new(Input::pointer(), Add, Output::pointer()).build(context)?;
    let source = Scan::new(Input::pointer(), source, Output::pointer()).build(context)?;
    let closure = Scan::new(Input::pointer(), Op::closure(), Output::pointer()).build(context)?;
    let x: Vec<u32> = (0..LARGE as u32).collect();
    let mut outputs = [(); 4].map(|()| x.clone());
    let [a, b, c, d] = &mut outputs;
    let mut plain = || {
        let mut sum = 0u32;
        for (x, y) in black_box(&x).iter().zip(a.iter_mut()) {
            sum = sum.wrapping_add(*x);
            *y = sum;
        }
    };
    let seconds = time(
        context,
        1,
        3.0,
        [
            &mut plain,
            &mut || builtin.run(LARGE, (&x, &mut *b)).unwrap(),
            &mut || source.run(LARGE, (&x, &mut *c)).unwrap(),
            &mut || closure.run(LARGE, (&x, u32::wrapping_add, &mut *d)).unwrap(),
        ],
    );
    assert!(outputs.iter().all(|y| *y == outputs[0]));
    for (name, seconds) in ["plain loop", "built-in", "C source", "closure"].into_iter().zip(seconds) {
        println!("{LARGE} items, {name}: {:.2} ms", quantile(seconds, 0.0) * 1e3);
    }
    Ok(())
}

fn main() -> Result<()> {
    let context = Context::new(&env::args().nth(1).unwrap_or("host".into()))?;
    let on_host = context.target() == "host";
    let number = |index| env::args().nth(index).map(|text| text.parse::<usize>().expect("a whole number"));
    let bytes = number(2).unwrap_or(if on_host { 4 << 20 } else { 64 << 20 }).max(1);
    let mut seed = number(3).unwrap_or(1) as u64;
    println!("{}, seed {seed}", context.device());
    let mut gaps = Vec::new();
    for width in [algorithms::<u8>, algorithms::<u32>, algorithms::<[u64; 3]>, algorithms::<[u64; 128]>] {
        gaps.extend(width(&context, bytes, &mut seed)?);
    }
    println!();
    if on_host {
        against_a_loop(&context)?;
    }
    for (index, (size, (target, unit))) in zip(["small", "large"], TARGETS).enumerate() {
        let (name, row) = gaps.iter().max_by(|a, b| a.1[index].total_cmp(&b.1[index])).unwrap();
        let verdict = if row[index] <= target { "meets" } else { "MISSES" };
        println!(
            "Worst {size} gap: {:+.3} {unit} in {name}, which {verdict} the target of {target} {unit}",
            row[index]
        );
    }
    Ok(())
}
