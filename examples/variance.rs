//! The variance of each column or segment, in one pass, by Welford's method.
//! Usage: variance [TARGET], where the target is "host", "cuda" or "cuda:N".

use upsweep::slot::{In, One, Out, Value};
use upsweep::{Buffer, Code, Context, Input, Item, Op, Output, Reduce, Result, zip};

#[repr(C)]
#[derive(Clone, Copy, Default, Item)]
struct Moments {
    count: i64,
    mean: f32,
    m2: f32,
}

const FINISH: &str = "#include <stdint.h>
    typedef struct { int64_t count; float mean, m2; } moments;
    float finish(moments m) { return m.m2 / (float)m.count; }";

/// A run gives these 1, the data and 0.
type SampleSlots = (Value<i64>, (In<f32>, One<Value<f32>>));

fn samples() -> Input<Moments, SampleSlots> {
    zip((Input::constant(), Input::pointer(), Input::constant())).cast()
}

fn variances() -> Result<Output<Moments, One<Out<f32>>>> {
    // SAFETY: the function is defined for all moments.
    Ok(Output::pointer().map(unsafe { Op::new(&Code::source(FINISH, "finish"))? }))
}

pub fn of_columns(context: &Context, x: &Buffer<f32>, columns: usize) -> Result<Vec<f32>> {
    let mut out = Buffer::filled(context, 0.0, columns)?;
    let plan =
        Reduce::new(samples(), Op::stock(context, "welford_f32")?, variances()?).axis().build(context)?;
    plan.run(x.len() / columns, (1, x, 0.0, &mut out, [1, columns]))?;
    out.to_vec()
}

/// An empty segment gives NaN.
pub fn of_segments(context: &Context, x: &Buffer<f32>, begins: &[usize], ends: &[usize]) -> Result<Vec<f32>> {
    let mut out = Buffer::filled(context, 0.0, begins.len())?;
    let (begins, ends) = (Buffer::from_slice(context, begins)?, Buffer::from_slice(context, ends)?);
    let plan = Reduce::new(samples(), Op::stock(context, "welford_f32")?, variances()?)
        .init(Input::constant())
        .segments(Input::pointer(), Input::pointer())
        .build(context)?;
    plan.run(x.len(), (1, x, 0.0, &mut out, Moments::default(), &begins, &ends, begins.len()))?;
    out.to_vec()
}

fn main() -> Result<()> {
    let context = std::env::args().nth(1).map_or_else(Context::best, |target| Context::new(&target))?;
    let x = Buffer::from_slice(&context, &[1.0, 3.0, 2.0, 8.0])?;
    println!("columns: {:?}", of_columns(&context, &x, 2)?);
    println!("segments: {:?}", of_segments(&context, &x, &[0, 2, 2], &[2, 2, 4])?);
    Ok(())
}
