//! Causal softmax, twice. A warp has a row: one query's scores, of which it sees those up to its own.

pub mod slow {
    use kernscope::prelude::*;

    #[kernel(block = (WARP_SIZE, 4))]
    pub fn softmax<T: Float>(out: &mut [T], scores: &[f32], tokens: usize) {
        let (start, seen) = (global_id().y * tokens, global_id().y % tokens + 1);
        let Some(row) = scores.get(start..start + seen) else {
            return;
        };
        for key in grid_stride(tokens) {
            let share = row.get(key).map_or(0.0, |score| {
                let top = row.iter().copied().fold(f32::MIN, f32::max);
                let total: f32 = row.iter().map(|score| (score - top).exp()).sum();
                (score - top).exp() / total
            });
            out[start + key] = T::from_f32(share);
        }
    }
}

pub mod fixed {
    use kernscope::prelude::*;

    #[kernel(block = (WARP_SIZE, 4))]
    pub fn softmax<T: Float>(out: &mut [T], scores: &[f32], tokens: usize) {
        let (start, seen) = (global_id().y * tokens, global_id().y % tokens + 1);
        let Some(row) = scores.get(start..start + seen) else {
            return;
        };
        let top = warp_max(
            grid_stride(seen)
                .map(|key| row[key])
                .fold(f32::MIN, f32::max),
        );
        let total: f32 = warp_sum(grid_stride(seen).map(|key| (row[key] - top).exp()).sum());
        for key in grid_stride(tokens) {
            let share = row
                .get(key)
                .map_or(0.0, |score| (score - top).exp() / total);
            out[start + key] = T::from_f32(share);
        }
    }
}
