use crate::*;
use upsweep::*;

#[test]
fn scan_from_many_threads_and_in_place() -> Result<()> {
    let (context, x) = (context(), numbers());
    let plan = Scan::new(Input::pointer(), Builtin::Add, Output::pointer()).build(&context)?;
    std::thread::scope(|scope| {
        for count in [0, 1, 1000, N] {
            let (plan, x) = (&plan, &x[..count]);
            scope.spawn(move || {
                let mut data = Buffer::from_slice(plan.context(), x).unwrap();
                plan.run(count, (&mut data, SameAs(0))).unwrap();
                assert_eq!(data.to_vec().unwrap(), scanned(x, |a, b| a + b));
            });
        }
    });

    // The input, the plan and the context all go while the work is in flight.
    let mut y = zeros(&context, N);
    plan.run(N, (&Buffer::from_slice(&context, &x)?, &mut y))?;
    drop((plan, context));
    assert_eq!(y.to_vec()?, scanned(&x, |a, b| a + b));
    Ok(())
}

#[test]
fn exclusive_reverse_scan_carries_its_total() -> Result<()> {
    let context = context();
    let plan = Scan::new(Input::counting(), Builtin::Add, Output::pointer())
        .init(Input::pointer())
        .total(Output::pointer())
        .count(Input::<u32>::constant())
        .exclusive()
        .reverse()
        .build(&context)?;
    let (mut y, mut carry) = (zeros::<i64>(&context, 4), Buffer::filled(&context, 100, 1)?);
    for _ in 0..2 {
        plan.run(4, (1, &mut y, &mut carry, SameAs(2), 3))?;
    }
    assert_eq!((y.to_vec()?, carry.to_vec()?), (vec![111, 109, 106, 0], vec![112]));
    Ok(())
}

#[test]
fn segmented_scans() -> Result<()> {
    let context = context();
    let scan = || Scan::new(Input::constant(), Builtin::Add, Output::pointer());
    let mut y = zeros::<i32>(&context, 5);
    let heads = Buffer::from_slice(&context, &[true, false, true, false, false])?;
    scan().heads(Input::pointer()).build(&context)?.run(5, (1, &mut y, &heads))?;
    assert_eq!(y.to_vec()?, [1, 2, 1, 2, 3]);
    let keys = Buffer::from_slice(&context, &[1.0, 2.0, 3.0, 0.0, 1.0])?;
    scan().keys_by(Input::pointer(), Builtin::Less).build(&context)?.run(5, (1, &mut y, &keys))?;
    assert_eq!(y.to_vec()?, [1, 2, 3, 1, 2]);
    Ok(())
}

#[test]
fn along_an_axis() -> Result<()> {
    let context = context();
    let mut y = zeros::<i32>(&context, 6);
    let scan = Scan::new(Input::counting(), Builtin::Add, Output::pointer()).axis().build(&context)?;
    scan.run(3, (1, &mut y, [1, 2]))?;
    assert_eq!(y.to_vec()?, [1, 2, 4, 6, 9, 12]);
    let reduce =
        Reduce::new(Input::counting(), Builtin::Add, Output::pointer()).axis().init(Input::constant());
    reduce.build(&context)?.run(3, (1, &mut y, 10, [2, 1]))?;
    assert_eq!(y.to_vec()?[..2], [16, 25]);
    Ok(())
}

#[test]
fn reduce_segments() -> Result<()> {
    let (context, x) = (context(), numbers());
    let plan = Reduce::new(Input::pointer(), Builtin::Max, Output::pointer())
        .init(Input::constant())
        .segments(Input::pointer(), Input::pointer())
        .build(&context)?;
    let (begins, ends) =
        (Buffer::from_slice(&context, &[0, 5, 5])?, Buffer::from_slice(&context, &[5, 5, N])?);
    let mut y = zeros(&context, 3);
    plan.run(N, (&Buffer::from_slice(&context, &x)?, &mut y, -999, &begins, &ends, 3))?;
    assert_eq!(y.to_vec()?, [&x[..5], &[-999], &x[5..]].map(|part| *part.iter().max().unwrap()));
    Ok(())
}

#[test]
fn partition_three_ways() -> Result<()> {
    let (context, x) = (context(), numbers());
    let code = Code::source("_Bool below(const int *limit, int x) { return x < *limit; }", "below");
    let below = unsafe { Op::with_state(&code)? };
    let plan = Partition::new(Input::pointer())
        .predicate(&below)
        .second_predicate(&below)
        .selected(Output::pointer())
        .second_selected(Output::pointer())
        .rest(Output::pointer())
        .counts(Output::pointer())
        .build(&context)?;
    let [mut low, mut middle, mut high] = [N; 3].map(|len| zeros(&context, len));
    let mut counts = zeros::<usize>(&context, 2);
    plan.run(
        N,
        (&Buffer::from_slice(&context, &x)?, -50, 20, &mut low, &mut middle, &mut high, &mut counts),
    )?;
    let within =
        |range: std::ops::Range<i32>| x.iter().copied().filter(|x| range.contains(x)).collect::<Vec<_>>();
    let counts = counts.to_vec()?;
    assert_eq!(low.to_vec()?[..counts[0]], within(-100..-50));
    assert_eq!(middle.to_vec()?[..counts[1]], within(-50..20));
    assert_eq!(high.to_vec()?[..N - counts[0] - counts[1]], within(20..101));
    Ok(())
}

#[test]
fn partition_by_mask_and_by_keys() -> Result<()> {
    let context = context();
    let marks = Buffer::from_slice(&context, &[0u8, 7, 7, 0, 1])?;
    let partition = || Partition::new(Input::counting()).selected(Output::pointer());
    let mut y = zeros::<i32>(&context, 5);
    partition().keys(Input::pointer()).build(&context)?.run(5, (10, &mut y, &marks))?;
    assert_eq!(y.to_vec()?, [10, 11, 13, 14, 0]);
    partition().mask(Input::pointer()).rest_backward().build(&context)?.run(5, (10, &mut y, &marks))?;
    assert_eq!(y.to_vec()?, [11, 12, 14, 13, 10]);
    Ok(())
}

#[test]
fn differences() -> Result<()> {
    let context = context();
    let difference = || Difference::new(Input::pointer(), Builtin::Sub, Output::pointer());
    let mut data = Buffer::from_slice(&context, &[1, 4, 9, 16])?;
    difference().build(&context)?.run(4, (&mut data, SameAs(0)))?;
    assert_eq!(data.to_vec()?, [1, 3, 5, 7]);
    difference().right().build(&context)?.run(4, (&mut data, SameAs(0)))?;
    assert_eq!(data.to_vec()?, [-2, -2, -2, 7]);
    Ok(())
}

#[test]
fn transform_and_for_each() -> Result<()> {
    let context = context();
    let inputs = (Input::<i32>::counting(), Input::<f64>::constant());
    let mut y = zeros::<f64>(&context, 3);
    Transform::new(inputs, Builtin::Mul, Output::pointer()).build(&context)?.run(3, (1, 0.5, &mut y))?;
    assert_eq!(y.to_vec()?, [0.5, 1.0, 1.5]);

    let source = "void negate(const unsigned long *y, int i) { ((double *)*y)[i] *= -1; }";
    let negate = unsafe { Op::with_state(&Code::source(source, "negate"))? };
    Transform::for_each((Input::<i32>::counting(),), negate)
        .build(&context)?
        .run(2, (1, y.as_ptr() as u64))?;
    assert_eq!(y.to_vec()?, [0.5, -1.0, -1.5]);
    Ok(())
}
