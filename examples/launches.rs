//! 100,000 launches inside nested ranges: heat spreading along a rod. The summary at exit is as
//! short, and as quick, as that of two launches.

use kernscope::prelude::*;

#[kernel]
fn diffuse(next: &mut [f32], heat: &[f32]) {
    let i = global_id().x;
    if i < heat.len() {
        let (left, right) = ((i + heat.len() - 1) % heat.len(), (i + 1) % heat.len());
        next[i] = 0.5 * heat[i] + 0.25 * (heat[left] + heat[right]);
    }
}

#[kernel]
fn warm(heat: &mut [f32], at: usize) {
    heat[at] += 1.0;
}

fn main() -> kernscope::Result<()> {
    const CELLS: usize = 256;
    let device = Device::open()?;
    let (mut heat, mut next) = (device.zeros(CELLS)?, device.zeros(CELLS)?);

    for round in 1..=1000 {
        let _round = kernscope::range("round");
        warm(&mut heat, round % CELLS).launch(Grid::new(1, 1))?;

        let spread = kernscope::range("spread");
        for _ in 0..99 {
            diffuse(&mut next, &heat).launch(CELLS)?;
            std::mem::swap(&mut heat, &mut next);
        }
        drop(spread);

        if round % 250 == 0 {
            let _check = kernscope::range("check");
            let total: f32 = heat.to_vec()?.iter().sum();
            assert!(
                (total / round as f32 - 1.0).abs() < 0.01,
                "heat is conserved"
            );
            kernscope::mark("checked");
        }
    }

    let launches: u64 = kernscope::report()
        .kernels
        .iter()
        .map(|row| row.calls)
        .sum();
    assert_eq!(launches, 100_000);
    Ok(())
}
