#pragma once

#include "devices/intel/kernels/dispatcher.h"
#include "devices/intel/kernels/linked_program.h"

namespace nadir::intel::kernels {

/// The buffers of one run, for printf, assert and barriers between groups.
class LaunchBuffers final : public LaunchResources {
public:
    LaunchBuffers(const backend::Launch &launch, const MemoryFacts &facts, OwnMemory &memory);

    void addTo(Implicit &implicit) const;
    void finish() noexcept override;

private:
    std::shared_ptr<const LinkedProgram> program_;
    std::shared_ptr<backend::Block> print_, assert_, sync_;
};

} // namespace nadir::intel::kernels
