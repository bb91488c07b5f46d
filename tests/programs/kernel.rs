//! The kernel of a seed, and its two spellings: for a device, and as plain Rust for the host.

use crate::runner::Family;
use crate::{grids, values};

pub struct Kernel {
    pub seed: u64,
    pub family: Family,
    /// `#[device]` functions that never ask for a thread's position, so the host calls them too.
    pub helpers: String,
    /// Names of `runner::Slices` and `runner::Scalars`, with their types.
    pub params: Vec<(&'static str, String)>,
    /// As the host has it, with `.await` wherever a thread waits for the others.
    pub body: String,
    /// How many axes of the grid it reads.
    pub axes: usize,
    /// The block that it needs, and whether `#[kernel]` is told.
    pub block: Option<([usize; 2], bool)>,
}

impl Kernel {
    pub fn new(seed: u64) -> Kernel {
        match seed % 8 {
            0 | 3 | 6 => values::kernel(seed),
            4 => grids::maps::kernel(seed),
            7 => grids::bounds::kernel(seed),
            _ => grids::kernel(seed),
        }
    }

    pub fn on_device(&self) -> String {
        let mut options = match self.block {
            Some(([x, y], true)) => format!("block = ({x}, {y}), "),
            _ => String::new(),
        };
        if let Some(name) = self.specialized() {
            options += &format!("specialize({name})");
        }
        let params = self.list(|name, ty| format!("{name}: {ty}"));
        let (seed, body) = (self.seed, &self.body);
        format!("#[kernel({options})]\npub fn k{seed}({params}) {{\n{body}}}\n\n")
    }

    /// Few kernels have such a parameter, since each of its values is compiled apart.
    fn specialized(&self) -> Option<&str> {
        let integers = (self.params.iter()).filter(|(_, ty)| matches!(&**ty, "usize" | "i32"));
        let mut names = integers.map(|(name, _)| *name).cycle();
        self.seed
            .is_multiple_of(23)
            .then(|| names.nth(self.seed as usize % 7))?
    }

    /// The body keeps its lines and columns, so that a panic and a fault name the same place.
    pub fn on_host(&self) -> String {
        let bindings = self.list(|name, ty| match ty.starts_with('&') {
            true if ty.contains("Tensor") => format!("Tensor::of(slices.{name}, scalars)"),
            true => format!("slices.{name}"),
            false => format!("scalars.{name}"),
        });
        let (names, types) = (
            self.list(|name, _| name.into()),
            self.list(|_, ty| ty.into()),
        );
        let (seed, body) = (self.seed, &self.body);
        format!(
            "pub fn k{seed}(slices: Slices, scalars: Scalars) -> Thread {{\n\
             let ({names}): ({types}) = ({bindings}); Box::pin(async move {{\n{body}}}) }}\n\n"
        )
    }

    /// A `runner::Program`.
    pub fn entry(&self) -> String {
        let arguments = self.list(|name, ty| match ty.split_once('[') {
            Some((borrow, _)) => format!("{borrow}views.{name}"),
            None if ty.contains("Tensor") => {
                let borrow = if ty.starts_with("&mut") {
                    "&mut "
                } else {
                    "&*"
                };
                format!("{borrow}Matrix::new(&mut views.{name}, launcher.scalars)?.tensor()?")
            }
            None => format!("launcher.scalars.{name}"),
        });
        let Kernel {
            seed, family, axes, ..
        } = self;
        let block = self.block.map(|(block, _)| block);
        format!(
            "Program {{ seed: {seed}, family: Family::{family:?}, axes: {axes}, block: {block:?}, \
             host: on_host::k{seed}, \
             launch: |views, launcher| launcher.launch(on_device::k{seed}({arguments})) }},\n"
        )
    }

    fn list(&self, spell: impl Fn(&str, &str) -> String) -> String {
        let items = self.params.iter().map(|(name, ty)| spell(name, ty) + ", ");
        items.collect()
    }
}

/// Parameters, from a list such as `x: &[i32], n: usize`.
pub fn params(list: &'static str) -> Vec<(&'static str, String)> {
    let pairs = list.split(", ").filter_map(|param| param.split_once(": "));
    pairs.map(|(name, ty)| (name, ty.into())).collect()
}
