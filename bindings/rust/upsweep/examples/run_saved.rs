//! Opens the plan that bindings/julia/examples/save_plan.jl saves, runs it and checks the result.
//! Usage: cargo run --example run_saved FILE [cuda|host]

use upsweep::slot::{In, Out, Value};
use upsweep::{Buffer, Context, Item, Plan, SameAs};

/// The map `h = (a * h + b) % modulus`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Item)]
struct Step {
    a: u32,
    b: u32,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let blob = std::fs::read(arguments.next().ok_or("usage: run_saved FILE [cuda|host]")?)?;
    let context = Context::new(&arguments.next().unwrap_or("cuda".into()))?;
    // SAFETY: the user vouches for the file.
    let plan = unsafe { Plan::<(In<Step>, Value<u32>, Out<Step>)>::from_bytes(&context, &blob)? };

    let modulus = 65521;
    let mut steps: Vec<_> = (0..1_000_003).map(|i| Step { a: 1 + i % 1000, b: i % 777 }).collect();
    let mut data = Buffer::from_slice(&context, &steps)?;
    plan.run(steps.len(), (&mut data, modulus, SameAs(0)))?;
    for i in 1..steps.len() {
        let (x, y) = (steps[i - 1], steps[i]);
        steps[i] = Step { a: x.a * y.a % modulus, b: (x.b * y.a + y.b) % modulus };
    }
    if data.to_vec()? != steps {
        return Err("the result is wrong".into());
    }
    println!(
        "{} items are right on {}; the code came from the {}",
        steps.len(),
        context.device(),
        plan.origin()
    );
    Ok(())
}
