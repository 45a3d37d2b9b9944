use crate::*;
use upsweep::*;

#[test]
fn strided_reversed_and_permuted() -> Result<()> {
    let context = context();
    let input = Input::<i16>::strided::<2>().reverse();
    let output = Output::pointer().permute(Input::pointer());
    let plan = Transform::new((input,), Builtin::Identity, output).build(&context)?;
    let matrix = Buffer::from_slice(&context, &[1i16, 2, 3, 4, 5, 6])?;
    let indices = Buffer::from_slice(&context, &[1, 0, 2, 99, -1, 5])?;
    let mut y = zeros::<i16>(&context, 6);
    plan.run(6, (&matrix, Layout::new(0, [3, 2], [1, 3]), 6, &mut y, &indices))?;
    assert_eq!(y.to_vec()?, [3, 6, 5, 0, 0, 1]);
    for layout in [Layout::new(1, [3, 2], [1, 3]), Layout::new(0, [3, 2], [isize::MAX, 3])] {
        refused(plan.run(6, (&matrix, layout, 6, &mut y, &indices)), ErrorKind::Argument, "outside");
    }
    Ok(())
}

#[test]
fn zips_cast_to_a_struct_and_back() -> Result<()> {
    let (context, steps) = (context(), steps());
    let op = unsafe { Op::new(&Code::source(COMPOSE, "compose"))? };
    let input = zip((Input::pointer(), Input::pointer())).cast::<Step>();
    let output =
        zip((Output::<u8>::discard(), Output::pointer().map::<f32, _>(Builtin::Negate))).cast::<Step>();
    let (a, b): (Vec<_>, Vec<_>) = steps.iter().map(|step| (step.a, step.b)).unzip();
    let mut y = zeros::<f32>(&context, N);
    let plan = Scan::new(input, op, output).build(&context)?;
    plan.run(N, (&Buffer::from_slice(&context, &a)?, &Buffer::from_slice(&context, &b)?, &mut y))?;
    assert!(y.to_vec()?.into_iter().eq(scanned(&steps, compose).iter().map(|step| -(step.b as f32))));
    Ok(())
}

#[test]
fn custom_input_and_output() -> Result<()> {
    let context = context();
    let source = "#include <stdint.h>
        void skip(uint64_t *at, const uint64_t *n) { *at += 8 * *n; }
        void get(uint64_t *at, uint64_t *item) { *item = *at; }
        void put(uint64_t *at, const uint64_t *item) { *(uint64_t *)*at = *item; }";
    let [skip, get, put] = ["skip", "get", "put"].map(|name| Code::source(source, name));
    let (input, output) = unsafe { (Input::<u64>::custom(&skip, &get), Output::custom(&skip, &put)) };
    let y = zeros::<u64>(&context, 3);
    Scan::new(input, Builtin::Add, output).build(&context)?.run(3, (1u64, y.as_ptr() as u64))?;
    assert_eq!(y.to_vec()?, [1, 10, 27]);
    Ok(())
}

#[test]
fn callbacks_pass_structs_in_order() -> Result<()> {
    let (context, steps) = (context(), steps());
    let op = unsafe { Op::new(&Code::source(COMPOSE, "compose"))? };
    let plan = Scan::new(Input::callback(), op, Output::callback()).build(&context)?;
    let (mut next, mut y) = (steps.iter(), vec![]);
    plan.run(N, (Callback(N, |_| *next.next().unwrap()), Callback(N, |_, step: Step| y.push(step))))?;
    assert_eq!(y, scanned(&steps, compose));
    let short = plan.run(2, (Callback(1, |i| steps[i]), Callback(2, |_, _| ())));
    refused(short, ErrorKind::Argument, "too short");
    Ok(())
}
