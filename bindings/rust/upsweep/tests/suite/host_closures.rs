use crate::*;
use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use upsweep::*;

/// Enough for the core's threads to take part.
const MANY: usize = 1 << 20;

#[test]
fn one_plan_serves_many_closures() -> Result<()> {
    let plan = Scan::new(Input::pointer(), Op::closure(), Output::pointer()).build(&host())?;
    let x = steps().repeat(40);
    let mut y = x.clone();
    plan.run(x.len(), (&x, compose, &mut y))?;
    assert!(y == scanned(&x, compose));
    let flipped = |a, b| compose(b, a);
    plan.run(x.len(), (&x, &flipped, &mut y))?;
    assert!(y == scanned(&x, flipped));
    refused(plan.to_bytes(), ErrorKind::Unsupported, "host function");
    Ok(())
}

#[test]
fn closures_of_every_shape() -> Result<()> {
    let context = host();
    let counting = Input::<u8>::counting;
    let inputs = (counting().map::<bool, _>(Op::closure()), counting(), Input::constant(), Input::constant());
    let mut y = [0.0; 3];
    let pick = |odd: bool, i: u8, a: [f64; 3], b: f32| if odd { a[usize::from(i)] } else { b.into() };
    let plan = Transform::new(inputs, Op::closure(), Output::pointer()).build(&context)?;
    plan.run(3, (0, |i: u8| i % 2 == 1, 0, [1.0, 2.0, 3.0], -1.0, pick, &mut y))?;
    assert_eq!(y, [-1.0, 2.0, -1.0]);

    let sum = AtomicUsize::new(0);
    let plan = Transform::for_each((Input::counting(),), Op::closure()).build(&context)?;
    plan.run(MANY, (1, |i: usize| _ = sum.fetch_add(i, Relaxed)))?;
    assert_eq!(sum.into_inner(), MANY * (MANY + 1) / 2);
    Ok(())
}

#[test]
fn closures_see_the_layout_that_rust_has() -> Result<()> {
    #[repr(C, packed(2))]
    #[derive(Clone, Copy, Debug, PartialEq, Item)]
    struct Packed(bool, i64, bool);
    #[repr(C, align(64))]
    #[derive(Clone, Copy, Debug, PartialEq, Item)]
    struct Aligned(bool, f32);

    let input = zip((Input::<Packed>::constant(), Input::<Aligned>::constant()));
    let plan = Transform::new((input,), Op::closure(), Output::pointer()).build(&host())?;
    let (packed, aligned) = (Packed(true, -4, false), Aligned(true, 2.5));
    let mut y = [Zip2(Aligned(false, 0.0), Packed(false, 0, true))];
    plan.run(1, (packed, aligned, |Zip2(a, b): Zip2<Packed, Aligned>| Zip2(b, a), &mut y))?;
    assert_eq!(y, [Zip2(aligned, packed)]);
    Ok(())
}

#[test]
fn callbacks_pass_small_and_large_items() -> Result<()> {
    fn round_trip<T: Item + PartialEq + Debug>(items: [T; 2]) -> Result<()> {
        let plan =
            Transform::new((Input::callback(),), Builtin::Identity, Output::callback()).build(&host())?;
        let mut seen = vec![];
        plan.run(2, (Callback(2, |i| items[i]), Callback(2, |i, item: T| seen.push((i, item)))))?;
        assert_eq!(seen, [(0, items[0]), (1, items[1])]);
        Ok(())
    }
    round_trip([true, false])?;
    round_trip([-1i8, 2])?;
    round_trip([[1.5f32, 2.5, 3.5], [4.0; 3]])?;
    round_trip([Zip2(1.5, [7i64; 9]), Zip2(-1.0, [8; 9])])
}

#[test]
fn a_predicate_that_changes_its_mind_stays_in_bounds() -> Result<()> {
    let plan = Partition::new(Input::counting())
        .predicate(Op::closure())
        .selected(Output::pointer())
        .rest_backward()
        .build(&host())?;
    let (calls, mut y) = (AtomicUsize::new(0), vec![0; MANY]);
    plan.run(MANY, (0, |_: usize| calls.fetch_add(1, Relaxed) < MANY / 3, &mut y))?;
    y.sort_unstable();
    assert!(y.into_iter().eq(0..MANY));
    Ok(())
}

fn panic_of(run: impl FnOnce() -> Result<()>) -> u32 {
    *catch_unwind(AssertUnwindSafe(run)).unwrap_err().downcast().unwrap()
}

#[test]
fn panics_resume_after_the_run() -> Result<()> {
    let plan = Reduce::new(Input::callback(), Op::closure(), Output::callback()).build(&host())?;
    let (one, add) = (|_| 1, |a: usize, b: usize| a + b);
    let never = || Callback(1, |_, _| panic_any(0u32));
    assert_eq!(panic_of(|| plan.run(MANY, (Callback(MANY, |_| panic_any(1u32)), add, never()))), 1);
    assert_eq!(panic_of(|| plan.run(MANY, (Callback(MANY, one), |_, _| panic_any(2u32), never()))), 2);
    assert_eq!(panic_of(|| plan.run(MANY, (Callback(MANY, one), add, never()))), 0);
    let mut sum = 0;
    plan.run(MANY, (Callback(MANY, one), add, Callback(1, |_, total| sum = total)))?;
    assert_eq!(sum, MANY);
    Ok(())
}
