#include "compiler/helper/ptx/compile.h"

#include "base/text.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/lowering/attributes.h"
#include "compiler/helper/lowering/builtins.h"
#include "compiler/helper/lowering/layout.h"
#include "compiler/helper/lowering/lowering.h"
#include "compiler/helper/ptx/steps.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Profilers show it, and know code by nothing else.
std::string nameEntry(StringRef kernel, uint64_t identity) {
    constexpr size_t longest = 200;
    std::string name(kernel.take_front(longest));
    std::ranges::replace_if(name, std::not_fn(isAlnum), '_');
    return text("{}{}_{:016x}", name.empty() || isDigit(name[0]) ? "_" : "", name, identity);
}

void annotate(Function &entry, StringRef key, uint32_t value) {
    LLVMContext &context = entry.getContext();
    entry.getParent()
        ->getOrInsertNamedMetadata("nvvm.annotations")
        ->addOperand(MDNode::get(
            context, {ValueAsMetadata::get(&entry), MDString::get(context, key),
                      ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value))}));
}

Function &declarePtxEntry(Module &module, const std::string &name, const backend::KernelInfo &info,
                          size_t imageSlots = 0) {
    IRBuilder<> b(module.getContext());
    const auto words = [&](size_t bytes) { return ArrayType::get(b.getInt64Ty(), bytes / sizeof(uint64_t)); };
    SmallVector<std::pair<Type *, size_t>> blocks{{words(sizeof(PtxLaunch)), alignof(PtxLaunch)}};
    if (info.argumentBytes != 0)
        blocks.emplace_back(ArrayType::get(b.getInt8Ty(), info.argumentBytes), argumentBlockAlignment);
    if (imageSlots != 0)
        blocks.emplace_back(words(imageSlots * sizeof(PtxImageSlot)), alignof(PtxImageSlot));
    const SmallVector<Type *> pointers(blocks.size(), b.getPtrTy());
    Function &entry = *Function::Create(FunctionType::get(b.getVoidTy(), pointers, false),
                                        GlobalValue::ExternalLinkage, name, module);
    entry.setDoesNotThrow();
    entry.setConvergent();
    entry.addFnAttr(kernelAttribute, info.name);
    for (Argument &block : entry.args()) {
        const auto [type, alignment] = blocks[block.getArgNo()];
        block.addAttr(Attribute::getWithByValType(b.getContext(), type));
        block.addAttr(Attribute::getWithAlignment(b.getContext(), Align(alignment)));
    }
    annotate(entry, "kernel", 1);
    // Any other kernel may have all the registers that it wants. The driver sees to its large groups.
    if (const auto &[x, y, z] = info.requiredGroupSize; x != 0)
        annotate(entry, "maxntidx", x * y * z);
    return entry;
}

Value *readArgument(IRBuilder<> &b, const Argument &original, const backend::Parameter &parameter,
                    Value *localMemory) {
    Value *slot = b.CreateConstInBoundsGEP1_32(b.getInt8Ty(), b.GetInsertBlock()->getParent()->getArg(1),
                                               parameter.offset);
    const Align alignment = commonAlignment(Align(argumentBlockAlignment), parameter.offset);
    if (parameter.kind == backend::Parameter::Kind::Local)
        return b.CreateInBoundsPtrAdd(
            localMemory, b.CreateZExt(b.CreateAlignedLoad(b.getInt32Ty(), slot, alignment), b.getInt64Ty()));
    if (!original.hasByValAttr())
        return b.CreateAlignedLoad(original.getType(), slot, alignment);
    AllocaInst *copy = b.CreateAlloca(original.getParamByValType());
    copy->setAlignment(std::max(copy->getAlign(), original.getParamAlign().valueOrOne()));
    b.CreateMemCpy(copy, copy->getAlign(), slot, alignment, parameter.size);
    return b.CreatePointerCast(copy, original.getType());
}

/// Moves the kernel's body into an entry, and completes `info`.
PtxKernel makePtxEntry(Function &original, const std::string &name, GlobalVariable &localMemory,
                       const Target::Limits &limits, backend::KernelInfo &info) {
    const auto uses = [&](std::initializer_list<Primitive> primitives) {
        return reaches(original,
                       [&](const Instruction &each) { return is_contained(primitives, primitiveOf(each)); });
    };
    PtxKernel kernel{.entry = name,
                     .hasOutput = uses({Primitive::Print, Primitive::FailAssertion, Primitive::ReportFault,
                                        Primitive::FaultSoFar}),
                     .isRecursive = uses({Primitive::StackIsFull})};
    readAttributes(original, limits, info);
    layOutArguments(original, info, limits.argumentBytes);
    info.subGroupSize = ptxWarpSize;
    Function &entry = declarePtxEntry(*original.getParent(), name, info);
    entry.splice(entry.end(), &original);
    IRBuilder<> b(&entry.getEntryBlock(), entry.getEntryBlock().begin());
    // Behind an instruction, so that it is not taken for one of the kernel's own variables.
    auto *start = cast<Instruction>(b.CreateFreeze(PoisonValue::get(localMemory.getType())));
    for (Argument &argument : original.args())
        argument.replaceAllUsesWith(readArgument(b, argument, info.parameters[argument.getArgNo()], start));
    placeLocalVariables(b, start, info, limits.localBytes);
    replaceInstruction(*start, &localMemory);
    original.eraseFromParent();
    return kernel;
}

/// Gives the kernel a direct entry, if it can have one.
void addDirectEntry(Module &module, PtxKernel &kernel, const backend::KernelInfo &info,
                    const Passes &passes) {
    Function &general = *module.getFunction(kernel.entry);
    prepareImageCalls(general, info, passes);
    // The driver sizes the stack by the general entry.
    if (!kernel.isRecursive)
        kernel.imageUses = findImageUses(general, info);
    if (kernel.imageUses.empty())
        return;
    Function &direct = declarePtxEntry(module, kernel.directEntry(), info, kernel.imageUses.size());
    ValueToValueMapTy copies;
    for (Argument &block : general.args())
        copies[&block] = direct.getArg(block.getArgNo());
    const AttributeList attributes = direct.getAttributes();
    SmallVector<ReturnInst *> returns;
    CloneFunctionInto(&direct, &general, copies, CloneFunctionChangeType::LocalChangesOnly, returns);
    direct.setAttributes(attributes);
    useImageSlots(direct, info, kernel.imageUses);
}

/// PTX's abs leaves the sign of a NaN, which shows where the result's bits are read.
void clearSignsOfMagnitudes(Function &function) {
    for (BitCastInst *bits : instructionsOf<BitCastInst>(function)) {
        Value *x = nullptr;
        if (!PatternMatch::match(bits->getOperand(0), PatternMatch::m_FAbs(PatternMatch::m_Value(x))))
            continue;
        IRBuilder<> b(bits);
        const unsigned width = x->getType()->getScalarSizeInBits();
        Value *whole = b.CreateBitCast(x, x->getType()->getWithNewType(b.getIntNTy(width)));
        bits->setOperand(0, b.CreateAnd(whole, APInt::getSignedMaxValue(width)));
    }
}

/// LLVM crashes on some comparisons of vectors of two. It also folds the extension of a long vector of reals
/// into its load, and then leaves the conversion out.
void splitVectors(Function &function) {
    for (Instruction *whole : instructionsOf<Instruction>(function)) {
        if (!isa<CmpInst, FPExtInst>(whole) || !whole->getType()->isVectorTy())
            continue;
        IRBuilder<> b(whole);
        replaceInstruction(*whole, buildElements(b, whole->getType(), [&](unsigned i) {
            Value *first = b.CreateExtractElement(whole->getOperand(0), i);
            if (const auto *comparison = dyn_cast<CmpInst>(whole))
                return b.CreateCmp(comparison->getPredicate(), first,
                                   b.CreateExtractElement(whole->getOperand(1), i));
            return b.CreateFPExt(first, whole->getType()->getScalarType());
        }));
    }
}

/// A loop's counting takes slots from its arithmetic, and NVIDIA's assembler leaves unrolling to compilers.
void unrollShortLoops(Module &module, const Passes &passes) {
    setLlvmOption("unroll-partial-threshold", "200");
    // Where a warp's threads go round different numbers of times, it pays for the longest rest.
    setLlvmOption("unroll-max-count", "4");
    for_each(module, markStencilLoops);
    passes.run(module,
               "function(loop-unroll<O3;runtime;partial>,instcombine<no-verify-fixpoint>,simplifycfg)");
}

/// NVPTX's intrinsics for barriers are convergent, so whatever may lead to one must be too. LLVM clears the
/// mark where it is not needed.
void providePtxPrimitives(Module &module, const Target &target) {
    for (Function *function : definedFunctions(module)) {
        function->setConvergent();
        target.providePrimitives(*function);
    }
}

} // namespace

void addPtxPasses(PtxTarget &target) {
    Pipeline &pipeline = target.pipeline();
    const Passes &passes = target.passes();
    pipeline.add("replace-remainders", replaceRemainders);
    pipeline.add("provide-images", provideImagesInPtx);
    pipeline.add("warp-masks", [&](Module &module) { computeWarpMasks(module, passes); });
    pipeline.add("provide-primitives", [&](Module &module) { providePtxPrimitives(module, target); });
    pipeline.add("optimize", [&](Module &module) {
        if (!target.options().optimize) {
            passes.run(module, "function(sroa,simplifycfg,adce),globaldce");
            return;
        }
        passes.optimize(module);
        unrollShortLoops(module, passes);
    });
    pipeline.add("clear-signs", [](Module &module) { for_each(module, clearSignsOfMagnitudes); });
    pipeline.add("split-vectors", [](Module &module) { for_each(module, splitVectors); });
    pipeline.add("keep-subnormal-sums", [](Module &module) { for_each(module, keepSubnormalSums); });
    pipeline.add("doubt-reconvergence", [&](Module &module) { doubtReconvergence(module, passes); });
    pipeline.add("keep-choices-whole", [](Module &module) { for_each(module, keepChoicesWhole); });
    pipeline.add("adapt-memory", adaptMemoryToPtx);
}

PtxModule compileToPtx(const Request &request, const PtxTarget &target, const std::string &translator) {
    LLVMContext context;
    Program program = combine(request, translator, target.machine(), context);
    PtxModule result{.program = std::move(program.info)};
    Module &module = *program.module;
    StripDebugInfo(module);
    target.pipeline().run(program.module, "replace-remainders");
    target.pipeline().run(program.module, loweringPipeline);

    auto *localMemory = new GlobalVariable(module, ArrayType::get(Type::getInt8Ty(context), 0), false,
                                           GlobalValue::ExternalLinkage, nullptr, "local_memory", nullptr,
                                           GlobalValue::NotThreadLocal, LocalSpace);
    localMemory->setAlignment(Align(1024));
    const uint64_t identity = xxh3_64bits(encode(request));
    for (const auto [position, kernel] : enumerate(program.kernels))
        result.kernels.push_back(makePtxEntry(*kernel.function, nameEntry(kernel.name, identity + position),
                                              *localMemory, target.limits(),
                                              result.program.kernels[position]));
    if (request.linking)
        placePtxVariables(program, request);
    else
        result.variables = definePtxVariables(program, result.program.imports);
    for (auto [kernel, info] : zip(result.kernels, result.program.kernels))
        addDirectEntry(module, kernel, info, target.passes());
    target.pipeline().run(program.module,
                          "provide-images,settle-convergence,warp-masks,provide-primitives,optimize");
    for (auto [kernel, info] : zip(result.kernels, result.program.kernels))
        measurePrivateVariables(*module.getFunction(kernel.entry), info, target.limits().privateBytes);
    target.pipeline().run(
        program.module,
        "clear-signs,split-vectors,keep-subnormal-sums,doubt-reconvergence,keep-choices-whole,adapt-memory");
    result.text = target.emit(module);
    return result;
}

} // namespace nadir::compiler
