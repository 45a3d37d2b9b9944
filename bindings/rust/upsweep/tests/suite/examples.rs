use crate::{N, context, numbers};
use upsweep::{Buffer, Result};

#[path = "../../../../../examples/variance.rs"]
#[expect(dead_code, reason = "its main")]
mod variance;

#[track_caller]
fn check(found: f32, items: &[f32]) {
    let count = items.len() as f64;
    let mean = items.iter().map(|&x| f64::from(x)).sum::<f64>() / count;
    let expected = items.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / count;
    assert!((f64::from(found) - expected).abs() <= 1e-3 * expected, "{found} is not {expected}");
}

#[test]
fn variance_matches_two_passes() -> Result<()> {
    let context = context();
    let x: Vec<f32> = numbers()[..30_000].iter().map(|&x| x as f32 + 10_000.0).collect();
    let buffer = Buffer::from_slice(&context, &x)?;
    let columns = variance::of_columns(&context, &buffer, 12)?;
    for column in 0..12 {
        check(columns[column], &x[column..].iter().step_by(12).copied().collect::<Vec<_>>());
    }
    let segments = variance::of_segments(&context, &buffer, &[0, 50, 50], &[50, 50, N])?;
    check(segments[0], &x[..50]);
    assert!(segments[1].is_nan());
    check(segments[2], &x[50..]);
    Ok(())
}
