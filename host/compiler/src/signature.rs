//! Reads what the source says about each kernel, and lays out its argument block.

use sidecore_abi::Size;
use sidecore_abi::kernel::{ARGUMENT_ALIGNMENT, MAX_ARGUMENTS};
use sidecore_image::{AddressSpace, Argument, Kernel, Qualifiers};
use sidecore_llvm::{Metadata, Module, Place, Type, TypeKind, Value};

use crate::error::{Error, Result};
use crate::primitives::space;

const KERNEL_CONVENTION: u32 = sidecore_llvm::Convention::LLVMSPIRKERNELCallConv as u32;

/// A kernel on its way through the pipeline. Later passes complete the descriptor.
pub struct Subject {
    /// At first the code of one work-item, and in the end the entry point.
    pub function: Value,
    pub descriptor: Kernel,
}

pub fn kernels(module: &Module) -> Result<Vec<Subject>> {
    let functions = module.functions().into_iter();
    let kernels =
        functions.filter(|it| it.convention() == KERNEL_CONVENTION && !it.is_declaration());
    let subject = |function: Value| {
        let in_kernel = |cause| Error::program(format!("kernel `{}` {cause}", function.name()));
        let descriptor = Signature { module, function }
            .describe()
            .map_err(in_kernel)?;
        Ok(Subject {
            function,
            descriptor,
        })
    };
    kernels.map(subject).collect()
}

/// The type of a structure that a function or a call takes by value, through a pointer.
pub fn by_value(function: Value, parameter: u32) -> Option<Type> {
    let attribute = function.attribute(Place::Parameter(parameter), "byval");
    attribute.map(|it| it.as_type())
}

struct Signature<'a> {
    module: &'a Module,
    function: Value,
}

impl Signature<'_> {
    fn describe(&self) -> Result<Kernel, String> {
        let name = self.function.name();
        let uniform = (self.function).attribute(Place::Function, "uniform-work-group-size");
        Ok(Kernel {
            entry: format!("{name}.entry"),
            name,
            arguments: self.arguments()?,
            attributes: self.attributes(),
            required_local_size: self.sizes("reqd_work_group_size"),
            uniform_groups: uniform.is_none_or(|it| it.as_text() != "false"),
            sees_groups: true,
            asks_if_apart: false,
            prints: false,
            local_size: Size(0),
            context_size: Size(0),
            stack_size: Size(0),
            checks: None,
        })
    }

    fn arguments(&self) -> Result<Vec<Argument>, String> {
        let layout = self.module.layout();
        let [names, types, base_types, qualifiers] = ["name", "type", "base_type", "type_qual"]
            .map(|key| self.metadata(&format!("kernel_arg_{key}")));
        let mut end = 0u64;
        let argument = |(index, parameter): (u32, Value)| {
            let text = |list: &[Value]| list.get(index as usize).map(|it| it.metadata_text());
            let [name, type_name, base_type, qualifiers] =
                [&names, &types, &base_types, &qualifiers].map(|it| text(it).unwrap_or_default());
            let ty = by_value(self.function, index).unwrap_or(parameter.ty());
            let Some(space) = argument_space(ty).filter(|_| !is_spir_handle(ty, &base_type)) else {
                return Err(format!(
                    "has an argument of type `{type_name}`, which the device does not support"
                ));
            };
            let alignment = layout.alignment(ty).min(ARGUMENT_ALIGNMENT.0);
            let offset = end.next_multiple_of(alignment.into());
            end = offset + layout.size(ty);
            if end > MAX_ARGUMENTS.0.into() {
                return Err(format!(
                    "has more than {} bytes of arguments",
                    MAX_ARGUMENTS.0
                ));
            }
            Ok(Argument {
                name,
                type_name,
                base_type: with_vector_names(&base_type),
                space,
                qualifiers: Qualifiers {
                    constant: qualifiers.contains("const"),
                    restrict: qualifiers.contains("restrict"),
                    volatile: qualifiers.contains("volatile"),
                },
                offset: Size(offset as u32),
                size: Size((end - offset) as u32),
            })
        };
        (0..)
            .zip(self.function.parameters())
            .map(argument)
            .collect()
    }

    fn attributes(&self) -> String {
        let sizes = ["reqd_work_group_size", "work_group_size_hint"].map(|key| {
            let [x, y, z] = self.sizes(key)?;
            Some(format!("{key}({x},{y},{z})"))
        });
        let hint = match self.metadata("vec_type_hint")[..] {
            [example, signed] => Some(type_name(example.ty(), !signed.is_zero())),
            _ => None,
        };
        let hint = hint.map(|it| format!("vec_type_hint({it})"));
        let all: Vec<_> = sizes.into_iter().chain([hint]).flatten().collect();
        all.join(" ")
    }

    fn sizes(&self, key: &str) -> Option<[u32; 3]> {
        let sizes = self.metadata(key).into_iter().filter_map(Value::integer);
        Vec::from_iter(sizes.map(|it| it as u32)).try_into().ok()
    }

    fn metadata(&self, key: &str) -> Vec<Value> {
        let attached = self.function.function_metadata(key).map(Metadata::items);
        attached.or_else(|| self.listed(key)).unwrap_or_default()
    }

    /// SPIR 1.2 lists each kernel with nodes that begin with their key.
    fn listed(&self, key: &str) -> Option<Vec<Value>> {
        let mut kernels = self
            .module
            .metadata(c"opencl.kernels")
            .into_iter()
            .map(Metadata::items);
        let nodes = kernels.find(|it| it.first() == Some(&self.function))?;
        nodes.into_iter().skip(1).find_map(|node| {
            let items = Metadata::of(node).items();
            let (first, rest) = items.split_first()?;
            (first.metadata_text() == key).then(|| rest.into())
        })
    }
}

fn argument_space(ty: Type) -> Option<AddressSpace> {
    match ty.kind() {
        TypeKind::LLVMTargetExtTypeKind => None,
        TypeKind::LLVMPointerTypeKind => space::shared(ty),
        _ => Some(AddressSpace::Private),
    }
}

/// SPIR 1.2 passes an image as a pointer, and a sampler as an integer.
fn is_spir_handle(ty: Type, name: &str) -> bool {
    name == "sampler_t" || ty.is_pointer() && name.starts_with("image") && name.ends_with("_t")
}

/// Clang spells `float4` out as `float __attribute__((ext_vector_type(4)))`.
fn with_vector_names(ty: &str) -> String {
    match ty.split_once(" __attribute__((ext_vector_type(") {
        Some((element, rest)) => element.to_owned() + &rest.replacen(")))", "", 1),
        None => ty.into(),
    }
}

fn type_name(ty: Type, signed: bool) -> String {
    let sign = if signed { "" } else { "u" };
    let element = match ty.scalar().kind() {
        TypeKind::LLVMHalfTypeKind => "half".into(),
        TypeKind::LLVMFloatTypeKind => "float".into(),
        TypeKind::LLVMDoubleTypeKind => "double".into(),
        _ => match ty.scalar().bits() {
            8 => format!("{sign}char"),
            16 => format!("{sign}short"),
            64 => format!("{sign}long"),
            _ => format!("{sign}int"),
        },
    };
    element + &ty.lanes().map(|it| it.to_string()).unwrap_or_default()
}
