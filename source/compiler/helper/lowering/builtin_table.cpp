#include "compiler/helper/lowering/builtin_table.h"

#include <llvm/ADT/StringExtras.h>
#include <spirv/unified1/spirv.hpp>

namespace nadir::compiler {
namespace {

using namespace llvm;
using Meeting = BuiltinKind::Meeting;

constexpr auto builtinKinds = std::to_array<BuiltinKind>({
    {"BuiltInLocalInvocationId BuiltInWorkgroupId BuiltInWorkgroupSize BuiltInEnqueuedWorkgroupSize "
     "BuiltInNumWorkgroups BuiltInGlobalSize BuiltInGlobalInvocationId BuiltInGlobalOffset",
     lowerWorkItemQuery, 1},
    {"BuiltInLocalInvocationIndex BuiltInGlobalLinearId BuiltInWorkDim", lowerWorkItemQuery},
    {"BuiltInSubgroupMaxSize BuiltInSubgroupId BuiltInSubgroupLocalInvocationId BuiltInNumSubgroups "
     "BuiltInNumEnqueuedSubgroups BuiltInSubgroupSize",
     lowerWorkItemQuery, 0, Meeting::SeesSubGroup},
    {"BuiltInSubgroupEqMask BuiltInSubgroupGeMask BuiltInSubgroupGtMask BuiltInSubgroupLeMask "
     "BuiltInSubgroupLtMask",
     lowerSubGroupOperation, 0, Meeting::SeesSubGroup},

    {"ControlBarrier ControlBarrierWaitINTEL", lowerControlBarrier, 3, Meeting::Scope, 0b1},
    {"ControlBarrierArriveINTEL", lowerBarrierArrival, 3},
    {"MemoryBarrier", lowerMemoryBarrier, 2, Meeting::ActiveInScope},
    {"AtomicLoad AtomicFlagClear AtomicFlagTestAndSet AtomicIIncrement AtomicIDecrement", lowerAtomic, 3},
    {"AtomicStore AtomicExchange AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd "
     "AtomicOr AtomicXor AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT",
     lowerAtomic, 4},
    {"AtomicCompareExchange AtomicCompareExchangeWeak", lowerAtomic, 6},
    {"ReadClock", lowerClock},

    {"GroupAll GroupAny", lowerGroupOperation, 2, Meeting::Scope, 0b1},
    {"GroupBroadcast", lowerGroupOperation, 3, Meeting::Scope, 0b1},
    {"GroupIAdd GroupFAdd GroupSMin GroupUMin GroupFMin GroupSMax GroupUMax GroupFMax GroupIMul GroupFMul "
     "GroupBitwiseAnd GroupBitwiseOr GroupBitwiseXor GroupLogicalAnd GroupLogicalOr GroupLogicalXor",
     lowerGroupOperation, 3, Meeting::Scope, 0b11},
    {"GroupNonUniformAll GroupNonUniformAny", lowerGroupOperation, 2, Meeting::Active, 0b1},
    {"GroupNonUniformBroadcast", lowerGroupOperation, 3, Meeting::Active, 0b1},
    {"GroupNonUniformIAdd GroupNonUniformFAdd GroupNonUniformIMul GroupNonUniformFMul GroupNonUniformSMin "
     "GroupNonUniformUMin GroupNonUniformFMin GroupNonUniformSMax GroupNonUniformUMax GroupNonUniformFMax "
     "GroupNonUniformBitwiseAnd GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor GroupNonUniformLogicalAnd "
     "GroupNonUniformLogicalOr GroupNonUniformLogicalXor",
     lowerGroupOperation, 3, Meeting::Active, 0b1011},
    {"GroupNonUniformElect", lowerSubGroupOperation, 1, Meeting::Active, 0b1},
    {"GroupNonUniformBallot GroupNonUniformAllEqual GroupNonUniformBroadcastFirst", lowerSubGroupOperation, 2,
     Meeting::Active, 0b1},
    {"GroupNonUniformInverseBallot GroupNonUniformBallotBitExtract GroupNonUniformBallotFindLSB "
     "GroupNonUniformBallotFindMSB",
     lowerSubGroupOperation, 2, Meeting::SeesSubGroup, 0b1},
    {"GroupNonUniformBallotBitCount", lowerSubGroupOperation, 3, Meeting::SeesSubGroup, 0b11},
    // SYCL's shuffles are these, and it requires the whole sub-group for them.
    {"GroupNonUniformShuffle GroupNonUniformShuffleXor GroupNonUniformShuffleUp GroupNonUniformShuffleDown "
     "GroupNonUniformRotate",
     lowerSubGroupOperation, 3, Meeting::SubGroup, 0b1},
    {"SubgroupShuffleINTEL SubgroupShuffleXorINTEL SubgroupShuffleUpINTEL SubgroupShuffleDownINTEL",
     lowerSubGroupOperation, 2, Meeting::SubGroup},
    {"SubgroupBlockReadINTEL SubgroupBlockWriteINTEL", lowerSubGroupOperation, 1, Meeting::SeesSubGroup},

    {"GroupAsyncCopy", lowerAsyncCopy, 5, Meeting::ActiveInScope, 0b1},
    {"GroupWaitEvents", lowerWaitForCopies, 1, Meeting::Scope, 0b1},
    {"GenericCastToPtr GenericCastToPtrExplicit GenericPtrMemSemantics", lowerGenericPointer, 1},

    {"ConvertFToS ConvertFToU ConvertSToF ConvertUToF FConvert SConvert UConvert SatConvertSToU "
     "SatConvertUToS "
     "ConvertFToBF16INTEL ConvertBF16ToFINTEL",
     lowerConversion, 1},
    {"IsNan IsInf IsFinite IsNormal SignBitSet Any All BitCount", lowerRelational, 1},
    {"LessOrGreater Dot", lowerRelational, 2},
    {"ocl_select ocl_bitselect", lowerRelational, 3},
    {"BitReverse", lowerInteger, 1},
    {"IAddCarry ISubBorrow UMulExtended SMulExtended SDot UDot SUDot", lowerInteger, 2},
    {"BitFieldInsert BitFieldSExtract BitFieldUExtract SDotAccSat UDotAccSat SUDotAccSat", lowerInteger, 3},
    {"ocl_vloadn ocl_vload_half ocl_vload_halfn ocl_vloada_halfn ocl_shuffle ocl_prefetch", lowerVectorData,
     2},
    {"ocl_vstoren ocl_vstore_half ocl_vstore_halfn ocl_vstorea_halfn ocl_shuffle2", lowerVectorData, 3},
    {"ocl_vstore_half_r ocl_vstore_halfn_r ocl_vstorea_halfn_r", lowerVectorData, 4, Meeting::Nobody, 0b1000},

    {"ConstantSampler Image SampledImage ConvertHandleToImageINTEL ConvertHandleToSampledImageINTEL",
     lowerImageHandle, 1},
    {"ImageRead ImageSampleExplicitLod", lowerImageAccess, 2},
    {"ImageWrite", lowerImageAccess, 3},
    {"ImageQuerySize ImageQuerySizeLod ImageQueryOrder ImageQueryFormat ImageQueryLevels", lowerImageQuery,
     1},

    {"ocl_printf", lowerPrint, 1},
    // These two stand for functions of SYCL's device library.
    {"AssertionFailure", lowerFailedAssertion, 10},
    {"ExitWorkItem", lowerExit},
});

/// The rest of OpenCL.std. The library's own symbols are the list of those.
constexpr BuiltinKind libraryFunctionKind{"", nullptr, 1};

bool hasSubGroupScope(const CallInst &call) {
    const auto *scope = call.arg_empty() ? nullptr : dyn_cast<ConstantInt>(call.getArgOperand(0));
    return scope != nullptr && scope->equalsInt(spv::ScopeSubgroup);
}

} // namespace

Company BuiltinKind::companyIn(const CallInst &call) const {
    switch (meeting) {
    case Meeting::Nobody:
    case Meeting::SeesSubGroup:
        return Alone;
    case Meeting::Active:
    case Meeting::ActiveInScope:
        return ActiveLanes;
    case Meeting::SubGroup:
        return WholeSubGroup;
    case Meeting::Scope:
        break;
    }
    return hasSubGroupScope(call) ? WholeSubGroup : WholeGroup;
}

bool BuiltinKind::namesSubGroups(const CallInst &call) const {
    return meeting == Meeting::Scope || meeting == Meeting::ActiveInScope ? hasSubGroupScope(call)
                                                                          : meeting != Meeting::Nobody;
}

bool BuiltinKind::lacksConstant(const CallInst &call) const {
    return any_of(call.args(), [&](const Use &operand) {
        return operand.getOperandNo() < 8 && (constants >> operand.getOperandNo() & 1) != 0 &&
               !isa<Constant>(operand);
    });
}

std::string builtinName(const GlobalValue &value) {
    StringRef symbol = value.getName();
    if (symbol.consume_front("llvm.")) {
        symbol = symbol.split('.').first;
        const bool inLibrary = is_contained({"acos", "asin", "atan", "cos", "cosh", "exp", "exp10", "exp2",
                                             "log", "log10", "log2", "pow", "sin", "sinh", "tan", "tanh"},
                                            symbol);
        return inLibrary ? "ocl_" + symbol.str() : "";
    }
    if (size_t length = 0; symbol.consume_front("_Z") && !symbol.consumeInteger(10, length))
        symbol = symbol.take_front(length);
    return symbol.consume_front("__spirv_") ? symbol.str() : "";
}

const BuiltinKind *findBuiltin(StringRef name) {
    static const StringMap<const BuiltinKind *> byName = [] {
        StringMap<const BuiltinKind *> kinds;
        for (const BuiltinKind &kind : builtinKinds)
            for (const StringRef each : llvm::split(kind.names, ' '))
                kinds[each] = &kind;
        return kinds;
    }();
    const bool isExtended = name.starts_with("ocl_");
    name = name.split(isExtended ? "_R" : "_").first;
    name.consume_back("KHR");
    const BuiltinKind *kind = byName.lookup(name);
    return kind == nullptr && isExtended ? &libraryFunctionKind : kind;
}

} // namespace nadir::compiler
