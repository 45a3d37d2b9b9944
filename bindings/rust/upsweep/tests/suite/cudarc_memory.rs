use crate::*;
use cudarc::driver::CudaContext;
use upsweep::*;

#[test]
#[ignore = "needs a GPU"]
fn slices_and_views_across_streams() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let (context, cuda) = (context(), CudaContext::new(0)?);
    let (first, second) = (cuda.new_stream()?, cuda.new_stream()?);
    let plan = Scan::new(Input::pointer(), Builtin::Add, Output::pointer()).build(&context)?;
    let x = first.clone_htod(&numbers())?;
    let mut y = first.alloc_zeros::<i32>(N)?;
    plan.run_on(&second, N - 1, (&x.slice(1..), &mut y.slice_mut(1..)))?;
    drop(x);
    plan.run_on(&first, N, (&mut y, SameAs(0)))?;
    let mut expected = numbers();
    expected[0] = 0;
    assert_eq!(second.clone_dtoh(&y)?, scanned(&scanned(&expected, i32::wrapping_add), i32::wrapping_add));

    refused(plan.run(N, (&mut y, SameAs(0))), ErrorKind::Argument, "run_on");
    refused(plan.run_on(&first, N, (&y, &mut zeros(&context, N))), ErrorKind::Argument, "default stream");
    let stranger = CudaContext::new(0)?.default_stream();
    refused(plan.run_on(&stranger, N, (&mut y, SameAs(0))), ErrorKind::Argument, "its own CudaContext");
    let on_cpu = Scan::new(Input::pointer(), Builtin::Add, Output::pointer()).build(&host())?;
    refused(on_cpu.run_on(&first, N, (&mut y, SameAs(0))), ErrorKind::Argument, "for host");
    Ok(())
}
