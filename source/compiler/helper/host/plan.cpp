#include "compiler/helper/host/plan.h"

#include <llvm/IR/Constants.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

template <class AnyPlan, class Visit>
void forEachField(AnyPlan &plan, Visit visit) {
    visit("nadir.shape", plan.shape.kind);
    visit("nadir.size_x", plan.shape.groupSize[0]);
    visit("nadir.size_y", plan.shape.groupSize[1]);
    visit("nadir.size_z", plan.shape.groupSize[2]);
    visit("nadir.fixed_lanes", plan.fixedLanes);
    for (size_t dimension = 0; dimension < 3; ++dimension) {
        const std::string name = std::string("_") + "xyz"[dimension];
        visit("nadir.count" + name, plan.groupCount[dimension]);
        visit("nadir.first" + name, plan.groups.first[dimension]);
        visit("nadir.end" + name, plan.groups.end[dimension]);
    }
    visit("nadir.asked_lanes", plan.variant.lanes);
    visit("nadir.interior", plan.variant.isInterior);
    visit("nadir.loads_each_lane", plan.variant.avoidsGathers);
    visit("nadir.prefetches", plan.variant.prefetches);
    visit("nadir.strides_by_grid", plan.stridesByGrid);
    visit("nadir.merged", plan.merged);
    visit("nadir.layout", plan.layout.kind);
    visit("nadir.lanes", plan.layout.lanes);
    visit("nadir.columns_first", plan.columnsFirst);
    visit("nadir.streamed_bytes", plan.streamedBytes);
    visit("nadir.defers_adds", plan.defersAdds);
    visit("nadir.barriers", plan.barriers);
    visit("nadir.in_step", plan.inStep);
    visit("nadir.group_words", plan.groupWords);
    visit("nadir.frame_bytes", plan.frameBytes);
}

} // namespace

Plan Plan::of(const Module &module) {
    Plan plan;
    forEachField(plan, [&]<class Field>(StringRef name, Field &field) {
        if (const auto *value = mdconst::dyn_extract_or_null<ConstantInt>(module.getModuleFlag(name)))
            field = static_cast<Field>(value->getZExtValue());
    });
    return plan;
}

void Plan::storeIn(Module &module) const {
    forEachField(*this, [&](StringRef name, auto field) {
        module.setModuleFlag(Module::Override, name,
                             ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(module.getContext()),
                                                                      static_cast<uint64_t>(field))));
    });
}

} // namespace nadir::compiler
