// What a header needs in order to define TI's pragmas as macros.

#include "pragmas.h"

#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>
#include <clang/AST/DeclGroup.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Lex/Pragma.h>

using namespace clang;

namespace {

// A handler with no name gets the pragmas that have none of their own.
class Forward : public PragmaHandler {
    void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer, Token &name) override
    {
        if (name.is(tok::eod))
            return;
        IdentifierInfo *identifier = preprocessor.getIdentifierInfo("__pragma_" + preprocessor.getSpelling(name));
        const MacroInfo *macro = preprocessor.getMacroInfo(identifier);
        if (macro && macro->isObjectLike())
            return;

        SmallVector<Token> call;
        for (Token token = name; token.isNot(tok::eod); preprocessor.LexUnexpandedToken(token))
            if (token.isNot(tok::semi))
                call.push_back(token);
        if (!macro || call.size() < 3 || call[1].isNot(tok::l_paren)) {
            preprocessor.Diag(name, diag::warn_pragma_ignored);
            return;
        }
        call[0].setIdentifierInfo(identifier);
        auto tokens = std::make_unique<Token[]>(call.size());
        llvm::copy(call, tokens.get());
        preprocessor.EnterTokenStream(std::move(tokens), call.size(), false, false);
    }
};

class Attach : public ASTConsumer {
    // The latest declaration of each name, and the attributes that wait for the next.
    struct Scope {
        llvm::StringMap<Decl *> declared;
        llvm::StringMap<Decl *> waiting;
    };

    bool HandleTopLevelDecl(DeclGroupRef group) override
    {
        for (Decl *declaration : group) {
            visit(declaration, file);
            if (auto *function = dyn_cast<FunctionDecl>(declaration)) {
                Scope body;
                for (Decl *local : function->decls())
                    visit(local, body);
            }
        }
        return true;
    }

    static void visit(Decl *declaration, Scope &scope)
    {
        if (!isa<VarDecl, FunctionDecl>(declaration))
            return;
        StringRef name = cast<NamedDecl>(declaration)->getName();
        (name.consume_front("__attributes_of_") ? scope.waiting : scope.declared)[name] = declaration;
        Decl *from = scope.waiting.lookup(name), *to = scope.declared.lookup(name);
        if (from && to)
            for (const Attr *attribute : from->attrs())
                to->addAttr(attribute->clone(to->getASTContext()));
    }

    Scope file;
};

} // namespace

void forward_pragmas(Preprocessor &preprocessor)
{
    preprocessor.AddPragmaHandler(new Forward);
}

std::unique_ptr<ASTConsumer> attach_attributes()
{
    return std::make_unique<Attach>();
}
