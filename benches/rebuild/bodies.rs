//! The source of the program that is built.

/// Each has `r: &mut [f32]`, `x: &[f32]` and `n: usize`. `$` is a number that differs in every copy.
const BODIES: [&str; 5] = [
    // Element-wise.
    "let i = global_id().x;
    if i < n {
        r[i] += $.0 * x[i];
    }",
    // A stencil.
    "let (column, row) = (global_id().x, global_id().y);
    if row == 0 || column == 0 || row + 1 >= n || column + 1 >= n {
        return;
    }
    let at = row * n + column;
    r[at] = x[at - 1] + x[at + 1] + x[at - n] + x[at + n] - $.0 * x[at];",
    // A reduction in shared memory.
    "let mut partial = shared::<f32, 256>();
    let t = thread_id().x;
    let mut sum = 0.0;
    for i in grid_stride(n) {
        sum += x[i] * $.0;
    }
    partial[t] = sum;
    sync_threads();
    let mut half = 128;
    while half > 0 {
        if t < half {
            partial[t] += partial[t + half];
        }
        sync_threads();
        half /= 2;
    }
    if t == 0 {
        atomic_add(&mut r[0], partial[0]);
    }",
    // Softmax.
    "let start = global_id().x * n;
    if start >= x.len() {
        return;
    }
    let row = &x[start..start + n];
    let most = row.iter().fold(f32::MIN, |a, &b| a.max(b));
    let total: f32 = row.iter().map(|v| ((v - most) / $.0).exp()).sum();
    for (i, v) in row.iter().enumerate() {
        r[start + i] = ((v - most) / $.0).exp() / total;
    }",
    // A matrix product.
    "let (column, row) = (global_id().x, global_id().y);
    if row < n && column < n {
        let mut sum = 0.0;
        for k in 0..n {
            sum += x[row * n + k] * x[k * n + column];
        }
        r[row * n + column] = sum * $.0;
    }",
];

/// A program that defines and calls `count` functions. `edit` changes the first one's body.
pub fn program(count: usize, as_kernels: bool, edit: usize) -> String {
    let (attribute, launch, set_up) = match as_kernels {
        true => (
            "#[kernel]",
            ".launch(64)?",
            "let device = Device::open()?;\nlet (mut r, x) = (device.zeros(64)?, device.zeros(64)?);",
        ),
        false => ("", "", "let (mut r, x) = (vec![0.0; 64], vec![0.0; 64]);"),
    };
    let (mut functions, mut calls) = (String::new(), String::new());
    for (index, body) in BODIES.iter().cycle().take(count).enumerate() {
        let number = if index == 0 {
            count + 1 + edit
        } else {
            index + 1
        };
        let body = body.replace('$', &number.to_string());
        functions += &format!(
            "{attribute}\nfn f{index}(r: &mut [f32], x: &[f32], n: usize) {{\n    {body}\n}}\n"
        );
        calls += &format!("f{index}(&mut r, &x, 8){launch};\n");
    }
    format!(
        "use kernscope::prelude::*;\n{functions}fn main() -> kernscope::Result<()> {{\n{set_up}\n{calls}Ok(())\n}}\n"
    )
}
