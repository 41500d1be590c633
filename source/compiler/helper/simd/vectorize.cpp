// Functions and their calls: what each parameter's shape is, and how it is passed.

#include "compiler/helper/simd/vectorize.h"

#include "compiler/helper/functions.h"
#include "compiler/helper/simd/widen.h"

#include <llvm/IR/InstIterator.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

using Analyses = DenseMap<const Function *, std::unique_ptr<Divergence>>;

/// A parameter has the shape that all its arguments share, so uniform values and the addresses of private
/// variables stay scalar through calls. Shapes only ever get worse, so this ends.
Analyses inferShapes(Function &kernel, VectorFunctions &functions, unsigned lanes) {
    const Argument *lane = parameterWith(kernel, laneAttribute);
    for (const Argument &parameter : kernel.args())
        functions[&kernel].parameters.push_back(Shape::linear(&parameter == lane ? 1 : 0));
    Analyses analyses;
    Functions stale;
    for (stale.insert(&kernel); !stale.empty();) {
        Function *caller = stale.pop_back_val();
        const auto &divergence = analyses[caller] =
            std::make_unique<Divergence>(*caller, functions[caller].parameters, lanes);
        for (const Instruction &call : instructions(*caller)) {
            Function *callee = definedCallee(call);
            if (callee == nullptr)
                continue;
            if (!functions.contains(callee))
                stale.insert(callee);
            SmallVector<Shape> &shapes = functions[callee].parameters;
            shapes.resize(callee->arg_size());
            for (const auto [argument, shape] : zip_equal(cast<CallInst>(call).args(), shapes)) {
                const Shape given = divergence->shapeOf(argument);
                const Shape common = shape.meet(given.isExact() ? given : Shape::varying());
                if (std::exchange(shape, common) != common)
                    stale.insert(callee);
            }
        }
    }
    return analyses;
}

Function &declareVectorFunction(Function &scalar, ArrayRef<Shape> shapes, unsigned lanes) {
    LLVMContext &context = scalar.getContext();
    const auto appendLeaves = [&](SmallVectorImpl<Type *> &types, Type *type) {
        for (const Leaf &leaf : leavesOf(type, scalar.getDataLayout()))
            types.push_back(FixedVectorType::get(leaf.type, lanes));
    };
    SmallVector<Type *> parameters;
    SmallVector<AttributeSet> attributes;
    for (const auto [parameter, shape] : zip_equal(scalar.args(), shapes)) {
        if (shape.isExact())
            parameters.push_back(parameter.getType());
        else
            appendLeaves(parameters, parameter.getType());
        attributes.resize(parameters.size(), shape.isExact()
                                                 ? scalar.getAttributes().getParamAttrs(parameter.getArgNo())
                                                 : AttributeSet());
    }
    Type *result = scalar.getReturnType();
    if (!isKernel(scalar)) {
        parameters.push_back(FixedVectorType::get(Type::getInt1Ty(context), lanes));
        SmallVector<Type *> leaves;
        appendLeaves(leaves, result);
        result = leaves.empty() ? Type::getVoidTy(context) : StructType::get(context, leaves);
    }
    Function &vector = *Function::Create(FunctionType::get(result, parameters, false), scalar.getLinkage(),
                                         "", scalar.getParent());
    vector.takeName(&scalar);
    vector.setAttributes(AttributeList::get(context, scalar.getAttributes().getFnAttrs(), {}, attributes));
    return vector;
}

} // namespace

Leaves widenCall(Lanes &lanes, CallInst &call) {
    const VectorFunction &callee = lanes.formOf(call.getCalledFunction());
    SmallVector<Value *> arguments;
    for (const auto [argument, shape] : zip_equal(call.args(), callee.parameters))
        if (shape.isExact())
            arguments.push_back(lanes.base(argument));
        else
            arguments.append(lanes.leaves(argument));
    arguments.push_back(lanes.mask());
    Value *result = lanes.builder().CreateCall(callee.function, arguments);
    Leaves leaves;
    for (unsigned leaf = 0; leaf < result->getType()->getNumContainedTypes(); ++leaf)
        leaves.push_back(lanes.builder().CreateExtractValue(result, leaf));
    return leaves;
}

void vectorize(Module &module, const SimdTarget &target) {
    const Functions scalars = definedFunctions(module);
    VectorFunctions functions;
    const Analyses analyses = inferShapes(kernelOf(module), functions, target.lanes);
    for (auto &[scalar, vector] : functions)
        vector.function = &declareVectorFunction(*scalar, vector.parameters, target.lanes);
    for (const auto &[scalar, vector] : functions) {
        Lanes lanes(*scalar, functions, *analyses.find(scalar)->second, target);
        emitBody(lanes);
    }
    for_each(scalars, std::mem_fn(&Function::dropAllReferences));
    for_each(scalars, std::mem_fn(&Function::eraseFromParent));
}

} // namespace nadir::compiler
