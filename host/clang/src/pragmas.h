#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/Lex/Preprocessor.h>

// Makes an unknown `#pragma NAME(...)` a call of the macro `__pragma_NAME`, if there is one.
void forward_pragmas(clang::Preprocessor &preprocessor);

// Gives each function or variable NAME the attributes of the declarations `__attributes_of_NAME`.
std::unique_ptr<clang::ASTConsumer> attach_attributes();
