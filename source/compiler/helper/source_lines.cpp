#include "compiler/helper/source_lines.h"

#include "compiler/helper/passes.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/Path.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr const char *fileAttribute = "nadir-file";
constexpr const char *lineAttribute = "nadir-line";

std::string pathOf(const DIScope &scope) {
    SmallString<128> path(sys::path::is_absolute(scope.getFilename()) ? "" : scope.getDirectory());
    sys::path::append(path, scope.getFilename());
    // DWARF ends a name at its first zero, and its list of files at an empty name.
    const StringRef name = path.str().split('\0').first;
    return name.empty() ? "?" : name.str();
}

/// Null if the instruction has no line.
const DILocation *lineOf(const Instruction &instruction) {
    const DILocation *location = instruction.getDebugLoc();
    return location != nullptr && location->getLine() != 0 ? location : nullptr;
}

class SourceUnit {
public:
    SourceUnit(Module &module, DICompileUnit::DebugEmissionKind kind) : builder_(module) {
        builder_.createCompileUnit(dwarf::DW_LANG_OpenCL, file("module"), "", true, "", 0, "", kind);
    }

    DIFile *file(StringRef path) { return builder_.createFile(path, ""); }

    DISubprogram *newSubprogram(StringRef path, unsigned line) {
        DISubprogram *subprogram = builder_.createFunction(
            file(path), "code", "", file(path), line,
            builder_.createSubroutineType(builder_.getOrCreateTypeArray({})), line, DINode::FlagZero,
            DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized);
        builder_.finalizeSubprogram(subprogram);
        return subprogram;
    }

private:
    DIBuilder builder_;
};

} // namespace

void reduceToSourceLines(Module &module) {
    std::vector<std::pair<Instruction *, const DILocation *>> located;
    for (Function &function : module) {
        if (const DISubprogram *subprogram = function.getSubprogram();
            subprogram != nullptr && !function.isDeclaration())
            setDeclaration(function, {pathOf(*subprogram), subprogram->getLine()});
        for (Instruction *instruction : instructionsOf<Instruction>(function))
            if (const DILocation *location = lineOf(*instruction);
                location != nullptr && !isa<DbgInfoIntrinsic>(instruction))
                located.emplace_back(instruction, location);
    }
    StripDebugInfo(module);
    // For a language that it does not know, the translator adds a flag that refers to the compile unit.
    if (NamedMDNode *flags = module.getModuleFlagsMetadata())
        flags->eraseFromParent();
    if (located.empty())
        return;
    SourceUnit unit(module, DICompileUnit::NoDebug);
    DenseMap<const DIFile *, DISubprogram *> scopes;
    for (const auto &[instruction, location] : located) {
        DISubprogram *&scope = scopes[location->getFile()];
        if (scope == nullptr)
            scope = unit.newSubprogram(pathOf(*location->getScope()), 0);
        instruction->setDebugLoc(DILocation::get(module.getContext(), location->getLine(), 0, scope));
    }
}

SourceLine declarationOf(const Function &function) {
    return {function.getFnAttribute(fileAttribute).getValueAsString().str(),
            static_cast<unsigned>(function.getFnAttributeAsParsedInteger(lineAttribute))};
}

void setDeclaration(Function &function, const SourceLine &declaration) {
    function.addFnAttr(fileAttribute, declaration.file);
    function.addFnAttr(lineAttribute, std::to_string(declaration.line));
}

void emitSourceLines(Function &function, const SourceLine &declaration) {
    const auto hasLine = [](const Instruction &instruction) { return lineOf(instruction) != nullptr; };
    if (declaration.line == 0 &&
        none_of(function, [&](const BasicBlock &block) { return any_of(block, hasLine); }))
        return;
    LLVMContext &context = function.getContext();
    SourceUnit unit(*function.getParent(), DICompileUnit::LineTablesOnly);
    DISubprogram *subprogram =
        unit.newSubprogram(declaration.line != 0 ? declaration.file : "?", declaration.line);
    function.setSubprogram(subprogram);
    const auto moved = [&](const DILocation &location) {
        return DILocation::get(context, location.getLine(), 0,
                               DILexicalBlockFile::get(context, subprogram, location.getFile(), 0));
    };
    for (BasicBlock &block : function) {
        const auto first = find_if(block, hasLine);
        DILocation *current = first != block.end()
                                  ? moved(*lineOf(*first))
                                  : DILocation::get(context, declaration.line, 0, subprogram);
        for (Instruction &instruction : block) {
            if (const DILocation *own = lineOf(instruction))
                current = moved(*own);
            instruction.setDebugLoc(current);
        }
    }
}

} // namespace nadir::compiler
