#include "devices/nvidia/backend.h"

#include "base/lazy.h"
#include "devices/nvidia/description.h"
#include "devices/nvidia/discovery.h"
#include "devices/nvidia/images/array.h"
#include "devices/nvidia/images/image.h"
#include "devices/nvidia/kernels/program.h"
#include "devices/nvidia/memory/manager.h"
#include "devices/nvidia/metrics/sources.h"
#include "devices/nvidia/queue/queue.h"
#include "devices/nvidia/sysman/monitor.h"

namespace nadir::nvidia {
namespace {

class NvidiaDevice final : public backend::Device {
public:
    NvidiaDevice(Gpu &gpu, const Settings &settings)
        : gpu_(gpu), client_(settings, compiler::Client::installedTools()) {}

    std::shared_ptr<const backend::Program> build(const backend::ProgramSource &source) override {
        return buildProgram(gpu_, client_, source);
    }
    backend::Translation translate(const backend::ProgramInput &input,
                                   std::span<const backend::Header> headers) override {
        return client_.translate(input, headers);
    }
    std::unique_ptr<backend::Queue> createQueue(const ze_command_queue_desc_t &desc) override {
        return makeQueue(gpu_, backend::priorityOf(desc));
    }
    Clocks readClocks() override { return gpu_.readClocks(); }

    // The software sampler takes whatever the texture units do not.
    ze_image_sampler_filter_flags_t filtersOf(const backend::TexelFormat &format) const override {
        return compiler::softwareFiltersOf(format);
    }
    bool readsYuv(ze_image_format_layout_t) const override { return true; }
    std::shared_ptr<backend::ImageStorage> createImageStorage(const backend::ImageSpec &spec) override {
        return createArray(gpu_, spec);
    }
    backend::ImageRef createImage(const backend::ImageSpec &spec) override { return makeImage(gpu_, spec); }

private:
    Gpu &gpu_;
    const compiler::Client client_;
};

class NvidiaAdapter final : public backend::Adapter {
public:
    NvidiaAdapter(const FoundGpu &found, const Settings &settings) : found_(found), settings_(settings) {}

    /// Starts CUDA.
    int device() const { return cudaDeviceOf(found_); }
    bool isOpen() const { return isOpen_; }
    Gpu &gpu() {
        Gpu &gpu = gpu_.get([&] { return std::make_unique<Gpu>(device()); });
        isOpen_ = true;
        return gpu;
    }

    const backend::Description &description() override {
        return description_.get([&] {
            auto description = std::make_unique<backend::Description>(describe(device()));
            description->ipVersion = settings_.ipVersion;
            return description;
        });
    }

    // It comes from NVML also once CUDA has started, so that Sysman's answers do not depend on that.
    const backend::Description &summary() override {
        return summary_.get([&] {
            try {
                return std::make_unique<backend::Description>(summarize(found_.uuid));
            } catch (const Error &) {
                // A GPU that only CUDA has found must still take its place among the others.
                if (!found_.device)
                    throw;
                return std::make_unique<backend::Description>(description());
            }
        });
    }

    uint64_t freeBytes() override { return readFreeBytes(found_.uuid); }

    void checkHealth() override {
        if (isOpen_)
            gpu().checkHealth();
    }

    std::unique_ptr<backend::Device> openDevice() override {
        return std::make_unique<NvidiaDevice>(gpu(), settings_);
    }
    std::unique_ptr<backend::Monitor> openMonitor() override { return makeMonitor(found_.uuid); }
    std::vector<std::unique_ptr<backend::MetricSource>> openMetricSources() override {
        std::vector<std::unique_ptr<backend::MetricSource>> sources;
        const auto open = [this]() -> Gpu & { return gpu(); };
        sources.push_back(makeGpmSource(open, found_.uuid));
        sources.push_back(makePcSamplingSource(open));
        return sources;
    }

private:
    const FoundGpu found_;
    const Settings &settings_;
    Lazy<backend::Description> description_;
    Lazy<backend::Description> summary_;
    Lazy<Gpu> gpu_;
    std::atomic<bool> isOpen_{false};
};

struct NvidiaBackend final : backend::Backend {
    std::string_view name() const override { return "nvidia"; }
    Features features() const override { return {.images = true}; }
    std::vector<backend::Adapter *> adapters() override {
        std::vector<backend::Adapter *> addresses(gpus.size());
        std::ranges::transform(gpus, addresses.begin(), [](const auto &gpu) { return gpu.get(); });
        return addresses;
    }
    backend::MemoryManager &memory() override { return *manager; }

    void startCompute() override {
        // One usable GPU is enough. Whoever uses another is told why it fails.
        for (const auto &gpu : gpus) {
            try {
                gpu->device();
                return;
            } catch (const Error &) {
                if (gpu == gpus.back())
                    throw;
            }
        }
    }

    Gpu &gpuOf(backend::Adapter *device) const {
        if (device != nullptr)
            return static_cast<NvidiaAdapter *>(device)->gpu();
        const auto open = std::ranges::find_if(gpus, &NvidiaAdapter::isOpen);
        return (open != gpus.end() ? *open : gpus.front())->gpu();
    }

    std::vector<std::unique_ptr<NvidiaAdapter>> gpus;
    const std::unique_ptr<backend::MemoryManager> manager =
        makeMemoryManager([this](backend::Adapter *device) -> Gpu & { return gpuOf(device); });
};

} // namespace

std::unique_ptr<backend::Backend> openBackend(const Settings &settings) {
    auto backend = std::make_unique<NvidiaBackend>();
    for (const FoundGpu &gpu : findGpus())
        backend->gpus.push_back(std::make_unique<NvidiaAdapter>(gpu, settings));
    return backend->gpus.empty() ? nullptr : std::move(backend);
}

} // namespace nadir::nvidia
