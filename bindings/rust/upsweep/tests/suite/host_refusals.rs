use crate::*;
use upsweep::ErrorKind::{Argument, Memory, NoDevice};
use upsweep::*;

#[test]
fn contexts_and_buffers() -> Result<()> {
    refused(Context::new("abacus"), Argument, "abacus");
    refused(Context::new("ho\0st"), Argument, "NUL");
    refused(Buffer::filled(&Context::new("sm_90")?, 0, 1), NoDevice, "only compiles");
    refused(Buffer::filled(&host(), 0u64, usize::MAX / 8 + 2), Memory, "memory");
    refused(zeros(&host(), 2).copy_from_slice(&[1]), Argument, "2 items");
    assert_eq!(Buffer::filled(&host(), 7, 5000)?.to_vec()?, [7; 5000]);
    assert!(!Context::best()?.device().is_empty());
    Ok(())
}

#[test]
fn descriptions() {
    let context = host();
    let scan = || Scan::new(Input::<i32>::pointer(), Builtin::Add, Output::pointer());
    refused(scan().exclusive().build(&context), Argument, "needs init");
    refused(
        scan().total(Output::pointer()).init(Input::pointer()).build(&context),
        Argument,
        "cannot follow total",
    );
    refused(
        scan().init(Input::pointer()).init(Input::pointer()).build(&context),
        Argument,
        "cannot follow init",
    );
    refused(scan().init(Input::<[u8; 4096]>::pointer().cast()).build(&context), Argument, "limit");
    refused(scan().init(Input::<Step>::pointer().cast()).build(&context), Argument, "identity");
    refused(Op::<fn(i32)>::stock(&context, "nothing").map(drop), Argument, "nothing");
    let affine = Op::stock(&context, "affine_f32").unwrap();
    assert!(Scan::new(Input::<Step>::pointer(), affine, Output::pointer()).build(&context).is_err());
}

/// `Op::stock` is safe only because the core holds its C types against the plan's.
#[test]
fn a_stock_operator_makes_no_invalid_bool() -> Result<()> {
    let context = host();
    let inputs = || (Input::<f32>::constant(), Input::<f32>::constant());
    let bytes = Output::<[bool; 4]>::pointer();
    let plan = Transform::new(inputs(), Op::stock(&context, "logaddexp_f32")?, bytes).build(&context);
    refused(plan, ErrorKind::Compile, "not one number");
    let plan =
        Scan::new(Input::<[bool; 8]>::pointer(), Op::stock(&context, "affine_f32")?, Output::pointer());
    refused(plan.build(&context), ErrorKind::Link, "does not match");

    let mut y = [false];
    let plan = Transform::new(inputs(), Op::stock(&context, "logaddexp_f32")?, Output::pointer());
    plan.build(&context)?.run(1, (7.0, 7.0, &mut y))?;
    assert_eq!(unsafe { y.as_ptr().cast::<u8>().read() }, 1);
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    let plan = Transform::new((Input::<u8>::pointer(),), Builtin::Identity, Output::<bool>::pointer())
        .build(&host())?;
    let (mut x, mut y) = ([0, 2, 255], [false; 3]);
    refused(plan.run(3, (&x[1..], &mut y)), Argument, "too short");
    refused(plan.run(3, (&x, &mut y[1..])), Argument, "too short");
    refused(plan.run(usize::MAX, (&x, &mut y)), Argument, "overflows");
    refused(plan.run(3, (&mut x, SameAs(0))), Argument, "the output's type");
    assert_eq!((x, y), ([0, 2, 255], [false; 3]));
    plan.run(3, (&x, &mut y))?;
    assert_eq!(y.map(u8::from), [0, 1, 1]);

    let plan = Scan::new(Input::pointer().reverse(), Builtin::Add, Output::pointer()).build(&host())?;
    refused(plan.run(3, (&x, 3, SameAs(0))), Argument, "mutable");
    for index in [1, 2, 3] {
        refused(plan.run(3, (&mut x, 3, SameAs(index))), Argument, "mutable");
    }
    refused(plan.run(3, (&mut x, 3, SameAs(0))), Argument, "overlaps");

    let plan = Scan::new(Input::pointer(), Builtin::Add, Output::strided()).build(&host())?;
    refused(plan.run(2, (&[1, 2], &mut x, Layout::new(0, [2], [0]))), Argument, "items overlap");
    Ok(())
}
