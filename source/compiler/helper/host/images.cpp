#include "compiler/helper/host/images.h"

#include "compiler/helper/functions.h"
#include "compiler/helper/host/arguments.h"
#include "compiler/helper/host/item.h"
#include "compiler/helper/lowering/software_images.h"

#include <llvm/ADT/StringExtras.h>

#include <map>
#include <set>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Of a call. Its value is the bytes of a TexelLayout, in hexadecimal.
constexpr const char *texelLayoutAttribute = "nadir-texel-layout";

/// General code has some 50 blocks. Where a function has more such calls than this, they share their code.
/// It would otherwise be slow to compile, and too long to be vectorized.
constexpr size_t mostInlinedGeneralCalls = 8;

SmallVector<CallInst *> imageCallsIn(Function &function) {
    auto calls = instructionsOf<CallInst>(function);
    erase_if(calls, [](const CallInst *call) { return !isImagePrimitive(primitiveOf(*call)); });
    return calls;
}

std::optional<uint32_t> offsetOfHandle(const Value *handle) {
    return offsetInArguments(handle, sizeof(uint64_t));
}

std::optional<TexelLayout> knownLayoutOf(const CallInst &call) {
    const std::string bytes = fromHex(call.getFnAttr(texelLayoutAttribute).getValueAsString());
    TexelLayout layout;
    if (bytes.copy(reinterpret_cast<char *>(&layout), sizeof layout) != sizeof layout)
        return std::nullopt;
    return layout;
}

void expandImageCall(CallInst &call) {
    IRBuilder<> b(&call);
    const std::optional<TexelLayout> known = knownLayoutOf(call);
    replaceInstruction(call, emulateImageCall(b, ImageCall(call), known ? &*known : nullptr));
}

bool needsGeneralCode(const CallInst *call) {
    return primitiveOf(*call) != Primitive::QueryImage && !knownLayoutOf(*call);
}

/// One function for each primitive and set of constant operands.
class SharedImageCode {
public:
    explicit SharedImageCode(const Passes &passes) : passes_(passes) {}

    void useFor(CallInst &call) {
        std::vector<Value *> key{call.getCalledOperand()};
        for (Value *operand : call.args())
            key.push_back(dyn_cast<ConstantInt>(operand));
        Function *&shared = functions_[key];
        if (shared == nullptr)
            shared = &define(call);
        call.setCalledFunction(shared);
    }

private:
    Function &define(CallInst &model) const {
        Function &shared = *Function::Create(model.getFunctionType(), GlobalValue::InternalLinkage,
                                             "nadir.image", model.getModule());
        shared.addFnAttr(Attribute::NoInline);
        shared.setDoesNotThrow();
        SmallVector<Value *> operands;
        for (const auto [given, parameter] : zip_equal(model.args(), shared.args()))
            operands.push_back(isa<ConstantInt>(given) ? given.get() : &parameter);
        IRBuilder<> b(BasicBlock::Create(model.getContext(), "", &shared));
        CallInst *call = b.CreateCall(model.getCalledFunction(), operands);
        b.CreateRet(call->getType()->isVoidTy() ? nullptr : call);
        expandImageCall(*call);
        passes_.run(shared, "scalarizer");
        return shared;
    }

    const Passes &passes_;
    std::map<std::vector<Value *>, Function *> functions_;
};

} // namespace

std::vector<uint32_t> findImageOffsets(Function &item) {
    std::set<uint32_t> offsets;
    for (const CallInst *call : imageCallsIn(item))
        if (const auto offset = offsetOfHandle(ImageCall(*call).image))
            offsets.insert(*offset);
    return {offsets.begin(), offsets.end()};
}

void bindImages(Function &item, ArrayRef<HostImageArgument> arguments) {
    const auto boundTo = [&](const Value *value) -> const HostImageArgument * {
        const auto offset = offsetOfHandle(value);
        const auto *found = find_if(arguments, [&](const auto &each) { return each.offset == offset; });
        return found != arguments.end() ? found : nullptr;
    };
    for (CallInst *call : imageCallsIn(item)) {
        const ImageCall parts(*call);
        const HostImageArgument *image = boundTo(parts.image);
        if (image == nullptr)
            continue;
        const StringRef layout(reinterpret_cast<const char *>(&image->layout), sizeof(TexelLayout));
        call->addFnAttr(Attribute::get(item.getContext(), texelLayoutAttribute, toHex(layout)));
        if (parts.fact == ImageFact::Sampler)
            replaceInstruction(*call, ConstantInt::get(call->getType(), image->sampler));
    }
    for (Argument &parameter : drop_begin(item.args(), KernelParameters))
        if (const HostImageArgument *bound = boundTo(&parameter);
            bound != nullptr && slotOf(parameter).kind == backend::Parameter::Kind::Sampler)
            parameter.replaceAllUsesWith(ConstantInt::get(parameter.getType(), bound->sampler));
}

void expandImages(Module &module, const Passes &passes) {
    SharedImageCode shared(passes);
    for (Function *function : definedFunctions(module)) {
        if (imageCallsIn(*function).empty())
            continue;
        // A bound sampler reaches its calls through casts.
        passes.run(*function, "instsimplify");
        const SmallVector<CallInst *> calls = imageCallsIn(*function);
        const bool shares = static_cast<size_t>(count_if(calls, needsGeneralCode)) > mostInlinedGeneralCalls;
        for (CallInst *call : calls) {
            if (shares && needsGeneralCode(call))
                shared.useFor(*call);
            else
                expandImageCall(*call);
        }
        // The vectorizer gives a whole int2 one shape. Taken apart, x is linear and y is uniform, so that
        // neighbouring texels are one load.
        passes.run(*function, "scalarizer");
    }
}

} // namespace nadir::compiler
