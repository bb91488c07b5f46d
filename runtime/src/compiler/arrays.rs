//! The memory that a kernel's threads can race on, with the names that the user knows it by.

use super::ir::{self, Function};
use super::layout::{layout, shared_arrays};
use crate::lang::ty::{Kind, Ty};

/// A `&mut [T]` parameter or a shared array.
pub struct Array {
    pub name: String,
    pub home: Home,
    /// The size of an element.
    pub stride: usize,
    /// Every access covers whole units of `1 << grain` bytes.
    pub grain: u32,
    element: Ty,
}

#[derive(Clone, Copy)]
pub enum Home {
    /// The index of its address among the arguments. Its length is the next.
    Argument(usize),
    Shared {
        offset: usize,
        bytes: usize,
    },
    /// It starts after the bytes that tiles take.
    DynamicShared {
        skipped: usize,
    },
}

pub(super) fn writable(f: &Function) -> Vec<Array> {
    let offsets = shared_arrays(f).0;
    let array = |(object, data): (ir::Object, &ir::ObjectData)| match (&data.home, &data.ty) {
        (&ir::Home::Buffer(position), element) if !f.params[position].read_only => {
            Some(Array::new(data.name, Home::Argument(position), element))
        }
        (ir::Home::Shared, whole @ Ty::Array(element, _)) => {
            let (offset, bytes) = (
                offsets.iter().find(|it| it.0 == object)?.1,
                layout(whole).size,
            );
            let name = if data.name.is_empty() {
                "shared()"
            } else {
                data.name
            };
            Some(Array::new(name, Home::Shared { offset, bytes }, element))
        }
        (ir::Home::DynamicShared, element) => {
            let skipped = f.tile_shared;
            Some(Array::new(
                "dynamic_shared()",
                Home::DynamicShared { skipped },
                element,
            ))
        }
        _ => None,
    };
    f.objects.iter().filter_map(array).collect()
}

impl Array {
    fn new(name: &str, home: Home, element: &Ty) -> Array {
        let has_part = |grain: &u32| element.contains(&|part| layout(part).size >> grain & 1 == 1);
        Array {
            name: name.to_owned(),
            home,
            stride: layout(element).size,
            grain: (0..3).find(has_part).unwrap_or(3),
            element: element.clone(),
        }
    }

    /// The scalar that a byte belongs to, such as `tile[3][4].x`. `None` for padding.
    pub fn path(&self, offset: usize) -> Option<String> {
        let inner = path(&self.element, offset % self.stride)?;
        Some(format!("{}[{}]{inner}", self.name, offset / self.stride))
    }
}

fn path(ty: &Ty, offset: usize) -> Option<String> {
    match ty {
        _ if offset >= layout(ty).size => None,
        Ty::Array(element, _) => {
            let stride = layout(element).size;
            let inner = path(element, offset % stride)?;
            Some(format!("[{}]{inner}", offset / stride))
        }
        _ if matches!(ty.kind(), Some(Kind::Padded | Kind::Enum)) => {
            path(&ty.fields().first()?.1, offset)
        }
        Ty::Record(record) => {
            let mut fields = record.fields.iter().zip(layout(ty).offsets);
            let ((name, field), start) = fields.rfind(|(_, start)| *start <= offset)?;
            Some(format!(".{name}{}", path(field, offset - start)?))
        }
        Ty::Scalar(_) | Ty::Pointer(_) => Some(String::new()),
    }
}
