#include "devices/intel/device.h"

#include "base/error.h"
#include "devices/intel/kernels/program.h"
#include "devices/intel/queue/pipeline.h"

#include <cstring>

namespace nadir::intel {
namespace {

class GpuQueue final : public backend::Queue {
public:
    GpuQueue(Gpu &gpu, std::vector<Channel *> channels)
        : gpu_(gpu), pipeline_(std::make_shared<Pipeline>(gpu, std::move(channels))) {}
    GpuQueue(const GpuQueue &) = delete;
    GpuQueue &operator=(const GpuQueue &) = delete;
    ~GpuQueue() override { pipeline_->close(); }

    void start(std::function<void()> reportLoss) override {
        os::startThread("nadir-queue", {},
                        [pipeline = pipeline_, report = std::move(reportLoss)] { pipeline->serve(report); });
    }

    void prepare(std::span<const backend::Command> commands) override {
        gpu_.requireAlive();
        const Feeder &feeder = pipeline_->feeder();
        const backend::Launch *last = nullptr;
        for (const backend::Command &command : commands) {
            if (const auto *launch = std::get_if<backend::Launch>(&command.operation)) {
                if (last == nullptr || last->program != launch->program || last->kernel != launch->kernel)
                    feeder.prepare(*launch);
                last = launch;
                if (gpu_.addresses().hasSeveralGpus())
                    reachArguments(*launch);
            } else if (feeder.first().computes() && Transfer::of(command.operation)) {
                gpu_.copyKernels();
            }
        }
    }

    void noteHeldBack(uint64_t count) noexcept override { pipeline_->noteHeldBack(count); }
    void submit(backend::CommandRun run) override { pipeline_->submit(std::move(run)); }
    bool wait(uint64_t count, os::Deadline deadline) override { return pipeline_->wait(count, deadline); }
    void markLost() noexcept override { pipeline_->markLost(); }

private:
    /// Binds the memory of other GPUs that a kernel is given.
    void reachArguments(const backend::Launch &launch) const {
        const backend::KernelInfo &kernel = launch.program->info().kernels[launch.kernel];
        for (const backend::Parameter &parameter : kernel.parameters) {
            if (parameter.kind != backend::Parameter::Kind::Pointer)
                continue;
            const void *address = nullptr;
            std::memcpy(static_cast<void *>(&address), &launch.arguments[parameter.offset], sizeof address);
            const std::span range = gpu_.addresses().rangeAround(address);
            if (!range.empty() && gpu_.addresses().reach(gpu_, range.data(), range.size()).gpu != &gpu_)
                fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                     "an argument of {} is {}, in the memory of a GPU that this one cannot reach",
                     quote(kernel.name), address);
        }
    }

    Gpu &gpu_;
    const std::shared_ptr<Pipeline> pipeline_;
};

class GpuDevice final : public backend::Device {
public:
    GpuDevice(Gpu &gpu, std::optional<uint32_t> tile) : gpu_(gpu), tile_(tile) {}

    std::shared_ptr<const backend::Program> build(const backend::ProgramSource &source) override {
        return buildProgram(gpu_.hardware(), gpu_.ownMemory(tile_.value_or(0)), gpu_.settings(), source);
    }

    std::unique_ptr<backend::Queue> createQueue(const ze_command_queue_desc_t &desc) override {
        gpu_.requireAlive();
        const Hardware &hardware = gpu_.hardware();
        const Engine &engine = *hardware.queueGroups(tile_.value_or(0))[desc.ordinal][desc.index];
        std::vector channels{&gpu_.channel(engine, backend::priorityOf(desc))};
        if (!tile_ && engine.kind == EngineClass::Compute) {
            for (uint32_t tile = 1; tile < hardware.tiles.size(); ++tile) {
                const auto engines = hardware.enginesOf(EngineClass::Compute, tile);
                channels.push_back(
                    &gpu_.channel(*engines[desc.index % engines.size()], channels[0]->priority()));
            }
        }
        return std::make_unique<GpuQueue>(gpu_, std::move(channels));
    }

    Clocks readClocks() override {
        return gpu_.connection().readClocks(
            *gpu_.hardware().enginesOf(EngineClass::Compute, tile_.value_or(0))[0]);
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
