#include "compiler/helper/lowering/library.h"

#include "compiler/helper/reject.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>

asm(".pushsection .rodata\n"
    ".balign 16\n"
    "libraryBitcodeStart:\n"
    ".incbin \"" NADIR_LIBRARY_BITCODE "\"\n"
    "libraryBitcodeEnd:\n"
    ".popsection");
extern "C" const char libraryBitcodeStart[], libraryBitcodeEnd[];

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Half precision is computed in single.
Value *widenHalf(IRBuilder<> &b, Value *value) {
    Type *type = value->getType();
    return type->getScalarType()->isHalfTy() ? b.CreateFPExt(value, type->getWithNewType(b.getFloatTy()))
                                             : value;
}

Value *narrowTo(IRBuilder<> &b, Value *value, Type *type) {
    return type->getScalarType()->isHalfTy() ? b.CreateFPTrunc(value, type) : value;
}

/// For an argument such as NaN or infinity, libclc converts it to an index, reads its table there, and then
/// discards what it read. A GPU lets that pass; a CPU may fault.
void keepWithinTables(Function &function) {
    for (CastInst *conversion : instructionsOf<CastInst>(function)) {
        if (!isa<FPToSIInst, FPToUIInst>(conversion))
            continue;
        Value *frozen = IRBuilder<>(conversion->getNextNode()).CreateFreeze(conversion);
        conversion->replaceUsesWithIf(frozen, [&](const Use &use) { return use.getUser() != frozen; });
    }
    const DataLayout &layout = function.getDataLayout();
    for (GetElementPtrInst *address : instructionsOf<GetElementPtrInst>(function)) {
        const auto *table = dyn_cast<GlobalVariable>(address->getPointerOperand());
        if (table == nullptr)
            continue;
        const uint64_t step = layout.getTypeAllocSize(address->getResultElementType());
        uint64_t reach = step;
        for (User *user : address->users()) {
            if (auto *load = dyn_cast<LoadInst>(user)) {
                reach = std::max<uint64_t>(reach, layout.getTypeStoreSize(load->getType()));
                // It reads vectors from any byte of a table.
                load->setAlignment(
                    std::min(load->getAlign(), commonAlignment(table->getAlign().valueOrOne(), step)));
            }
        }
        const uint64_t last = (layout.getTypeAllocSize(table->getValueType()) - reach) / step;
        Use &index = address->getOperandUse(address->getNumIndices());
        IRBuilder<> b(address);
        Value *narrow = b.CreateFreeze(b.CreateSExtOrTrunc(index, b.getInt32Ty()));
        index =
            b.CreateZExt(b.CreateBinaryIntrinsic(Intrinsic::umin, narrow, b.getInt32(last)), b.getInt64Ty());
    }
}

} // namespace

Library::Library(Module &module, DeviceMath deviceMath)
    : module_(module),
      deviceMath_(deviceMath),
      library_(cantFail(getLazyBitcodeModule(
          {StringRef(libraryBitcodeStart, static_cast<size_t>(libraryBitcodeEnd - libraryBitcodeStart)),
           "library"},
          module.getContext()))) {
    library_->setTargetTriple(module.getTargetTriple());
    library_->setDataLayout(module.getDataLayout());
}

const Function *Library::find(StringRef operation, Type *type) const {
    const auto withBits = [&](unsigned bits) {
        return library_->getFunction(text("nadir_{}_{}{}{}", operation.str(),
                                          type->isFPOrFPVectorTy() ? 'f' : 'i', bits,
                                          type->isVectorTy() ? text("x{}", elementCount(type)) : ""));
    };
    const Function *exact = withBits(type->getScalarSizeInBits());
    return exact == nullptr && type->getScalarType()->isHalfTy() ? withBits(32) : exact;
}

Value *Library::call(IRBuilder<> &builder, const Function &function, ArrayRef<Value *> arguments,
                     Type *result) {
    SmallVector<Value *> widened;
    for (Value *argument : arguments)
        widened.push_back(widenHalf(builder, argument));
    const FunctionCallee callee = module_.getOrInsertFunction(function.getName(), function.getFunctionType());
    return narrowTo(builder, builder.CreateCall(callee, widened), result);
}

Value *Library::lower(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    StringRef operation = builtin.name;
    if (!operation.consume_front("ocl_") || builtin.call.arg_empty())
        return nullptr;
    // The half_ and fast_ forms have limits and special cases, which the hardware's approximations miss.
    const bool mayBeRough = operation.consume_front("native_");
    if (!operation.consume_front("half_"))
        operation.consume_front("fast_");
    operation = operation.split("_R").first;

    // These only move a bit. Widening a half could lose the sign of a NaN.
    if (operation == "fabs")
        return b.CreateUnaryIntrinsic(Intrinsic::fabs, builtin.argument(0));
    if (operation == "copysign")
        return b.CreateCopySign(builtin.argument(0), builtin.argument(1));

    Type *firstType = builtin.argument(0)->getType();
    const SmallVector<Value *> arguments(builtin.call.args());
    if (const Function *geometric = firstType->isVectorTy() ? find(operation, firstType) : nullptr)
        return call(b, *geometric, arguments, builtin.type());
    const Function *function = find(operation, firstType->getScalarType());
    if (function == nullptr)
        return nullptr;

    return buildElements(b, builtin.type(), [&](unsigned index) {
        Type *resultType = builtin.type()->getScalarType();
        SmallVector<Value *> elements;
        for (Value *argument : arguments)
            elements.push_back(widenHalf(b, elementOf(b, argument, index)));
        // The library's own code lets the optimizer work constants out.
        if (Value *quick = all_of(elements, IsaPred<Constant>)
                               ? nullptr
                               : deviceMath_(b, operation, elements, mayBeRough))
            return narrowTo(b, quick, resultType);
        if (!arguments.back()->getType()->isPointerTy())
            return call(b, *function, elements, resultType);

        // A second result, for any address space. The library writes it to private memory.
        const bool isInteger = operation == "frexp" || operation == "lgamma_r" || operation == "remquo";
        Type *storedType = isInteger ? b.getInt32Ty() : resultType;
        Type *libraryType = isInteger ? storedType : function->getReturnType();
        elements.back() = newPrivateVariable(b, libraryType);
        Value *sine = operation == "sincos" ? deviceMath_(b, "sin", elements.front(), false) : nullptr;
        if (sine != nullptr)
            b.CreateStore(deviceMath_(b, "cos", elements.front(), false), elements.back());
        Value *result =
            sine != nullptr ? narrowTo(b, sine, resultType) : call(b, *function, elements, resultType);
        b.CreateStore(narrowTo(b, b.CreateLoad(libraryType, elements.back()), storedType),
                      b.CreateConstGEP1_32(storedType, arguments.back(), index));
        return result;
    });
}

void Library::link() {
    const auto internalize = [](Module &module, const StringSet<> &names) {
        for (const auto &name : names) {
            GlobalValue *value = module.getNamedValue(name.getKey());
            if (value->isDeclaration())
                continue;
            value->setLinkage(GlobalValue::InternalLinkage);
            if (auto *function = dyn_cast<Function>(value)) {
                // Its attributes are for the target that libclc was built for.
                function->setAttributes({});
                function->addFnAttr(Attribute::AlwaysInline);
                keepWithinTables(*function);
            }
        }
    };
    if (Linker::linkModules(module_, std::move(library_), Linker::LinkOnlyNeeded, internalize))
        reject("the module clashes with the library of built-in functions");
}

} // namespace nadir::compiler
