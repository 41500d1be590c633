#include "compiler/helper/host/images.h"

#include "compiler/helper/host/item.h"
#include "compiler/helper/lowering/software_images.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/InstructionSimplify.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Its value is the bytes of a TexelLayout, in hexadecimal.
constexpr const char *texelLayoutAttribute = "nadir-texel-layout";

std::optional<TexelLayout> knownLayoutOf(const Value *image) {
    const auto *parameter = dyn_cast<Argument>(image);
    if (parameter == nullptr)
        return std::nullopt;
    const std::string bytes = fromHex(parameter->getParent()
                                          ->getAttributes()
                                          .getParamAttr(parameter->getArgNo(), texelLayoutAttribute)
                                          .getValueAsString());
    TexelLayout layout;
    return bytes.copy(reinterpret_cast<char *>(&layout), sizeof layout) == sizeof layout
               ? std::optional(layout)
               : std::nullopt;
}

} // namespace

void bindImages(Function &item, const HostImageArguments &arguments) {
    ArrayRef<TexelLayout> layouts = arguments.layouts;
    ArrayRef<uint32_t> samplers = arguments.samplers;
    for (Argument &parameter : drop_begin(item.args(), KernelParameters)) {
        const backend::Parameter::Kind kind = slotOf(parameter).kind;
        if (kind == backend::Parameter::Kind::Image && !layouts.empty()) {
            const StringRef bytes(reinterpret_cast<const char *>(layouts.data()), sizeof(TexelLayout));
            parameter.addAttr(Attribute::get(item.getContext(), texelLayoutAttribute, toHex(bytes)));
            layouts = layouts.drop_front();
        } else if (kind == backend::Parameter::Kind::Sampler && !samplers.empty()) {
            parameter.replaceAllUsesWith(ConstantInt::get(parameter.getType(), samplers.front()));
            samplers = samplers.drop_front();
        }
    }
}

void expandImages(Module &module) {
    for (Function &function : module) {
        for (CallInst *call : instructionsOf<CallInst>(function)) {
            if (!isImagePrimitive(primitiveOf(*call)))
                continue;
            ImageCall parts(*call);
            // A bound sampler has 64 bits.
            if (auto *narrowed = dyn_cast_or_null<Instruction>(parts.sampler))
                if (Value *bits = simplifyInstruction(narrowed, module.getDataLayout()))
                    parts.sampler = bits;
            IRBuilder<> b(call);
            const std::optional<TexelLayout> known = knownLayoutOf(parts.image);
            replaceInstruction(*call, emulateImageCall(b, parts, known ? &*known : nullptr));
        }
    }
}

} // namespace nadir::compiler
