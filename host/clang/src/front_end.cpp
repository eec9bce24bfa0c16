// What `clang -cc1` does up to the optimiser. Clang's C API generates no code.

#include "leniency.h"
#include "pragmas.h"

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

// These two are laid out as in lib.rs.
enum class Dialect { Standard, LenientOpenCl, CWithPragmas };

struct File {
    const char *path;
    const char *text;
    size_t length;
};

namespace {

class Translate : public clang::ASTFrontendAction {
public:
    Translate(Dialect dialect, llvm::raw_ostream &bitcode) : dialect(dialect), bitcode(bitcode)
    {
        context.setDiscardValueNames(true);
    }

private:
    bool BeginInvocation(clang::CompilerInstance &compiler) override
    {
        if (dialect == Dialect::LenientOpenCl)
            widen_private_space(compiler);
        return true;
    }

    void ExecuteAction() override
    {
        clang::CompilerInstance &compiler = getCompilerInstance();
        compiler.createSema(getTranslationUnitKind(), nullptr);
        if (dialect == Dialect::LenientOpenCl)
            declare_functions_implicitly(compiler.getSema());
        ASTFrontendAction::ExecuteAction();
    }

    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                          llvm::StringRef file) override
    {
        std::unique_ptr<clang::CodeGenerator> made(clang::CreateLLVMCodeGen(
            compiler.getDiagnostics(), file, &compiler.getVirtualFileSystem(), compiler.getHeaderSearchOpts(),
            compiler.getPreprocessorOpts(), compiler.getCodeGenOpts(), context));
        generator = made.get();
        if (dialect != Dialect::CWithPragmas)
            return made;
        forward_pragmas(compiler.getPreprocessor());
        std::vector<std::unique_ptr<clang::ASTConsumer>> both;
        both.push_back(attach_attributes());
        both.push_back(std::move(made));
        return std::make_unique<clang::MultiplexConsumer>(std::move(both));
    }

    void EndSourceFileAction() override
    {
        // There is none after an error.
        if (const llvm::Module *module = generator->GetModule())
            llvm::WriteBitcodeToFile(*module, bitcode);
    }

    Dialect dialect;
    llvm::raw_ostream &bitcode;
    llvm::LLVMContext context;
    clang::CodeGenerator *generator = nullptr;
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> disk_and(llvm::ArrayRef<File> files)
{
    auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
    for (const File &file : files)
        memory->addFile(file.path, 0, llvm::MemoryBuffer::getMemBuffer({file.text, file.length}));
    auto both = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
    both->pushOverlay(memory);
    return both;
}

} // namespace

using Append = void (*)(void *bytes, const char *start, size_t length);

extern "C" bool sidecore_clang(const char *const *arguments, size_t count, const File *files, size_t file_count,
                               Dialect dialect, Append append, void *bitcode_bytes, void *log_bytes)
{
    std::string bitcode, log;
    llvm::raw_string_ostream bitcode_stream(bitcode), log_stream(log);
    clang::DiagnosticOptions defaults;
    clang::TextDiagnosticPrinter printer(log_stream, defaults);
    clang::DiagnosticsEngine complaints(clang::DiagnosticIDs::create(), defaults, &printer, false);
    Translate action(dialect, bitcode_stream);
    clang::CompilerInstance compiler;

    bool succeeded = clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), {arguments, count}, complaints);
    if (succeeded) {
        compiler.createVirtualFileSystem(disk_and({files, file_count}), &printer);
        compiler.createDiagnostics(new clang::TextDiagnosticPrinter(log_stream, compiler.getDiagnosticOpts()));
        compiler.setVerboseOutputStream(log_stream);
        succeeded = compiler.ExecuteAction(action);
    }
    append(bitcode_bytes, bitcode.data(), bitcode.size());
    append(log_bytes, log.data(), log.size());
    return succeeded;
}
