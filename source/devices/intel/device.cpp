#include "devices/intel/device.h"

#include "base/error.h"
#include "devices/intel/kernels/program.h"
#include "devices/intel/kernels/texture.h"
#include "devices/intel/queue/queue.h"

#include <cstring>

namespace nadir::intel {
namespace {

class GpuDevice final : public backend::Device {
public:
    GpuDevice(Gpu &gpu, std::optional<uint32_t> tile) : gpu_(gpu), tile_(tile) {}

    std::shared_ptr<const backend::Program> build(const backend::ProgramSource &source) override {
        return buildProgram(gpu_.hardware(), gpu_.ownMemory(tile_.value_or(0)), gpu_.settings(), source);
    }

    backend::Translation translate(const backend::ProgramInput &input,
                                   std::span<const backend::Header> headers) override {
        return translateSource(gpu_.hardware(), gpu_.settings(), input, headers);
    }

    std::unique_ptr<backend::Queue> createQueue(const ze_command_queue_desc_t &desc) override {
        gpu_.requireAlive();
        const Hardware &hardware = gpu_.hardware();
        const Engine &engine = *hardware.queueGroups(tile_.value_or(0))[desc.ordinal][desc.index];
        std::vector channels{gpu_.attachChannel(engine, backend::priorityOf(desc))};
        if (!tile_ && engine.kind == EngineClass::Compute) {
            for (uint32_t tile = 1; tile < hardware.tiles.size(); ++tile) {
                const auto engines = hardware.enginesOf(EngineClass::Compute, tile);
                channels.push_back(
                    gpu_.attachChannel(*engines[desc.index % engines.size()], channels[0]->priority()));
            }
        }
        return makeQueue(gpu_, std::move(channels));
    }

    std::shared_ptr<backend::Semaphore> importSemaphore(int descriptor,
                                                        backend::Semaphore::Kind kind) override {
        return gpu_.connection().importSemaphore(descriptor, kind);
    }

    ze_image_sampler_filter_flags_t filtersOf(const backend::TexelFormat &format) const override {
        return kernels::filtersOf(format);
    }

    bool readsYuv(ze_image_format_layout_t layout) const override { return kernels::readsYuv(layout); }

    backend::ImageRef createImage(const backend::ImageSpec &spec) override {
        // Kernels then take views of its planes.
        if (!kernels::hasSurface(spec))
            return nullptr;
        return std::make_shared<kernels::Texture>(kernels::factsOf(gpu_.hardware()),
                                                  gpu_.ownMemory(tile_.value_or(0)), spec);
    }

    Clocks readClocks() override {
        return gpu_.readClocks(*gpu_.hardware().queueGroups(tile_.value_or(0))[0][0]);
    }

private:
    Gpu &gpu_;
    std::optional<uint32_t> tile_;
};

} // namespace

std::unique_ptr<backend::Device> makeDevice(Gpu &gpu, std::optional<uint32_t> tile) {
    return std::make_unique<GpuDevice>(gpu, tile);
}

} // namespace nadir::intel
