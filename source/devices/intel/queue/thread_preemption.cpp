#include "devices/intel/queue/thread_preemption.h"

#include "base/log.h"
#include "compiler/system_routine.h"
#include "devices/intel/gpu.h"
#include "devices/intel/kernels/facts.h"

#include <cstring>

namespace nadir::intel {
namespace {

compiler::SystemRoutine::Target routineTargetOf(const Gpu &gpu) {
    const kernels::Facts &facts = kernels::factsOf(gpu.hardware());
    const Generation &generation = facts.generation;
    // The routine saves local memory, whose size Intel's driver takes from the firmware where that says it.
    const uint32_t localKib = gpu.connection().readLocalKibPerSubSlice();
    return {.productFamily = facts.productFamily,
            .coreFamily = generation.core.family,
            .ipVersion = gpu.hardware().product.ipVersion,
            .slices = kernels::divideUp(facts.subSlices, generation.subSlicesPerSlice),
            .subSlices = facts.subSlices,
            .localKibPerSubSlice = localKib != 0 ? localKib : generation.localMemoryBytes / 1024};
}

void logPreemptionBetweenGroups(const Error &reason) {
    log(LogLevel::Info, text("kernels can be preempted only between groups: {}", reason.what()));
}

} // namespace

ThreadPreemption::ThreadPreemption(Gpu &gpu) : gpu_(gpu) {
    if (!gpu.hardware().generation().commands.hasThreadPreemption)
        return;
    const compiler::SystemRoutine::Target target = routineTargetOf(gpu);
    compiler::SystemRoutine found;
    try {
        found = compiler::findSystemRoutine(gpu.settings(), target);
    } catch (const Error &error) {
        rethrowIfExhausted(error);
        logPreemptionBetweenGroups(error);
        return;
    }
    routine_ = gpu.ownMemory().allocate(OwnMemory::Use::Instructions, found.code.size());
    std::memcpy(routine_->data(), found.code.data(), found.code.size());
    saveAreaBytes_ = found.saveAreaBytes;
}

std::optional<Dispatcher::Preemption> ThreadPreemption::forContext(uint32_t tile) const try {
    if (!routine_)
        return std::nullopt;
    // An object of its own starts as zeros, as that of Intel's driver does. A pool's block would not.
    const auto area = gpu_.createBuffer(gpu_.placementOf(Placement::Kind::Local, tile), saveAreaBytes_);
    return {{addressOf(routine_->data()),
             PlacedBuffer::create(gpu_.addresses(), area, reserveAligned(area->size(), 0))}};
} catch (const Error &error) {
    if (error.code() != ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY &&
        error.code() != ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY)
        throw;
    logPreemptionBetweenGroups(error);
    return std::nullopt;
}

} // namespace nadir::intel
