//! The IR as text, for people and for tests. Variables and labels are numbered as they appear.

use std::collections::HashMap;
use std::fmt::{self, Write};

use super::{Def, Function, Home, Inst, Object, Op, Value, Var};
use crate::lang::ty::Scalar;

impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer {
            f: self,
            text: String::new(),
            vars: HashMap::new(),
            labels: HashMap::new(),
            objects: Vec::new(),
        };
        printer.inst(self.body, 0)?;
        let params = self
            .params
            .iter()
            .map(|it| format!("{}: {}", it.name, it.ty));
        writeln!(
            out,
            "kernel {}({})",
            self.name,
            Vec::from_iter(params).join(", ")
        )?;
        for (number, &object) in printer.objects.iter().enumerate() {
            let data = &self.objects[object];
            let home = match data.home {
                Home::Local | Home::Temporary => "local",
                Home::Shared | Home::DynamicShared | Home::Tiles(_) => "shared",
                _ => "table",
            };
            writeln!(out, "{home} @{}{number}: {}", data.name, data.ty)?;
        }
        out.write_str(&printer.text)
    }
}

struct Printer<'a> {
    f: &'a Function,
    text: String,
    vars: HashMap<Var, usize>,
    labels: HashMap<Inst, usize>,
    objects: Vec<Object>,
}

impl Printer<'_> {
    fn inst(&mut self, inst: Inst, depth: usize) -> fmt::Result {
        let data = &self.f.insts[inst];
        let mut line = "  ".repeat(depth);
        if !data.results.is_empty() {
            write!(line, "{} = ", self.declared(&data.results))?;
        }
        if !data.regions.is_empty() {
            write!(line, "{}: ", self.label(inst))?;
        }
        line += &self.op(data.op);
        let args = Vec::from_iter(data.args.iter().map(|&arg| self.value(arg)));
        if !args.is_empty() {
            write!(line, " {}", args.join(", "))?;
        }
        if !data.params.is_empty() {
            write!(line, " as {}", self.declared(&data.params))?;
        }
        self.text += &line;
        for (index, region) in data.regions.iter().enumerate() {
            self.text += if index == 0 { " {\n" } else { " else {\n" };
            (region.iter()).try_for_each(|&inner| self.inst(inner, depth + 1))?;
            write!(self.text, "{}}}", "  ".repeat(depth))?;
        }
        writeln!(self.text)
    }

    fn op(&mut self, op: Op) -> String {
        match op {
            Op::Id(id, axis) => format!("{id:?}.{}", ["x", "y", "z"][axis]).to_lowercase(),
            Op::Binary(op) => op.spelling().0.into(),
            Op::Exact(op) => format!("{}.exact", op.spelling().0),
            Op::Cast(_) => "cast".into(),
            Op::Math(name, _) => name.into(),
            Op::Field(index) => format!("field.{index}"),
            Op::Check(site) => format!("check {site}"),
            Op::Print(site) => format!("print {site}"),
            Op::Call(intrinsic, _) => intrinsic.name.into(),
            Op::Ptx(template) => format!("ptx {template:?}"),
            Op::Loop(ends) => ["loop", "loop.ends"][usize::from(ends)].into(),
            Op::For(counting) => {
                let flags = [
                    (counting.inclusive, ".inclusive"),
                    (counting.never_wraps, ".never_wraps"),
                    (counting.unroll == Some(0), ".unrolled"),
                    (counting.is_unchecked, ".unchecked"),
                ];
                let set = flags.into_iter().filter(|flag| flag.0);
                set.fold("for".to_owned(), |text, flag| text + flag.1)
            }
            Op::Break(to) => format!("break {}", self.label(to)),
            Op::Continue(to) => format!("continue {}", self.label(to)),
            other => format!("{other:?}").to_lowercase(),
        }
    }

    fn label(&mut self, inst: Inst) -> String {
        let next = self.labels.len();
        format!("'{}", self.labels.entry(inst).or_insert(next))
    }

    fn declared(&mut self, vars: &[Var]) -> String {
        let one = |&var: &Var| format!("{}: {}", self.value(var.into()), self.f.vars[var].ty);
        Vec::from_iter(vars.iter().map(one)).join(", ")
    }

    fn value(&mut self, value: Value) -> String {
        let var = match value {
            Value::Const(Scalar::Bool, bits) => return (bits != 0).to_string(),
            Value::Const(float, bits) if float.is_float() => return format!("{bits:#x}"),
            Value::Const(scalar, bits) => return scalar.value(bits).to_string(),
            Value::Var(var) => var,
        };
        let data = &self.f.vars[var];
        match data.def {
            Def::Null => "null".into(),
            Def::Argument(position) => self.f.params[position].name.clone(),
            Def::Address(object) => self.object(object),
            _ => {
                let next = self.vars.len();
                format!("%{}{}", data.name, self.vars.entry(var).or_insert(next))
            }
        }
    }

    fn object(&mut self, object: Object) -> String {
        let data = &self.f.objects[object];
        if let Home::Buffer(position) | Home::Argument(position) = data.home {
            return self.f.params[position].name.clone();
        }
        let known = self.objects.iter().position(|&it| it == object);
        let number = known.unwrap_or(self.objects.len());
        self.objects.extend(known.is_none().then_some(object));
        format!("@{}{number}", data.name)
    }
}
