// The primitives of images. compiler/ptx_images.h says why a kernel has two entries.

#include "base/text.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/lowering/builtins.h"
#include "compiler/helper/lowering/software_images.h"
#include "compiler/helper/ptx/steps.h"
#include "compiler/helper/ptx/textures.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace nadir::compiler {
namespace {

using namespace llvm;
using backend::Parameter;

/// Marks a read of an image that its kernel may also write. A texture would not see those writes.
constexpr const char *seesWritesAttribute = "nadir-sees-writes";
/// Marks one of those for which the driver can tell at the launch that the kernel writes only other images.
constexpr const char *knownWritesAttribute = "nadir-known-writes";

SmallVector<CallInst *> imageCallsIn(Function &function) {
    SmallVector<CallInst *> calls;
    copy_if(instructionsOf<CallInst>(function), std::back_inserter(calls),
            [](const CallInst *call) { return isImagePrimitive(primitiveOf(*call)); });
    return calls;
}

Value *withoutResizing(Value *value) {
    while (isa<TruncInst, ZExtInst, FreezeInst>(value))
        value = cast<Instruction>(value)->getOperand(0);
    return value;
}

/// Where among its arguments an entry has loaded these 8 bytes.
std::optional<uint32_t> argumentOffsetOf(Value *value, const backend::KernelInfo &info) {
    auto *load = dyn_cast<LoadInst>(value);
    if (load == nullptr || !load->getType()->isIntegerTy(64) || !isKernel(*load->getFunction()) ||
        info.argumentBytes == 0)
        return std::nullopt;
    APInt offset(64, 0);
    if (load->getPointerOperand()->stripAndAccumulateConstantOffsets(load->getDataLayout(), offset, true) !=
            load->getFunction()->getArg(1) ||
        offset.uge(info.argumentBytes) || offset.getZExtValue() + sizeof(uint64_t) > info.argumentBytes)
        return std::nullopt;
    return offset.getZExtValue();
}

/// Null for a bindless image, and for one that the kernel chooses as it runs.
const Parameter *imageParameterOf(const CallInst &call, const backend::KernelInfo &info) {
    const auto offset = argumentOffsetOf(call.getArgOperand(0), info);
    const auto found = find_if(info.parameters, [&](const Parameter &it) {
        return it.kind == Parameter::Kind::Image && offset == it.offset;
    });
    return found != info.parameters.end() ? &*found : nullptr;
}

/// Of a sampler's bits, those that count for the call.
uint32_t samplerMaskOf(const ImageCall &call) {
    if (!call.at->getType()->isFPOrFPVectorTy())
        return samplerAddressBits;
    return samplerCoordinateBits | (call.isFloat ? samplerLinearBit : 0);
}

Numbers withAlpha(Numbers channels, Number alpha) {
    channels[3] = channels[3] | alpha;
    return channels;
}

/// Emits a call as it is for any image.
class GeneralAccess {
public:
    explicit GeneralAccess(CallInst &call)
        : original_(call), call_(call), b_(&call), codec_(b_, call_.image), instructions_(b_, call_) {}

    /// What the texture units do by themselves is inline, and the rest is in a function.
    void emitInline() {
        if (call_.primitive == Primitive::QueryImage) {
            replaceInstruction(original_, emulateImageCall(b_, call_));
            return;
        }
        const auto slowly = [&] { return callFallback(); };
        if (call_.primitive == Primitive::WriteImage) {
            const Number surface = object(offsetof(PtxImage, formattedSurface));
            finish(choose(b_, surface.is(0), slowly, [&] {
                instructions_.storeFormatted(surface);
                return Numbers{};
            }));
            return;
        }
        const Number texture = findTexture();
        finish(choose(b_, texture.is(0) | word(offsetof(PtxImage, isSwizzled)).is(1), slowly, [&] {
            return withAlpha(instructions_.readTexture(texture), word(offsetof(PtxImage, alpha)));
        }));
    }

private:
    Number word(size_t offset) { return codec_.field(b_.getInt32Ty(), offset); }
    Number object(size_t offset) { return codec_.field(b_.getInt64Ty(), offset); }
    bool seesWrites() const { return original_.hasFnAttr(seesWritesAttribute); }

    void finish(const Numbers &texel) {
        if (!texel.empty())
            original_.replaceAllUsesWith(vectorOf(b_, texel));
        original_.eraseFromParent();
    }

    Number findTexture() {
        if (seesWrites())
            return {b_, b_.getInt64(0)};
        if (call_.sampler == nullptr)
            return object(offsetof(PtxImage, textures));
        // As ptxTextureIndex() does.
        const Number bits = Number(b_, call_.sampler) & samplerMaskOf(call_);
        const Number index = (bits & samplerCoordinateBits) | (bits & samplerLinearBit) >> 1;
        const Number moved =
            Number(b_, call_.image) + (index * sizeof(uint64_t)).cast(Instruction::ZExt, b_.getInt64Ty());
        return TexelCodec(b_, moved.value()).field(b_.getInt64Ty(), offsetof(PtxImage, textures));
    }

    /// All calls of one kind share a function, as the software sampler is long.
    Numbers callFallback() {
        Module &module = *original_.getModule();
        const std::string name =
            text("nadir_image_{}_{}_{}{}{}", static_cast<int>(call_.primitive), static_cast<int>(call_.type),
                 call_.isFloat ? "f" : "i", call_.at->getType()->isFPOrFPVectorTy() ? "f" : "i",
                 seesWrites() ? "_written" : "");
        SmallVector<unsigned> variables{0};
        append_range(variables, seq(3U, original_.arg_size()));
        SmallVector<Value *> arguments;
        SmallVector<Type *> types;
        for (const unsigned operand : variables)
            types.push_back(arguments.emplace_back(original_.getArgOperand(operand))->getType());
        auto *type = FunctionType::get(original_.getType(), types, false);
        Function *function = module.getFunction(name);
        if (function == nullptr || !function->hasFnAttribute(fallbackAttribute)) {
            function = Function::Create(type, GlobalValue::InternalLinkage, name, module);
            function->addFnAttr(fallbackAttribute);
            function->addFnAttr(Attribute::NoInline);
            function->setDoesNotThrow();
            IRBuilder<> b(BasicBlock::Create(module.getContext(), "", function));
            auto *inner = cast<CallInst>(b.Insert(original_.clone()));
            for (const auto [operand, parameter] : zip_equal(variables, function->args()))
                inner->setArgOperand(operand, &parameter);
            b.Insert(ReturnInst::Create(b.getContext(), inner->getType()->isVoidTy() ? nullptr : inner));
            GeneralAccess(*inner).emitFallback();
        }
        CallInst *result = b_.CreateCall(function, arguments);
        return result->getType()->isVoidTy() ? Numbers{} : elementsOf(b_, result);
    }

    void emitFallback() {
        if (call_.primitive == Primitive::WriteImage) {
            finish(writeInSoftware());
            return;
        }
        const Number texture = findTexture();
        const auto swizzled = [&] {
            Numbers channels = instructions_.readTexture(texture);
            for (Number &channel : channels)
                channel = call_.isFloat ? channel.asFloat() : channel;
            return codec_.swizzle(channels);
        };
        finish(choose(b_, texture.is(0), [&] { return readInSoftware(); }, swizzled));
    }

    Number texelBytes() const { return codec_.layoutByte(offsetof(TexelLayout, bytes)); }

    Numbers readInSoftware() {
        const Number surface = object(offsetof(PtxImage, surface));
        const auto fromArray = [&](const Numbers &point) {
            return instructions_.loadRaw(surface, point, texelBytes());
        };
        return choose(
            b_, surface.is(0), [&] { return elementsOf(b_, emulateImageCall(b_, call_)); },
            [&] { return elementsOf(b_, emulateImageCall(b_, call_, nullptr, fromArray)); });
    }

    Numbers writeInSoftware() {
        const Number surface = object(offsetof(PtxImage, surface));
        const auto toMemory = [&] {
            emulateImageCall(b_, call_);
            return Numbers{};
        };
        const auto toArray = [&] {
            Numbers point = instructions_.point();
            // Counted in bytes, an x far outside could wrap round.
            point[0] = point[0].call(Intrinsic::umin, {word(offsetof(ImageDescriptor, facts))});
            instructions_.storeRaw(surface, point, texelBytes(),
                                   codec_.encode(call_.isFloat, elementsOf(b_, call_.words)));
            return Numbers{};
        };
        return choose(b_, surface.is(0), toMemory, toArray);
    }

    static constexpr const char *fallbackAttribute = "nadir-image-fallback";

    CallInst &original_;
    const ImageCall call_;
    IRBuilder<> b_;
    const TexelCodec codec_;
    const TextureInstructions instructions_;
};

bool isOwnSampler(Value *sampler, std::optional<uint32_t> imageOffset, const backend::KernelInfo &info) {
    const auto *call = dyn_cast<CallInst>(sampler);
    if (call == nullptr || primitiveOf(*call) != Primitive::QueryImage)
        return false;
    const ImageCall query(*call);
    return query.fact == ImageFact::Sampler && argumentOffsetOf(query.image, info) == imageOffset;
}

/// Nothing unless the driver can tell from the arguments what the call needs.
std::optional<PtxImageUse> useOf(const CallInst &original, const backend::KernelInfo &info) {
    const ImageCall call(original);
    const auto imageOffset = argumentOffsetOf(call.image, info);
    if (!imageOffset ||
        (original.hasFnAttr(seesWritesAttribute) && !original.hasFnAttr(knownWritesAttribute)))
        return std::nullopt;
    PtxImageUse use{.imageOffset = *imageOffset};
    if (call.primitive == Primitive::QueryImage) {
        use.kind = PtxImageUse::Kind::Size;
        use.detail = static_cast<uint32_t>(call.fact);
        return call.fact <= ImageFact::Depth ? std::optional(use) : std::nullopt;
    }
    if (call.primitive == Primitive::WriteImage)
        use.kind = PtxImageUse::Kind::Surface;
    if (call.sampler == nullptr)
        return use;
    use.detail = samplerMaskOf(call);
    Value *sampler = withoutResizing(call.sampler);
    if (const auto *constant = dyn_cast<ConstantInt>(sampler))
        use.detail &= constant->getZExtValue();
    else if (isOwnSampler(sampler, imageOffset, info))
        use.samplerOffset = PtxImageUse::ownSampler;
    else if (const auto offset = argumentOffsetOf(sampler, info))
        use.samplerOffset = *offset;
    else
        return std::nullopt;
    return use;
}

} // namespace

void prepareImageCalls(Function &entry, const backend::KernelInfo &info, const Passes &passes) {
    if (!reaches(entry, [](const Instruction &each) { return isImagePrimitive(primitiveOf(each)); }))
        return;
    // A bindless image is often in a structure, of which the entry has made a copy.
    passes.run(entry, "sroa<preserve-cfg>,early-cse");
    const auto isWrite = [](const Instruction &each) { return primitiveOf(each) == Primitive::WriteImage; };
    if (!reaches(entry, isWrite))
        return;
    const bool areWritesKnown = !reaches(
        entry, [&](const Instruction &each) { return isWrite(each) && !useOf(cast<CallInst>(each), info); });
    for (Function *function : reachableFrom(entry)) {
        for (CallInst *call : imageCallsIn(*function)) {
            const Parameter *image = imageParameterOf(*call, info);
            if (primitiveOf(*call) != Primitive::ReadImage || (image != nullptr && !image->isWritten))
                continue;
            call->addFnAttr(Attribute::get(entry.getContext(), seesWritesAttribute));
            if (image == nullptr && areWritesKnown)
                call->addFnAttr(Attribute::get(entry.getContext(), knownWritesAttribute));
        }
    }
}

std::vector<PtxImageUse> findImageUses(Function &entry, const backend::KernelInfo &info) {
    std::vector<PtxImageUse> uses;
    for (const CallInst *call : imageCallsIn(entry))
        if (const auto use = useOf(*call, info); use && !is_contained(uses, *use))
            uses.push_back(*use);
    if (alignTo(info.argumentBytes, alignof(PtxImageSlot)) + uses.size() * sizeof(PtxImageSlot) >
        ptxMaxArgumentBytes)
        uses.clear();
    return uses;
}

void useImageSlots(Function &direct, const backend::KernelInfo &info, ArrayRef<PtxImageUse> uses) {
    for (CallInst *original : imageCallsIn(direct)) {
        const auto use = useOf(*original, info);
        if (!use)
            continue;
        IRBuilder<> b(original);
        const auto member = [&](Type *type, size_t offset) -> Number {
            offset += (find(uses, *use) - uses.begin()) * sizeof(PtxImageSlot);
            return {
                b, b.CreateLoad(type, b.CreateConstInBoundsGEP1_64(b.getInt8Ty(), direct.getArg(2), offset))};
        };
        const ImageCall call(*original);
        const TextureInstructions instructions(b, call);
        constexpr size_t value = offsetof(PtxImageSlot, value);
        if (use->kind == PtxImageUse::Kind::Surface)
            instructions.storeFormatted(member(b.getInt64Ty(), value));
        else if (use->kind == PtxImageUse::Kind::Size)
            original->replaceAllUsesWith(member(b.getInt32Ty(), value).value());
        else
            original->replaceAllUsesWith(
                vectorOf(b, withAlpha(instructions.readTexture(member(b.getInt64Ty(), value)),
                                      member(b.getInt32Ty(), offsetof(PtxImageSlot, alpha)))));
        original->eraseFromParent();
    }
}

void markStencilLoops(Function &function) {
    constexpr uint64_t mostReads = 64, mostInstructions = 2048;
    if (none_of(instructions(function), readsTexture))
        return;
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    const TargetLibraryInfoImpl libraries(Triple(function.getParent()->getTargetTriple()));
    TargetLibraryInfo library(libraries);
    AssumptionCache assumptions(function);
    ScalarEvolution evolution(function, library, assumptions, dominators, loops);
    for (Loop *loop : loops.getLoopsInPreorder()) {
        // A branch inside, as the general code has, would keep the reads apart anyway.
        if (loop->getNumBlocks() != 1 || hasUnrollTransformation(loop) != TM_Unspecified)
            continue;
        const uint64_t rounds = evolution.getSmallConstantTripCount(loop);
        const uint64_t reads = rounds * count_if(*loop->getHeader(), readsTexture);
        if (reads != 0 && reads <= mostReads && rounds * loop->getHeader()->size() <= mostInstructions)
            addStringMetadataToLoop(loop, "llvm.loop.unroll.full", 1);
    }
}

void provideImagesInPtx(Module &module) {
    for (Function *function : definedFunctions(module))
        for (CallInst *call : imageCallsIn(*function))
            GeneralAccess(*call).emitInline();
}

} // namespace nadir::compiler
