#include "devices/nvidia/queue/queue.h"

#include "devices/nvidia/queue/pipeline.h"

namespace nadir::nvidia {
namespace {

/// The pipeline outlives it for as long as its thread runs.
class CudaQueue final : public backend::Queue {
public:
    explicit CudaQueue(Gpu &gpu) : pipeline_(std::make_shared<Pipeline>(gpu)) {}
    CudaQueue(const CudaQueue &) = delete;
    CudaQueue &operator=(const CudaQueue &) = delete;
    ~CudaQueue() override { pipeline_->close(); }

    void start(std::function<void()> reportLoss) override { pipeline_->start(std::move(reportLoss)); }
    void prepare(std::span<const backend::Command> commands) override { pipeline_->prepare(commands); }
    void submit(backend::CommandRun run) override { pipeline_->submit(std::move(run)); }
    bool wait(uint64_t count, os::Deadline deadline) override { return pipeline_->wait(count, deadline); }
    void markLost() noexcept override { pipeline_->markLost(); }

private:
    const std::shared_ptr<Pipeline> pipeline_;
};

} // namespace

std::unique_ptr<backend::Queue> makeQueue(Gpu &gpu) {
    const Gpu::Use use(gpu);
    return std::make_unique<CudaQueue>(gpu);
}

} // namespace nadir::nvidia
