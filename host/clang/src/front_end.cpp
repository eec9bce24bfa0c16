// What `clang -cc1` does up to the optimiser. Clang's C API generates no code.

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

namespace {

class Translate : public clang::ASTFrontendAction {
public:
    explicit Translate(llvm::raw_ostream &bitcode) : bitcode(bitcode) { context.setDiscardValueNames(true); }

private:
    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                          llvm::StringRef file) override
    {
        std::unique_ptr<clang::CodeGenerator> made(clang::CreateLLVMCodeGen(
            compiler.getDiagnostics(), file, &compiler.getVirtualFileSystem(), compiler.getHeaderSearchOpts(),
            compiler.getPreprocessorOpts(), compiler.getCodeGenOpts(), context));
        generator = made.get();
        return made;
    }

    void EndSourceFileAction() override
    {
        // There is none after an error.
        if (const llvm::Module *module = generator->GetModule())
            llvm::WriteBitcodeToFile(*module, bitcode);
    }

    llvm::raw_ostream &bitcode;
    llvm::LLVMContext context;
    clang::CodeGenerator *generator = nullptr;
};

} // namespace

using Append = void (*)(void *bytes, const char *start, size_t length);

extern "C" bool sidecore_clang(const char *const *arguments, size_t count, Append append, void *bitcode_bytes,
                               void *log_bytes)
{
    std::string bitcode, log;
    llvm::raw_string_ostream bitcode_stream(bitcode), log_stream(log);
    clang::DiagnosticOptions defaults;
    clang::TextDiagnosticPrinter printer(log_stream, defaults);
    clang::DiagnosticsEngine complaints(clang::DiagnosticIDs::create(), defaults, &printer, false);
    Translate action(bitcode_stream);
    clang::CompilerInstance compiler;

    bool succeeded = clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), {arguments, count}, complaints);
    if (succeeded) {
        compiler.createVirtualFileSystem(llvm::vfs::getRealFileSystem(), &printer);
        compiler.createDiagnostics(new clang::TextDiagnosticPrinter(log_stream, compiler.getDiagnosticOpts()));
        compiler.setVerboseOutputStream(log_stream);
        succeeded = compiler.ExecuteAction(action);
    }
    append(bitcode_bytes, bitcode.data(), bitcode.size());
    append(log_bytes, log.data(), log.size());
    return succeeded;
}
