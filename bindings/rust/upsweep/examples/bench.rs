//! Times a prefix sum through this crate, through the C call, and as a plain loop.
//! Usage: cargo run --release --example bench [host|cuda]

use std::hint::black_box;
use std::ptr;
use std::time::Instant;
use upsweep::{Buffer, Builtin, Code, Context, Input, Op, Output, Result, Scan, sys};

const LARGE: usize = 1 << 24;

/// The least seconds per call of each case. They take turns, so that other load falls on all alike.
fn time<const N: usize>(context: &Context, calls: u32, mut cases: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..60 {
        for (case, best) in cases.iter_mut().zip(&mut best) {
            let start = Instant::now();
            (0..calls).for_each(|_| case());
            context.wait().unwrap();
            *best = best.min(start.elapsed().as_secs_f64() / f64::from(calls));
        }
    }
    best
}

fn against_c(context: &Context, count: usize, calls: u32) -> Result<()> {
    let plan = Scan::new(Input::pointer(), Builtin::Add, Output::pointer()).build(context)?;
    let (x, mut y) = (Buffer::filled(context, 1i32, count)?, Buffer::filled(context, 0, count)?);
    let args = [&x, &y].map(|buffer| sys::ups_arg { data: buffer.as_ptr().cast(), size: 4 * count });
    let mut c = || unsafe {
        assert_eq!(
            sys::ups_plan_run(plan.as_raw(), count as u64, args.as_ptr(), 2, ptr::null(), ptr::null_mut()),
            0
        )
    };
    let [c, rust] = time(context, calls, [&mut c, &mut || plan.run(count, (&x, &mut y)).unwrap()]);
    assert_eq!(y.to_vec()?[count - 1], count as i32);
    println!(
        "{count} items: C {:.3} us, Rust {:.3} us ({:+.3} us, {:+.1}%)",
        c * 1e6,
        rust * 1e6,
        (rust - c) * 1e6,
        (rust / c - 1.0) * 100.0
    );
    Ok(())
}

fn against_a_loop(context: &Context) -> Result<()> {
    let source =
        unsafe { Op::new(&Code::source("unsigned add(unsigned a, unsigned b) { return a + b; }", "add"))? };
    let builtin = Scan::new(Input::pointer(), Builtin::Add, Output::pointer()).build(context)?;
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
        [
            &mut plain,
            &mut || builtin.run(LARGE, (&x, &mut *b)).unwrap(),
            &mut || source.run(LARGE, (&x, &mut *c)).unwrap(),
            &mut || closure.run(LARGE, (&x, u32::wrapping_add, &mut *d)).unwrap(),
        ],
    );
    assert!(outputs.iter().all(|y| *y == outputs[0]));
    for (name, seconds) in ["plain loop", "built-in", "C source", "closure"].into_iter().zip(seconds) {
        println!("{LARGE} items, {name}: {:.2} ms", seconds * 1e3);
    }
    Ok(())
}

fn main() -> Result<()> {
    let context = Context::new(&std::env::args().nth(1).unwrap_or("host".into()))?;
    println!("{}", context.device());
    against_c(&context, 16, 200)?;
    if context.target() == "host" {
        against_c(&context, LARGE, 1)?;
        against_a_loop(&context)
    } else {
        against_c(&context, 1 << 26, 5)
    }
}
