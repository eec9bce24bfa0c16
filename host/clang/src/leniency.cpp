// What TI's OpenCL C allows and no option of clang's does.

#include "leniency.h"

#include <clang/Basic/Builtins.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Lex/Lexer.h>
#include <clang/Sema/ExternalSemaSource.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>

using namespace clang;

namespace {

// The classes of clang's targets are private, so this one passes on what SPIR's overrides.
class LenientTarget : public TargetInfo {
public:
    explicit LenientTarget(TargetInfo &spir) : TargetInfo(spir), spir(&spir) {}

private:
    bool isAddressSpaceSupersetOf(LangAS outer, LangAS inner) const override
    {
        return outer == inner || outer == LangAS::opencl_private;
    }

    void getTargetDefines(const LangOptions &options, MacroBuilder &macros) const override
    {
        spir->getTargetDefines(options, macros);
    }
    bool validateAsmConstraint(const char *&name, ConstraintInfo &info) const override
    {
        return spir->validateAsmConstraint(name, info);
    }
    CallingConvCheckResult checkCallingConvention(CallingConv convention) const override
    {
        return spir->checkCallingConvention(convention);
    }
    CallingConv getDefaultCallingConv() const override { return spir->getDefaultCallingConv(); }
    llvm::SmallVector<Builtin::InfosShard> getTargetBuiltins() const override { return spir->getTargetBuiltins(); }
    BuiltinVaListKind getBuiltinVaListKind() const override { return spir->getBuiltinVaListKind(); }
    std::string_view getClobbers() const override { return spir->getClobbers(); }
    bool useFP16ConversionIntrinsics() const override { return spir->useFP16ConversionIntrinsics(); }
    bool hasBitIntType() const override { return spir->hasBitIntType(); }
    ArrayRef<const char *> getGCCRegNames() const override { return {}; }
    ArrayRef<GCCRegAlias> getGCCRegAliases() const override { return {}; }

    IntrusiveRefCntPtr<TargetInfo> spir;
};

// Clang asks this about each name that it cannot find.
class ImplicitFunctions : public ExternalSemaSource {
public:
    explicit ImplicitFunctions(Sema &sema) : sema(sema) {}

private:
    bool LookupUnqualified(LookupResult &result, Scope *) override
    {
        bool is_use = result.getLookupKind() == Sema::LookupOrdinaryName && !result.isForRedeclaration();
        if (!is_use || !sema.getCurFunctionDecl() || !is_called(result.getNameLoc()))
            return false;
        if (sema.LookupBuiltin(result))
            return true;
        // It joins no scope, so a later declaration may have any type.
        ASTContext &context = sema.getASTContext();
        auto *function = FunctionDecl::Create(context, context.getTranslationUnitDecl(), result.getNameLoc(),
                                              result.getNameLoc(), result.getLookupName(),
                                              context.getFunctionNoProtoType(context.IntTy), nullptr, SC_Extern);
        function->setImplicit();
        result.addDecl(function);
        return true;
    }

    // A macro may hold the name, the parenthesis or both.
    bool is_called(SourceLocation name) const
    {
        const SourceManager &sources = sema.getSourceManager();
        while (name.isValid()) {
            auto next = Lexer::findNextToken(sources.getSpellingLoc(name), sources, sema.getLangOpts());
            if (next && next->is(tok::l_paren))
                return true;
            name = name.isMacroID() ? sources.getImmediateExpansionRange(name).getEnd() : SourceLocation();
        }
        return false;
    }

    Sema &sema;
};

} // namespace

void widen_private_space(CompilerInstance &compiler)
{
    compiler.setTarget(new LenientTarget(compiler.getTarget()));
}

void declare_functions_implicitly(Sema &sema)
{
    sema.addExternalSource(llvm::makeIntrusiveRefCnt<ImplicitFunctions>(sema));
}
