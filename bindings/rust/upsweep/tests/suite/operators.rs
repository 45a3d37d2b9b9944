use crate::*;
use upsweep::slot::{In, Out, Value};
use upsweep::*;

#[test]
fn stock_operator_on_a_generic_struct() -> Result<()> {
    #[repr(C)]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Item)]
    struct Extreme<T> {
        index: i64,
        value: T,
    }
    let (context, x) = (context(), numbers());
    let input = zip((Input::<i64>::counting(), Input::pointer())).cast::<Extreme<i32>>();
    let plan = Reduce::new(input, Op::stock(&context, "argmax_i32")?, Output::pointer()).build(&context)?;
    let mut best = zeros(&context, 1);
    plan.run(N, (0, &Buffer::from_slice(&context, &x)?, &mut best))?;
    let value = *x.iter().max().unwrap();
    assert_eq!(
        best.to_vec()?,
        [Extreme { index: x.iter().position(|&x| x == value).unwrap() as i64, value }]
    );
    Ok(())
}

#[test]
fn builtin_on_every_kind_of_field() -> Result<()> {
    #[repr(C, packed)]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Item)]
    struct Packed(u8, i64);
    #[repr(C, align(32))]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Item)]
    struct Mixed {
        r#type: bool,
        half: F16,
        array: [i16; 3],
        complex: Complex<f32>,
        packed: Packed,
    }
    let times = |n: u8, half| Mixed {
        r#type: true,
        half: F16(half),
        array: [1, -2, 3].map(|x| x * i16::from(n)),
        complex: Complex { re: n.into(), im: -f32::from(n) },
        packed: Packed(n, i64::from(n) << 40),
    };
    let context = context();
    let mut sum = zeros(&context, 1);
    Reduce::new(Input::constant(), Builtin::Add, Output::pointer())
        .build(&context)?
        .run(4, (times(1, 0x3c00), &mut sum))?;
    assert_eq!(sum.to_vec()?, [times(4, 0x4400)]);
    Ok(())
}

#[test]
fn source_with_options_and_state_is_saved_and_opened() -> Result<()> {
    let context = context();
    let folder = std::env::temp_dir().join(format!("upsweep-include-{}", std::process::id()));
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(
        folder.join("add.h"),
        "void add(const T *m, const T *a, const T *b, T *c) { *c = (*a + *b) % *m; }",
    )
    .unwrap();
    let code =
        Code::source("#include \"add.h\"", "add").by_pointer().include_dir(&folder).flag("-DT=unsigned");
    let op = unsafe { Op::with_state(&code) };
    std::fs::remove_dir_all(&folder).unwrap();
    let plan: Plan<(Value<u32>, Value<u32>, Out<u32>)> =
        Scan::new(Input::constant(), op?, Output::pointer()).build(&context)?;
    assert!(plan.source().contains("*a + *b"));

    let blob = plan.to_bytes()?;
    let opened = unsafe { Plan::<(Value<u32>, Value<u32>, Out<u32>)>::from_bytes(&context, &blob)? };
    assert_eq!(opened.origin(), "blob");
    let mut y = zeros(&context, 4);
    for (modulus, expected) in [(5, [3, 1, 4, 2]), (7, [3, 6, 2, 5])] {
        opened.run(4, (3, modulus, &mut y))?;
        assert_eq!(y.to_vec()?, expected);
    }
    let kind = ErrorKind::Argument;
    unsafe {
        refused(Plan::<(Value<u32>,)>::from_bytes(&context, &blob), kind, "3 slots");
        refused(Plan::<(Value<u32>, Value<u32>, In<u32>)>::from_bytes(&context, &blob), kind, "output");
        refused(Plan::<(Value<u32>, Value<f32>, Out<u32>)>::from_bytes(&context, &blob), kind, "op.state");
        assert!(
            Plan::<(Value<u32>, Value<u32>, Out<u32>)>::from_bytes(&context, &blob[..blob.len() / 2])
                .is_err()
        );
    }
    Ok(())
}

#[test]
fn compile_error_has_its_log() -> Result<()> {
    let code = Code::source("int f(int a, int b) { return a + missing; }", "f").file_name("mine.c");
    let op = unsafe { Op::new(&code)? };
    let error = Scan::new(Input::<i32>::pointer(), op, Output::pointer()).build(&context()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile);
    assert!(error.log().contains("mine.c") && error.log().contains("missing") && error.vendor_code() != 0);
    Ok(())
}
