//! Times a kernel at several sizes of workgroup: `cargo run --release --example group_sizes`.

use eusim::{Dispatch, Error, Mode};

const COUNT: usize = 1 << 16;

fn main() -> Result<(), Error> {
    let x = Vec::from_iter((0..COUNT).map(|index| index as f32));
    let expected = Vec::from_iter(x.iter().map(|x| 2.0 * x + 1.0));
    let saxpy = Dispatch::new("scenarios/saxpy/tgl.zebin", "tgl")
        .set("work.global", COUNT)
        .set("arguments.a", 2.0)
        .set("arguments.n", COUNT)
        .buffer("x", &x)
        .buffer("y", &vec![1.0f32; COUNT]);

    println!("Group  Threads  Cycles");
    for size in [8, 16, 32, 128, 512] {
        let outcome = saxpy.clone().set("work.local", size).run(Mode::Timed)?;
        assert_eq!(outcome.buffer("y").as_ref(), Some(&expected));
        let counters = &outcome.counters()[0];
        let cycles = counters.cycles.expect("the run is timed");
        println!("{size:>5}  {:>7}  {cycles:>6}", counters.threads);
    }
    Ok(())
}
