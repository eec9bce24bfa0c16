#pragma once

#include <clang/Frontend/CompilerInstance.h>

// Lets a pointer with no address space point anywhere. Call this before the preprocessor is made.
void widen_private_space(clang::CompilerInstance &compiler);

// Lets OpenCL C call undeclared functions, as C89 does. Call this before parsing.
void declare_functions_implicitly(clang::Sema &sema);
