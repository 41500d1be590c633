#include "compiler/helper/ptx/compile.h"

#include "compiler/helper/lowering/attributes.h"
#include "compiler/helper/lowering/layout.h"
#include "compiler/helper/ptx/steps.h"
#include "compiler/helper/reject.h"
#include "compiler/tools.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/xxhash.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

std::unique_ptr<TargetMachine> createPtxMachine(std::string_view target, const Options &options) {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    constexpr const char *triple = "nvptx64-nvidia-cuda";
    std::string error;
    return std::unique_ptr<TargetMachine>(
        TargetRegistry::lookupTarget(triple, error)
            ->createTargetMachine(triple, target, "+ptx78", {}, std::nullopt, std::nullopt,
                                  options.optimize ? CodeGenOptLevel::Aggressive : CodeGenOptLevel::Less));
}

void checkPtxRequirements(const backend::KernelInfo &info) {
    const auto &[x, y, z] = info.requiredGroupSize;
    const uint64_t items = SaturatingMultiply<uint64_t>(uint64_t{x} * y, z);
    if (info.requiredGroupSize != backend::Extent{} && (items == 0 || items > ptxMaxGroupSize))
        reject("kernel {} requires a group of {} x {} x {}; a group has from 1 to {} work-items",
               quote(info.name), x, y, z, ptxMaxGroupSize);
    if (info.requiredSubGroupSize != 0 && info.requiredSubGroupSize != ptxWarpSize)
        reject("kernel {} requires sub-groups of {}; the device has {}", quote(info.name),
               info.requiredSubGroupSize, ptxWarpSize);
}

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

Function &declarePtxEntry(Module &module, const std::string &name, const backend::KernelInfo &info) {
    IRBuilder<> b(module.getContext());
    const SmallVector<Type *> pointers(info.argumentBytes != 0 ? 2 : 1, b.getPtrTy());
    Function &entry = *Function::Create(FunctionType::get(b.getVoidTy(), pointers, false),
                                        GlobalValue::ExternalLinkage, name, module);
    entry.setDoesNotThrow();
    entry.setConvergent();
    for (Argument &block : entry.args()) {
        const bool isLaunch = block.getArgNo() == 0;
        block.addAttr(Attribute::getWithByValType(
            b.getContext(),
            ArrayType::get(b.getInt8Ty(), isLaunch ? sizeof(PtxLaunch) : info.argumentBytes)));
        block.addAttr(Attribute::getWithAlignment(
            b.getContext(), Align(isLaunch ? alignof(PtxLaunch) : argumentBlockAlignment)));
    }
    annotate(entry, "kernel", 1);
    // ptxas then takes few enough registers for the largest group, which core promises to every kernel.
    const auto &[x, y, z] = info.requiredGroupSize;
    annotate(entry, "maxntidx", x != 0 ? x * y * z : ptxMaxGroupSize);
    return entry;
}

Value *readArgument(IRBuilder<> &b, const Argument &original, const backend::Parameter &parameter,
                    Value *localMemory) {
    Value *slot = b.CreateConstInBoundsGEP1_32(b.getInt8Ty(), b.GetInsertBlock()->getParent()->getArg(1),
                                               parameter.offset);
    const Align alignment(argumentBlockAlignment);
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
                       backend::KernelInfo &info) {
    readAttributes(original, info);
    checkPtxRequirements(info);
    layOutArguments(original, info, ptxMaxArgumentBytes);
    info.subGroupSize = ptxWarpSize;
    Function &entry = declarePtxEntry(*original.getParent(), name, info);
    entry.splice(entry.end(), &original);
    IRBuilder<> b(&entry.getEntryBlock(), entry.getEntryBlock().begin());
    // Behind an instruction, so that it is not taken for one of the kernel's own variables.
    auto *start = cast<Instruction>(b.CreateFreeze(PoisonValue::get(localMemory.getType())));
    for (Argument &argument : original.args())
        argument.replaceAllUsesWith(readArgument(b, argument, info.parameters[argument.getArgNo()], start));
    placeLocalVariables(b, start, info, ptxMaxLocalBytes);
    replaceInstruction(*start, &localMemory);
    original.eraseFromParent();
    return {name, providePtxPrimitives(entry, entry.getArg(0))};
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

/// A loop's counting takes slots from its arithmetic, and NVIDIA's assembler leaves unrolling to compilers.
void unrollShortLoops(Module &module, const Passes &passes) {
    setLlvmOption("unroll-partial-threshold", "200");
    // Where a warp's threads go round different numbers of times, it pays for the longest rest.
    setLlvmOption("unroll-max-count", "4");
    passes.run(module,
               "function(loop-unroll<O3;runtime;partial>,instcombine<no-verify-fixpoint>,simplifycfg)");
}

std::string emitPtx(Module &module, TargetMachine &machine) {
    if (verifyModule(module, &errs()))
        reject("internal error: the module was compiled to invalid code");
    SmallString<0> ptx;
    raw_svector_ostream stream(ptx);
    legacy::PassManager manager;
    machine.addPassesToEmitFile(manager, stream, nullptr, CodeGenFileType::AssemblyFile);
    manager.run(module);
    return std::string(ptx);
}

} // namespace

PtxModule compileToPtx(const Request &request, std::string_view target, const std::string &translator) {
    const auto machine = createPtxMachine(target, request.options);
    const Passes passes(*machine);
    LLVMContext context;
    Program program = combine(request, translator, machine->createDataLayout(), context);
    PtxModule result{.program = std::move(program.info)};
    Module &module = *program.module;
    module.setTargetTriple(machine->getTargetTriple().str());
    StripDebugInfo(module);
    lowerForPtx(program, passes, request.options,
                std::filesystem::path(translator).replace_filename(libdeviceName));

    auto *localMemory = new GlobalVariable(module, ArrayType::get(Type::getInt8Ty(context), 0), false,
                                           GlobalValue::ExternalLinkage, nullptr, "local_memory", nullptr,
                                           GlobalValue::NotThreadLocal, LocalSpace);
    localMemory->setAlignment(Align(1024));
    const uint64_t identity = xxh3_64bits(encode(request));
    for (const auto [position, kernel] : enumerate(program.kernels))
        result.kernels.push_back(makePtxEntry(*kernel.function, nameEntry(kernel.name, identity + position),
                                              *localMemory, result.program.kernels[position]));
    if (request.linking)
        placePtxVariables(program, request);
    else
        result.variables = definePtxVariables(program, result.program.imports);
    if (request.options.optimize) {
        passes.optimize(module);
        unrollShortLoops(module, passes);
    } else {
        passes.run(module, "function(sroa,simplifycfg,adce),globaldce");
    }
    for (auto [kernel, info] : zip(result.kernels, result.program.kernels))
        measurePrivateVariables(*module.getFunction(kernel.entry), info, ptxMaxPrivateBytes);
    for (Function &function : module)
        clearSignsOfMagnitudes(function);
    adaptMemoryToPtx(module);
    result.text = emitPtx(module, *machine);
    return result;
}

} // namespace nadir::compiler
