//! LLVM's optimiser and its code generators.

use std::ffi::CStr;
use std::ptr;

use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;

use crate::context::take_diagnostics;
use crate::ffi::*;
use crate::{Module, Value};

pub struct Machine(LLVMTargetMachineRef);

#[derive(Clone, Copy)]
pub enum Output {
    Object,
    Assembly,
}

impl Drop for Machine {
    fn drop(&mut self) {
        ffi!(LLVMDisposeTargetMachine(self.0));
    }
}

fn register_targets() {
    ffi!(LLVMInitializeX86TargetInfo());
    ffi!(LLVMInitializeX86Target());
    ffi!(LLVMInitializeX86TargetMC());
    ffi!(LLVMInitializeX86AsmPrinter());
    ffi!(LLVMInitializeARMTargetInfo());
    ffi!(LLVMInitializeARMTarget());
    ffi!(LLVMInitializeARMTargetMC());
    ffi!(LLVMInitializeARMAsmPrinter());
}

impl Machine {
    pub fn new(triple: &str, cpu: &str, features: &str, optimise: bool) -> Result<Self, String> {
        register_targets();
        let [triple, cpu, features] = [triple, cpu, features].map(c_string);
        let mut target = ptr::null_mut();
        checked(|message| ffi!(LLVMGetTargetFromTriple(&*triple, &mut target, message)))?;
        let level = if optimise {
            LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault
        } else {
            LLVMCodeGenOptLevel::LLVMCodeGenLevelLess
        };
        Ok(Self(ffi!(LLVMCreateTargetMachine(
            target,
            &*triple,
            &*cpu,
            &*features,
            level,
            LLVMRelocMode::LLVMRelocStatic,
            LLVMCodeModel::LLVMCodeModelSmall
        ))))
    }

    pub fn triple(&self) -> String {
        owned_text(ffi!(LLVMGetTargetMachineTriple(self.0)))
    }

    pub fn layout_text(&self) -> String {
        let layout = ffi!(LLVMCreateTargetDataLayout(self.0));
        let text = owned_text(ffi!(LLVMCopyStringRepOfTargetData(layout)));
        ffi!(LLVMDisposeTargetData(layout));
        text
    }

    /// Gives the code and the generator's warnings. The module takes this machine's own layout.
    pub fn emit(&self, module: &Module, output: Output) -> Result<(Vec<u8>, Vec<String>), String> {
        let kind = match output {
            Output::Object => LLVMCodeGenFileType::LLVMObjectFile,
            Output::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
        };
        let mut code = ptr::null_mut();
        checked(|message| {
            ffi!(LLVMTargetMachineEmitToMemoryBuffer(
                self.0, module, kind, message, &mut code
            ))
        })?;
        Ok((owned_bytes(code), take_diagnostics()?))
    }
}

impl Module {
    /// Runs passes, written as for `opt -passes`, with a machine's costs if there is one.
    pub fn optimise(&self, passes: &str, machine: Option<&Machine>) -> Result<(), String> {
        run_with(passes, machine, |passes, machine, options| {
            ffi!(LLVMRunPasses(self, passes, machine, options))
        })
    }
}

impl Value {
    /// As [`Module::optimise`], for one function.
    pub fn optimise(self, passes: &str, machine: Option<&Machine>) -> Result<(), String> {
        run_with(passes, machine, |passes, machine, options| {
            ffi!(LLVMRunPassesOnFunction(self, passes, machine, options))
        })
    }
}

fn run_with(
    passes: &str,
    machine: Option<&Machine>,
    run: impl FnOnce(&CStr, LLVMTargetMachineRef, LLVMPassBuilderOptionsRef) -> LLVMErrorRef,
) -> Result<(), String> {
    let passes = c_string(&passes.replace(char::is_whitespace, ""));
    let options = ffi!(LLVMCreatePassBuilderOptions());

    let error = run(&passes, machine.map_or(ptr::null_mut(), |it| it.0), options);
    ffi!(LLVMDisposePassBuilderOptions(options));
    if !error.is_null() {
        let message = ffi!(LLVMGetErrorMessage(error));
        let text = borrowed_text(message);
        ffi!(LLVMDisposeErrorMessage(message));
        return Err(text);
    }
    take_diagnostics().map(drop)
}
